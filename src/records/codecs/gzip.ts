// One gzip member (RFC 1952). zlib's gunzip would also take further members, which librdkafka does not read, and
// trailing bytes; so the wrapper is read here and zlib gets the deflate stream alone.
import { constants, gzipSync, inflateRawSync } from "node:zlib";
import { crc32 } from "@node-rs/crc32";
import { codeOf } from "../../base/errors.ts";
import type { Compressor } from "./compressor.ts";

const MAGIC_AND_METHOD = 0x1f8b08;
const FLAG = { headerCrc: 0x02, extra: 0x04, name: 0x08, comment: 0x10, reserved: 0xe0 };
const FIXED_HEADER_BYTES = 10;
const TRAILER_BYTES = 8;
const MAX_DEFLATE_RATIO = 1032;
const WRONG_SIZE = "its size is not the one in its trailer";

export const gzip: Compressor = {
  compress: (plain) => gzipSync(plain),

  inflate(payload, allowance) {
    const trailerAt = payload.length - TRAILER_BYTES;
    const deflated = payload.subarray(headerBytes(payload), trailerAt);
    const plainBytes = payload.readUInt32LE(trailerAt + 4);
    if (plainBytes > deflated.length * MAX_DEFLATE_RATIO) throw new Error(WRONG_SIZE);
    allowance.spend(plainBytes);
    const { buffer: plain, engine } = inflateAtMost(deflated, plainBytes);
    if (engine.bytesWritten !== deflated.length) throw new Error("bytes follow its first member");
    if (plain.length !== plainBytes) throw new Error(WRONG_SIZE);
    if (crc32(plain) !== payload.readUInt32LE(trailerAt)) throw new Error("its checksum is wrong");
    return plain;
  },
};

function headerBytes(payload: Buffer): number {
  const flags = payload.readUInt8(3);
  if (payload.readUIntBE(0, 3) !== MAGIC_AND_METHOD || flags & FLAG.reserved) throw new Error("it has no gzip header");
  let at = FIXED_HEADER_BYTES;
  if (flags & FLAG.extra) at += 2 + payload.readUInt16LE(at);
  if (flags & FLAG.name) at = afterText(payload, at);
  if (flags & FLAG.comment) at = afterText(payload, at);
  if (!(flags & FLAG.headerCrc)) return at;
  if (payload.readUInt16LE(at) !== (crc32(payload.subarray(0, at)) & 0xffff)) throw new Error("its header is damaged");
  return at + 2;
}

function afterText(payload: Buffer, at: number): number {
  const end = payload.indexOf(0, at);
  if (end < 0) throw new Error("its header is cut short");
  return end + 1;
}

/** What zlib returns under `info`, which its type declarations leave out. */
interface Inflated {
  buffer: Buffer;
  /** `bytesWritten` is the input that was used. */
  engine: { bytesWritten: number };
}

function inflateAtMost(deflated: Buffer, maxBytes: number): Inflated {
  // One chunk with room to spare is never copied, and goes back to the system in one piece.
  const chunkSize = maxBytes + constants.Z_MIN_CHUNK;
  try {
    return inflateRawSync(deflated, {
      info: true,
      chunkSize,
      maxOutputLength: Math.max(maxBytes, 1),
    }) as unknown as Inflated;
  } catch (cause) {
    throw codeOf(cause) === "ERR_BUFFER_TOO_LARGE" ? new Error(WRONG_SIZE, { cause }) : cause;
  }
}
