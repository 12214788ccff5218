import { present } from "../base/assert.ts";
import { compress } from "./compression.ts";
import type { RecordHeader } from "./cursor.ts";
import { BATCH_HEADER_BYTES, type Codec } from "./header.ts";
import { AT, ATTRIBUTE, CODECS, MAGIC, NO_TIMESTAMP, PREFIX_BYTES, writeCrc, writeInt64 } from "./layout.ts";

export interface NewRecord {
  timestampMs: number;
  key?: Buffer | null;
  value: Buffer | null;
  headers?: readonly RecordHeader[];
}

export interface BatchOptions {
  codec?: Codec;
  producerId?: number;
  producerEpoch?: number;
  baseSequence?: number;
  isTransactional?: boolean;
}

/** Encodes one or more records as a producer would: base offset 0, no leader epoch, CreateTime. */
export function encodeBatch(records: readonly NewRecord[], options: BatchOptions = {}): Buffer {
  const { codec = "none", producerId = -1, producerEpoch = -1, baseSequence = -1, isTransactional = false } = options;
  const baseTimestampMs = present(records[0], "a batch's first record").timestampMs;
  const maxTimestampMs = records.reduce((max, record) => Math.max(max, record.timestampMs), NO_TIMESTAMP);
  const batch = Buffer.concat([
    Buffer.alloc(BATCH_HEADER_BYTES),
    compress(codec, encodeRecords(records, baseTimestampMs)),
  ]);
  batch.writeInt32BE(batch.length - PREFIX_BYTES, AT.length);
  batch.writeInt32BE(-1, AT.leaderEpoch);
  batch.writeUInt8(MAGIC, AT.magic);
  batch.writeUInt16BE(CODECS.indexOf(codec) | (isTransactional ? ATTRIBUTE.transactional : 0), AT.attributes);
  batch.writeInt32BE(records.length - 1, AT.lastOffsetDelta);
  writeInt64(batch, AT.baseTimestamp, baseTimestampMs);
  writeInt64(batch, AT.maxTimestamp, maxTimestampMs);
  writeInt64(batch, AT.producerId, producerId);
  batch.writeInt16BE(producerEpoch, AT.producerEpoch);
  batch.writeInt32BE(baseSequence, AT.baseSequence);
  batch.writeInt32BE(records.length, AT.recordCount);
  writeCrc(batch);
  return batch;
}

/** A record is a run of varints and raw bytes. */
type Part = number | Buffer;

function encodeRecords(records: readonly NewRecord[], baseTimestampMs: number): Buffer {
  const parts: Part[] = [];
  const addField = (bytes: Buffer | null): number => (bytes ? parts.push(bytes.length, bytes) : parts.push(-1));
  for (const [offsetDelta, { timestampMs, key = null, value, headers = [] }] of records.entries()) {
    const lengthIndex = parts.length;
    // The length is filled in below. The unused attributes byte is the same as the varint 0.
    parts.push(0, 0, timestampMs - baseTimestampMs, offsetDelta);
    addField(key);
    addField(value);
    parts.push(headers.length);
    for (const header of headers) {
      addField(Buffer.from(header.key));
      addField(header.value);
    }
    parts[lengthIndex] = sizeOf(parts.slice(lengthIndex + 1));
  }

  const bytes = Buffer.alloc(sizeOf(parts));
  let at = 0;
  for (const part of parts) at = typeof part === "number" ? writeVarint(bytes, at, part) : at + part.copy(bytes, at);
  return bytes;
}

const scratch = Buffer.alloc(10);

function sizeOf(parts: readonly Part[]): number {
  let bytes = 0;
  for (const part of parts) bytes += typeof part === "number" ? writeVarint(scratch, 0, part) : part.length;
  return bytes;
}

/** Writes any safe integer as a zigzag varint, and returns where it ends. */
function writeVarint(bytes: Buffer, start: number, value: number): number {
  const magnitude = value < 0 ? -value - 1 : value;
  let at = start;
  let group = (magnitude % 64) * 2 + (value < 0 ? 1 : 0);
  for (let rest = Math.floor(magnitude / 64); rest > 0; rest = Math.floor(rest / 128)) {
    at = bytes.writeUInt8(group | 0x80, at);
    group = rest % 128;
  }
  return bytes.writeUInt8(group, at);
}
