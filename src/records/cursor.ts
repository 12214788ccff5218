import { Buffer } from "node:buffer";
import { allocateNew } from "../base/buffer-pool.ts";
import { InflateAllowance } from "./allowance.ts";
import { BatchError } from "./batch-error.ts";
import { inflate } from "./compression.ts";
import type { BatchHeader } from "./header.ts";
import { AT, readInt64 } from "./layout.ts";

export interface RecordHeader {
  key: string;
  value: Buffer | null;
}

export interface RecordContent {
  key: Buffer | null;
  value: Buffer | null;
  headers: RecordHeader[];
}

/** Kafka has no such limit. A header of two bytes takes a hundred once it is decoded. */
export const MAX_RECORD_HEADERS = 100_000;
const NULL_LENGTH = -1;

/** Steps through the records of a batch without allocating for any. Throws `BatchError` at a malformed one. */
export class RecordCursor {
  /** The place of the current record in the batch. */
  index = -1;
  offsetDelta = 0;
  /** The time that the producer gave, whatever the batch's timestamp type. Inexact unless it is a safe integer. */
  createTimeMs = 0;
  hasKey = false;
  hasValue = false;
  headerCount = 0;

  readonly #bytes: Buffer;
  readonly #header: BatchHeader;
  readonly #count: number;
  readonly #baseTimestampMs: number;
  #memory: ArrayBufferLike | undefined;
  #at = 0;
  #recordAt = 0;
  #contentAt = 0;
  #recordEnd = 0;

  constructor(batch: Buffer, header: BatchHeader, allowance = new InflateAllowance(), allocate = allocateNew) {
    const payload = batch.subarray(AT.records, header.sizeBytes);
    // Compaction can leave a batch that has a codec and no payload.
    this.#bytes = payload.length === 0 ? payload : inflate(header.codec, payload, allowance, allocate);
    this.#header = header;
    this.#count = header.recordCount;
    this.#baseTimestampMs = readInt64(batch, AT.baseTimestamp);
  }

  /** The size of all the records, decompressed. */
  get plainBytes(): number {
    return this.#bytes.length;
  }

  get offset(): number {
    return this.#header.baseOffset + this.offsetDelta;
  }

  /** The time that a consumer sees. */
  get timestampMs(): number {
    return this.#header.isLogAppendTime ? this.#header.maxTimestampMs : this.createTimeMs;
  }

  /** Moves to the next record and checks all of its framing. Returns false after the last. */
  next(): boolean {
    const totalBytes = this.#bytes.length;
    if (++this.index >= this.#count) {
      if (this.#at === totalBytes) return false;
      throw new BatchError("INVALID_RECORD", `Bytes follow the ${this.#count} records that the batch declares.`);
    }
    this.#recordAt = this.#at;
    this.#recordEnd = totalBytes;
    const recordBytes = this.#length(0);
    this.#recordEnd = this.#at + recordBytes;
    this.#byte(); // The record's attributes, which are unused.
    this.createTimeMs = this.#timestamp();
    this.offsetDelta = this.#varint();

    this.#contentAt = this.#at;
    this.hasKey = this.#skipField(NULL_LENGTH) !== NULL_LENGTH;
    this.hasValue = this.#skipField(NULL_LENGTH) !== NULL_LENGTH;
    this.headerCount = this.#length(0);
    if (this.headerCount > MAX_RECORD_HEADERS) throw this.#malformed(`has over ${MAX_RECORD_HEADERS} headers`);
    for (let headersLeft = this.headerCount; headersLeft > 0; headersLeft--) {
      this.#skipField(0);
      this.#skipField(NULL_LENGTH);
    }
    if (this.#at !== this.#recordEnd) throw this.#malformed("has bytes after its headers");
    return true;
  }

  /** The content of the current record, as views rather than copies. */
  content(maxHeaders = Infinity): RecordContent {
    this.#at = this.#contentAt;
    const key = this.#field();
    const value = this.#field();
    const headers: RecordHeader[] = [];
    for (let headersLeft = Math.min(this.#varint(), maxHeaders); headersLeft > 0; headersLeft--) {
      headers.push({ key: this.#slice(this.#varint()).toString(), value: this.#field() });
    }
    this.#at = this.#recordEnd;
    return { key, value, headers };
  }

  /** The key of the current record, as a view. */
  key(): Buffer | null {
    this.#at = this.#contentAt;
    const key = this.#field();
    this.#at = this.#recordEnd;
    return key;
  }

  /** Copies the current record as it is encoded, and returns its size. */
  copyRecord(target: Buffer, at: number): number {
    return this.#bytes.copy(target, at, this.#recordAt, this.#recordEnd);
  }

  #field(): Buffer | null {
    const length = this.#varint();
    return length === NULL_LENGTH ? null : this.#slice(length);
  }

  #slice(length: number): Buffer {
    this.#at += length;
    // `subarray` asks for the array's memory each time, which costs as much as making the view.
    this.#memory ??= this.#bytes.buffer;
    return Buffer.from(this.#memory, this.#bytes.byteOffset + this.#at - length, length);
  }

  #skipField(minLength: number): number {
    const length = this.#length(minLength);
    if (length > 0) this.#at += length;
    return length;
  }

  #length(min: number): number {
    const length = this.#varint();
    if (length < min || length > this.#recordEnd - this.#at) throw this.#malformed(`has the invalid length ${length}`);
    return length;
  }

  #byte(): number {
    if (this.#at >= this.#recordEnd) throw this.#malformed("is missing or cut short");
    return this.#bytes[this.#at++] ?? 0;
  }

  /** A zigzag 32-bit integer. */
  #varint(): number {
    let byte = this.#byte();
    let zigzag = byte & 0x7f;
    for (let shift = 7; byte >= 0x80; shift += 7) {
      byte = this.#byte();
      // Java would drop the excess bits and librdkafka would keep them.
      if (shift === 28 && byte > 0x0f) throw this.#malformed("has a varint of over 32 bits");
      zigzag |= (byte & 0x7f) << shift;
    }
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }

  /** A zigzag 64-bit delta, added to the base. The sign is split off first, so that all 53 bits are of use. */
  #timestamp(): number {
    let byte = this.#byte();
    const isNegative = (byte & 1) === 1;
    let magnitude = (byte & 0x7f) >> 1;
    for (let scale = 64; byte >= 0x80; scale *= 128) {
      if (scale > 2 ** 63) throw this.#malformed("has a varint of over 64 bits");
      byte = this.#byte();
      magnitude += (byte & 0x7f) * scale;
    }
    const deltaMs = isNegative ? -magnitude - 1 : magnitude;
    // An inexact delta must not cancel out against the base and pass for an exact time.
    return magnitude > Number.MAX_SAFE_INTEGER ? deltaMs : this.#baseTimestampMs + deltaMs;
  }

  #malformed(problem: string): BatchError {
    return new BatchError("INVALID_RECORD", `Record ${this.index} of the batch ${problem}.`);
  }
}
