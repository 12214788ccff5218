import { KIB } from "../../base/units.ts";

const USUAL_BYTES = 512 * KIB;
/** Below this, a loop beats a call into Node.js. */
const SHORT_BYTES = 96;
const QUOTE = 0x22;
const COMMA = 0x2c;

/** JSON being written, as bytes. Setting `length` back takes back what came after. */
export class Line {
  bytes = Buffer.allocUnsafe(USUAL_BYTES);
  length = 0;

  /** Empties it, and lets go of the room that a large value needed. */
  clear(): void {
    this.length = 0;
    if (this.bytes.length > USUAL_BYTES) this.bytes = Buffer.allocUnsafe(USUAL_BYTES);
  }

  ascii(text: string): void {
    const bytes = this.#room(text.length);
    let at = this.length;
    for (let index = 0; index < text.length; index++) bytes[at++] = text.charCodeAt(index);
    this.length = at;
  }

  comma(): void {
    this.#room(1)[this.length++] = COMMA;
  }

  /** Ends an object or array, each of whose parts was followed by a comma. */
  close(closer: string): void {
    if (this.bytes[this.length - 1] === COMMA) this.length--;
    this.ascii(closer);
  }

  integer(value: number): void {
    this.ascii(Number.isSafeInteger(value) ? String(value) : String(BigInt(value)));
  }

  copy(source: Buffer, start: number, end: number): void {
    const bytes = this.#room(end - start);
    let at = this.length;
    this.length += end - start;
    if (end - start > SHORT_BYTES) source.copy(bytes, at, start, end);
    else for (let index = start; index < end; index++) bytes[at++] = source[index] ?? 0;
  }

  /** For bytes that need no escape. */
  quoted(source: Buffer, start: number, end: number): void {
    this.#room(1)[this.length++] = QUOTE;
    this.copy(source, start, end);
    this.#room(1)[this.length++] = QUOTE;
  }

  string(text: string): void {
    const json = JSON.stringify(text);
    this.length += this.#room(Buffer.byteLength(json)).write(json, this.length);
  }

  base64(source: Buffer): void {
    const text = source.toString("base64");
    const bytes = this.#room(text.length + 2);
    bytes[this.length++] = QUOTE;
    this.length += bytes.write(text, this.length, "latin1");
    bytes[this.length++] = QUOTE;
  }

  #room(moreBytes: number): Buffer {
    if (this.length + moreBytes > this.bytes.length) {
      const larger = Buffer.allocUnsafe(this.bytes.length * 2 + moreBytes);
      this.bytes.copy(larger, 0, 0, this.length);
      this.bytes = larger;
    }
    return this.bytes;
  }
}
