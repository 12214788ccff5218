// The fixed part of a v2 record batch (KIP-98). All fields are big-endian.
import { crc32c } from "@node-rs/crc32";

/** Where each field starts. */
export const AT = {
  baseOffset: 0,
  /** Counts the bytes after itself. */
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  /** Covers the bytes after itself. */
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  producerEpoch: 51,
  baseSequence: 53,
  recordCount: 57,
  records: 61,
} as const;

/** The bits of `attributes`. */
export const ATTRIBUTE = { codec: 0x07, logAppendTime: 0x08, transactional: 0x10, control: 0x20 } as const;

/** In the order of their ids. */
export const CODECS = ["none", "gzip", "snappy", "lz4", "zstd"] as const;

export const MAGIC = 2;
export const NO_TIMESTAMP = -1;
/** The base offset and the length, which the length leaves out. */
export const PREFIX_BYTES = 12;

/** The size that the batch starting at `start` claims. */
export function readSizeBytes(bytes: Buffer, start = 0): number {
  return PREFIX_BYTES + bytes.readInt32BE(start + AT.length);
}

/** Exact for safe integers. Any other value reads as an unsafe one. */
export function readInt64(bytes: Buffer, at: number): number {
  return bytes.readInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4);
}

export function writeInt64(bytes: Buffer, at: number, value: number): void {
  bytes.writeInt32BE(Math.floor(value / 2 ** 32), at);
  bytes.writeUInt32BE(value >>> 0, at + 4);
}

export function hasValidCrc(batch: Buffer): boolean {
  return batch.readUInt32BE(AT.crc) === computeCrc(batch);
}

export function writeCrc(batch: Buffer): void {
  batch.writeUInt32BE(computeCrc(batch), AT.crc);
}

/** Sets the timestamp type and the max timestamp, and redoes the CRC. */
export function writeMaxTimestamp(batch: Buffer, type: "CreateTime" | "LogAppendTime", timeMs: number): void {
  const others = batch.readUInt16BE(AT.attributes) & ~ATTRIBUTE.logAppendTime;
  batch.writeUInt16BE(type === "LogAppendTime" ? others | ATTRIBUTE.logAppendTime : others, AT.attributes);
  writeInt64(batch, AT.maxTimestamp, timeMs);
  writeCrc(batch);
}

function computeCrc(batch: Buffer): number {
  return crc32c(batch.subarray(AT.attributes, readSizeBytes(batch)));
}
