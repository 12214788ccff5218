// Cuts JSON text into records: lines, the elements of an array, or documents that follow each other.

import { MAX_RECORD_BYTES, notText } from "../../../base/text-file.ts";
import { KIB, MIB } from "../../../base/units.ts";
import { UserError } from "../../../base/user-error.ts";
import { advice } from "../option-readers.ts";

const HEAD_BYTES = 64 * KIB;

const [LF, CR, SPACE, QUOTE, COMMA, BACKSLASH, BACKTICK] = [0x0a, 0x0d, 0x20, 0x22, 0x2c, 0x5c, 0x60];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** Yields the records of each chunk. Text that is not JSON comes as records too, so that it can be rescued. */
export async function* jsonRecords(
  chunks: AsyncIterable<Buffer>,
  key: string,
  isMultiLine: boolean,
): AsyncGenerator<Buffer[]> {
  let cutter: Cutter | undefined;
  for await (const chunk of chunks) {
    if (!cutter && chunk.subarray(0, 2).includes(0)) throw notText(key, "utf-8", advice);
    cutter ??= new Cutter(key, !isMultiLine && looksLikeLines(chunk.toString("latin1", 0, HEAD_BYTES)));
    yield cutter.cut(chunk).filter(isNoFence);
  }
  yield cutter?.finish().filter(isNoFence) ?? [];
}

/** A line of three backticks is what is left of a code block that the JSON was copied from. */
const isNoFence = (record: Buffer): boolean => record[0] !== BACKTICK || !/^```\w*\s*$/.test(record.toString());

/** With one record a line, a broken record ends with its line and takes no other with it. */
function looksLikeLines(head: string): boolean {
  const lines = head.split(/[\r\n]+/).filter((line) => line.trim() !== "");
  const opensDocument = /^\s*(\[\s*([{\]]|$)|\{\s*$)/;
  if (lines.slice(0, 3).some((line) => opensDocument.test(line))) return false;
  const [indent] = /^\s*/.exec(lines[0] ?? "") ?? [];
  const records = lines.filter((line) => line.startsWith(`${indent}{`) && !/[^}],$/.test(line.trimEnd()));
  return 2 * records.length >= lines.length;
}

class Cutter {
  readonly #key: string;
  readonly #isLines: boolean;
  #isInArray = false;
  /** What the open record is. `loose` is anything but an object, or an array inside the outer one. */
  #record: "none" | "nested" | "loose" = "none";
  #depth = 0;
  #isInString = false;
  #isEscaped = false;
  /** The open record's bytes in earlier chunks. */
  #parts: Buffer[] = [];
  #partBytes = 0;
  #count = 0;

  constructor(key: string, isLines: boolean) {
    this.#key = key;
    this.#isLines = isLines;
  }

  cut(chunk: Buffer): Buffer[] {
    const records: Buffer[] = [];
    for (let at = 0; at < chunk.length; ) {
      if (this.#record === "none" && !this.#opens(chunk[at] ?? 0)) {
        at++;
        continue;
      }
      const end = this.#endIn(chunk, at);
      const part = chunk.subarray(at, end < 0 ? undefined : end);
      this.#partBytes += part.length;
      if (this.#partBytes > MAX_RECORD_BYTES) throw this.#tooLong();
      this.#parts.push(part);
      if (end < 0) break;
      records.push(this.#close());
      at = end;
    }
    return records;
  }

  finish(): Buffer[] {
    if (!this.#isInArray && (this.#isLines || this.#record !== "nested")) {
      return this.#record === "none" ? [] : [this.#close()];
    }
    throw new UserError(
      `The file ${this.#key} ends in the middle of its JSON, after ${this.#count} whole records.`,
      "Look for a missing bracket or quote there. If it was cut short, write it again or move it away.",
    );
  }

  /** Whether the byte, which is between records, starts one. */
  #opens(byte: number): boolean {
    if (byte <= SPACE || byte === COMMA) return false;
    if (!this.#isLines && byte === (this.#isInArray ? CLOSE_ARRAY : OPEN_ARRAY)) {
      this.#isInArray = !this.#isInArray;
      return false;
    }
    this.#record = byte === OPEN_OBJECT || (byte === OPEN_ARRAY && this.#isInArray) ? "nested" : "loose";
    return true;
  }

  /** Where the open record ends, or -1 if it goes on in the next chunk. */
  #endIn(chunk: Buffer, start: number): number {
    const isLoose = this.#record === "loose";
    const endsWithLine = this.#isLines || isLoose;
    let [depth, isInString, isEscaped] = [this.#depth, this.#isInString, this.#isEscaped];
    for (let at = start; at < chunk.length; at++) {
      const byte = chunk[at];
      if (endsWithLine && (byte === LF || byte === CR)) return at;
      if (isInString) {
        isInString = isEscaped || byte !== QUOTE;
        isEscaped = !isEscaped && byte === BACKSLASH;
      } else if (byte === QUOTE) isInString = true;
      else if (isLoose) {
        if (this.#isInArray && (byte === COMMA || byte === CLOSE_ARRAY)) return at;
      } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) depth++;
      else if ((byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) && --depth === 0) return at + 1;
    }
    [this.#depth, this.#isInString, this.#isEscaped] = [depth, isInString, isEscaped];
    return -1;
  }

  #close(): Buffer {
    const [first] = this.#parts;
    const record = first && this.#parts.length === 1 ? first : Buffer.concat(this.#parts);
    this.#record = "none";
    this.#parts = [];
    this.#partBytes = this.#depth = 0;
    this.#isInString = this.#isEscaped = false;
    this.#count++;
    return record;
  }

  #tooLong(): UserError {
    return new UserError(
      `Record ${this.#count + 1} of ${this.#key} is longer than ${MAX_RECORD_BYTES / MIB} MiB.`,
      "Look for a missing bracket or quote. If one object wraps all the rows, write them as lines or as one array.",
    );
  }
}
