import { sizeOfChunks } from "../base/chunks.ts";
import { KIB } from "../base/units.ts";
import { MAX_STRING_BYTES } from "./limits.ts";

const INITIAL_BYTES = 256;
/** A smaller payload costs less to copy than to write to a socket as a piece of its own. */
const MIN_SHARED_BYTES = KIB;
/** A UTF-16 code unit takes at most three bytes of UTF-8. */
const MAX_PROSE_LENGTH = Math.floor(MAX_STRING_BYTES / 3);

interface TaggedField {
  tag: number;
  data: Buffer;
}

/** Writes Kafka's primitive types. A value that does not fit its type is a RangeError, never a corrupt frame. */
export class Writer {
  /** Whether lengths are varints, as in flexible versions. */
  compact = false;
  #buffer = Buffer.allocUnsafe(INITIAL_BYTES);
  #offset = 0;
  /** Payloads that are not copied, each with the offset in `#buffer` at which it belongs. */
  readonly #shared: { offset: number; payload: Buffer }[] = [];
  #sharedBytes = 0;

  bool(value: boolean): void {
    this.int8(value ? 1 : 0);
  }

  int8(value: number): void {
    this.#offset = this.#room(1).writeInt8(value, this.#offset);
  }

  int16(value: number): void {
    this.#offset = this.#room(2).writeInt16BE(value, this.#offset);
  }

  int32(value: number): void {
    this.#offset = this.#room(4).writeInt32BE(value, this.#offset);
  }

  int64(value: number): void {
    const isTooLarge = value >= 2 ** 63;
    const clamped = Math.max(Math.trunc(value), -(2 ** 63));
    this.int32(isTooLarge ? 0x7fff_ffff : Math.floor(clamped / 2 ** 32));
    this.int32(isTooLarge ? -1 : clamped | 0);
  }

  float64(value: number): void {
    this.#offset = this.#room(8).writeDoubleBE(value, this.#offset);
  }

  uuid(value: string, field: string): void {
    if (value.length !== 22 || this.#room(16).write(value, this.#offset, 16, "base64url") !== 16) {
      throw new RangeError(`${field} is not a uuid: "${value}"`);
    }
    this.#offset += 16;
  }

  /** An unsigned varint. */
  varint(value: number): void {
    const buffer = this.#room(5);
    let rest = value;
    for (; rest > 0x7f; rest >>>= 7) buffer[this.#offset++] = (rest & 0x7f) | 0x80;
    buffer[this.#offset++] = rest;
  }

  string(value: string | null, field: string): void {
    const size = value === null ? -1 : Buffer.byteLength(value);
    if (size > MAX_STRING_BYTES) throw new RangeError(`${field} is longer than ${MAX_STRING_BYTES} bytes of UTF-8`);
    if (this.compact) this.varint(size + 1);
    else this.int16(size);
    if (value) this.#offset += this.#room(size).write(value, this.#offset, size);
  }

  prose(value: string | null, field: string): void {
    const isTooLong = value !== null && Buffer.byteLength(value) > MAX_STRING_BYTES;
    this.string(isTooLong ? value.slice(0, MAX_PROSE_LENGTH) : value, field);
  }

  bytes(value: Buffer | null): void {
    this.length(value === null ? -1 : value.length);
    if (value !== null) this.#append(value);
  }

  records(value: Buffer | readonly Buffer[] | null): void {
    if (value === null || Buffer.isBuffer(value)) {
      this.bytes(value);
    } else {
      this.length(sizeOfChunks(value));
      for (const payload of value) this.#append(payload);
    }
  }

  /** The length of an array or of bytes; -1 for null. */
  length(length: number): void {
    if (this.compact) this.varint(length + 1);
    else this.int32(length);
  }

  /** Prepares a field for `taggedFields`. One that was left out, or that encodes as its default does, is not sent. */
  tagged<T>(tag: number, value: T | undefined, write: (writer: Writer, value?: T) => void): TaggedField | undefined {
    if (value === undefined) return undefined;
    const data = encodeAlone(write, value);
    return data.equals(encodeAlone(write)) ? undefined : { tag, data };
  }

  /** Ends a struct. The fields come in the order of their tags. */
  taggedFields(fields: (TaggedField | undefined)[]): void {
    const sent = fields.filter((field) => field !== undefined);
    this.varint(sent.length);
    for (const { tag, data } of sent) {
      this.varint(tag);
      this.varint(data.length);
      this.#append(data);
    }
  }

  /** What was written, in one buffer. */
  toBuffer(): Buffer {
    return Buffer.concat(this.#pieces());
  }

  /** What was written, with its first four bytes replaced by the size of the rest. */
  toFrame(): Buffer[] {
    this.#buffer.writeInt32BE(this.#offset + this.#sharedBytes - 4);
    return this.#pieces();
  }

  #pieces(): Buffer[] {
    const pieces: Buffer[] = [];
    let start = 0;
    for (const { offset, payload } of this.#shared) {
      if (offset > start) pieces.push(this.#buffer.subarray(start, offset));
      pieces.push(payload);
      start = offset;
    }
    if (this.#offset > start) pieces.push(this.#buffer.subarray(start, this.#offset));
    return pieces;
  }

  #append(payload: Buffer): void {
    if (payload.length >= MIN_SHARED_BYTES) {
      this.#shared.push({ offset: this.#offset, payload });
      this.#sharedBytes += payload.length;
    } else {
      this.#room(payload.length).set(payload, this.#offset);
      this.#offset += payload.length;
    }
  }

  /** The buffer, grown if need be to take `size` more bytes. */
  #room(size: number): Buffer {
    if (this.#offset + size > this.#buffer.length) {
      const grown = Buffer.allocUnsafe(2 * (this.#offset + size));
      this.#buffer.copy(grown, 0, 0, this.#offset);
      this.#buffer = grown;
    }
    return this.#buffer;
  }
}

function encodeAlone<T>(write: (writer: Writer, value?: T) => void, value?: T): Buffer {
  const writer = new Writer();
  writer.compact = true;
  write(writer, value);
  return writer.toBuffer();
}
