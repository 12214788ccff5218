import { KIB } from "../../base/units.ts";
import type { Token } from "./token.ts";

const FIRST_BYTES = 256;
const KEPT_BYTES = 16 * KIB;
/** Below this size, a loop is quicker than a call of `set`. */
const SHORT_BYTES = 96;
const QUOTE = 0x22;
const COMMA = 0x2c;

export const viewOf = (bytes: Buffer): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Bytes being written. Setting `length` back takes back what came after. */
export class Output {
  /** Whether it holds JSON, in which text is quoted and escaped. */
  readonly isJson: boolean;
  bytes = Buffer.allocUnsafeSlow(FIRST_BYTES);
  view = viewOf(this.bytes);
  length = 0;
  /** The buffer's own `length` is slower to read. */
  #roomBytes = FIRST_BYTES;

  constructor(isJson: boolean) {
    this.isJson = isJson;
  }

  /** Empties it, and lets go of room that was not needed this time, or only for a large value. */
  clear(usualBytes: number): void {
    const keptBytes = Math.max(KEPT_BYTES, 4 * Math.min(this.length, usualBytes));
    this.length = 0;
    if (this.#roomBytes > keptBytes) this.#resize(KEPT_BYTES);
  }

  /** Four bytes, the low ones first. */
  word(word: number): void {
    this.reserve(4);
    this.view.setInt32(this.length, word, true);
    this.length += 4;
  }

  ascii(text: string): void {
    this.reserve(text.length);
    for (let index = 0; index < text.length; index++) this.bytes[this.length++] = text.charCodeAt(index);
  }

  token({ words, sizeBytes }: Token): void {
    const end = this.length + sizeBytes;
    for (const word of words) this.word(word);
    this.length = end;
  }

  append(source: Uint8Array): void {
    this.reserve(source.length);
    this.bytes.set(source, this.length);
    this.length += source.length;
  }

  /** Goes four bytes at a time, so the source needs three to spare after `end`. */
  copy(source: DataView, start: number, end: number): void {
    if (end - start >= SHORT_BYTES) return this.append(bytesOf(source, start, end));
    this.reserve(end - start + 3);
    const { view } = this;
    const shift = this.length - start;
    for (let at = start; at < end; at += 4) view.setInt32(at + shift, source.getInt32(at, true), true);
    this.length = end + shift;
  }

  /** Writes the size of the bytes, and then them. The source has at least four bytes before `start`. */
  sized(source: DataView, start: number, end: number): void {
    const sizeBytes = end - start;
    this.reserve(4 + sizeBytes);
    const { view } = this;
    const to = this.length + 4;
    if (sizeBytes < SHORT_BYTES) {
      // From the end, so that what is copied in excess falls where the size goes.
      for (let at = sizeBytes - 4; at > -4; at -= 4) view.setInt32(to + at, source.getInt32(start + at, true), true);
    } else this.bytes.set(bytesOf(source, start, end), to);
    view.setInt32(to - 4, sizeBytes, true);
    this.length = to + sizeBytes;
  }

  text(text: string): void {
    const spelt = this.isJson ? JSON.stringify(text) : text;
    this.reserve(Buffer.byteLength(spelt));
    this.length += this.bytes.write(spelt, this.length);
  }

  /** Goes on each side of text that needs no escape. */
  quote(): void {
    if (this.isJson) this.byte(QUOTE);
  }

  comma(): void {
    this.byte(COMMA);
  }

  /** Ends an object or array, each of whose parts was followed by a comma. */
  close(closer: string): void {
    if (this.bytes[this.length - 1] === COMMA) this.length--;
    this.ascii(closer);
  }

  reserve(moreBytes: number): void {
    if (this.length + moreBytes > this.#roomBytes) this.#resize(this.length + moreBytes + (this.#roomBytes >> 1));
  }

  byte(byte: number): void {
    this.reserve(1);
    this.bytes[this.length++] = byte;
  }

  #resize(sizeBytes: number): void {
    const resized = Buffer.allocUnsafeSlow(sizeBytes);
    this.bytes.copy(resized, 0, 0, this.length);
    this.bytes = resized;
    this.view = viewOf(resized);
    this.#roomBytes = sizeBytes;
  }
}

const bytesOf = (view: DataView, start: number, end: number): Uint8Array =>
  new Uint8Array(view.buffer, view.byteOffset + start, end - start);
