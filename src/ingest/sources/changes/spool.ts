import { appendFileSync, closeSync, openSync, readSync, rmSync } from "node:fs";
import { present } from "../../../base/assert.ts";
import { KIB } from "../../../base/units.ts";

const WRITE_LENGTH = 64 * KIB;

/** A scratch file of JSON lines that can be read back by number. Its small writes go to the page cache, so they block. */
export class Spool<Line> {
  readonly path: string;
  readonly #descriptor: number;
  readonly #starts: number[] = [];
  #unwritten = "";
  #sizeBytes = 0;
  #longestLineBytes = 0;

  constructor(path: string) {
    this.path = path;
    this.#descriptor = openSync(path, "ax+");
  }

  get lineCount(): number {
    return this.#starts.length;
  }

  get sizeBytes(): number {
    return this.#sizeBytes;
  }

  get longestLineBytes(): number {
    return this.#longestLineBytes;
  }

  append(line: Line): void {
    const text = JSON.stringify(line);
    const lineBytes = Buffer.byteLength(text) + 1;
    this.#starts.push(this.#sizeBytes);
    this.#sizeBytes += lineBytes;
    this.#longestLineBytes = Math.max(this.#longestLineBytes, lineBytes);
    this.#unwritten += `${text}\n`;
    if (this.#unwritten.length >= WRITE_LENGTH) this.flush();
  }

  read(lineNumber: number): Line {
    const start = present(this.#starts[lineNumber], "a line that was appended");
    const bytes = Buffer.allocUnsafe((this.#starts[lineNumber + 1] ?? this.#sizeBytes) - start);
    if (readSync(this.#descriptor, bytes, 0, bytes.length, start) < bytes.length) {
      this.flush();
      readSync(this.#descriptor, bytes, 0, bytes.length, start);
    }
    return JSON.parse(bytes.toString());
  }

  flush(): void {
    appendFileSync(this.#descriptor, this.#unwritten);
    this.#unwritten = "";
  }

  remove(): void {
    closeSync(this.#descriptor);
    rmSync(this.path, { force: true });
  }
}
