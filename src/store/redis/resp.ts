// RESP2, Redis's wire format. No I/O.
import { KIB, MIB } from "../../base/units.ts";

export type Command = readonly (string | Buffer)[];

/** Redis's answer to a command that it refused, or that failed. */
export class ErrorReply extends Error {}

const [TEXT, ERROR, INTEGER, BULK, ARRAY] = Buffer.from("+-:$*");
const CR = 13;
const CRLF_BYTES = 2;
const MIN_READ_BYTES = 16 * KIB;
/** A buffer that a rare large reply has grown past this is let go. */
const MAX_IDLE_BYTES = 8 * MIB;

/** The pieces to write, in which the command's Buffers stand uncopied. */
export function encode(command: Command): (string | Buffer)[] {
  const pieces: (string | Buffer)[] = [];
  let text = `*${command.length}\r\n`;
  for (const argument of command) {
    text += `$${Buffer.byteLength(argument)}\r\n`;
    if (typeof argument === "string") text += `${argument}\r\n`;
    else {
      pieces.push(text, argument);
      text = "\r\n";
    }
  }
  return [...pieces, text];
}

/** The value of one whole reply. Its bulk strings become text, or views of `bytes`. */
export function decode(bytes: Buffer, bulkAs: "text" | "views"): unknown {
  let at = 0;
  const value = (): unknown => {
    const type = bytes[at];
    const lineEnd = bytes.indexOf(CR, at);
    const line = bytes.toString("utf8", at + 1, lineEnd);
    at = lineEnd + CRLF_BYTES;
    if (type === TEXT) return line;
    if (type === ERROR) return new ErrorReply(line);
    const number = Number(line);
    if (type === INTEGER) return number;
    if (number < 0) return null;
    if (type === ARRAY) return Array.from({ length: number }, value);
    const start = at;
    at += number + CRLF_BYTES;
    return bulkAs === "text" ? bytes.toString("utf8", start, start + number) : bytes.subarray(start, start + number);
  };
  return value();
}

/** Pairs up a reply of names and values in turn, as from HGETALL. */
export function pairsOf<T>(reply: readonly T[]): [T, T][] {
  return Array.from({ length: reply.length / 2 }, (_, index) => [reply[2 * index] as T, reply[2 * index + 1] as T]);
}

/** Gathers a socket's bytes in one buffer, which is used again and again, and finds where each reply ends. */
export class ReplyBuffer {
  #buffer = Buffer.allocUnsafeSlow(2 * MIN_READ_BYTES);
  /** The unfinished reply lies from `#start` to `#end`, and lacks `#missingValues` from `#scanned` on. */
  #start = 0;
  #scanned = 0;
  #end = 0;
  #missingValues = 1;

  /** Where the next read goes. The replies that were given so far are overwritten. */
  room(): Buffer {
    const old = this.#buffer;
    const keptBytes = this.#end - this.#start;
    const isTight = old.length - keptBytes < MIN_READ_BYTES;
    const isOversize = old.length > MAX_IDLE_BYTES && keptBytes < MIN_READ_BYTES && this.#start > 0;
    if (isTight || isOversize) this.#buffer = Buffer.allocUnsafeSlow(2 * (keptBytes + MIN_READ_BYTES));
    if (this.#start > 0 || this.#buffer !== old) old.copy(this.#buffer, 0, this.#start, this.#end);
    this.#scanned -= this.#start;
    this.#start = 0;
    this.#end = keptBytes;
    return this.#buffer.subarray(keptBytes);
  }

  /** The replies that a read of `sizeBytes` into `room` has completed. Throws at what is not RESP2. */
  *completedBy(sizeBytes: number): Generator<Buffer> {
    this.#end += sizeBytes;
    const bytes = this.#buffer.subarray(0, this.#end);
    while (this.#scanValue(bytes)) {
      if (this.#missingValues > 0) continue;
      yield bytes.subarray(this.#start, this.#scanned);
      this.#start = this.#scanned;
      this.#missingValues = 1;
    }
  }

  /** Steps over one value, or an array's count, unless some of it is yet to come. */
  #scanValue(bytes: Buffer): boolean {
    const type = bytes[this.#scanned];
    if (type === undefined) return false;
    const isCounted = type === BULK || type === ARRAY;
    if (!isCounted && type !== TEXT && type !== ERROR && type !== INTEGER) throw notRedis();
    const lineEnd = bytes.indexOf(CR, this.#scanned);
    if (lineEnd < 0) return false;
    const count = isCounted ? Number(bytes.toString("latin1", this.#scanned + 1, lineEnd)) : -1;
    if (!Number.isSafeInteger(count)) throw notRedis();
    const next = lineEnd + CRLF_BYTES + (type === BULK && count >= 0 ? count + CRLF_BYTES : 0);
    if (next > bytes.length) return false;
    this.#scanned = next;
    this.#missingValues += (type === ARRAY ? Math.max(count, 0) : 0) - 1;
    return true;
  }
}

function notRedis(): Error {
  return new Error("its answer is not in Redis's protocol");
}
