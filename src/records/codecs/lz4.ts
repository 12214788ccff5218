// One LZ4 frame of independent blocks, which is all that Kafka's Java client reads. The library has no output limit
// and is more lenient than liblz4, so the frame is measured and checked here first. Checksums are left to it.
import type * as Lz4 from "lz4-napi";
import { type Compressor, onFirstUse } from "./compressor.ts";

const library = onFirstUse((require) => require("lz4-napi") as typeof Lz4);

const MAGIC = 0x184d2204;
const FLAG = { dictionary: 0x01, contentChecksum: 0x04, contentSize: 0x08, blockChecksum: 0x10, independent: 0x20 };
const STORED_BLOCK = 0x8000_0000;
const CHECKSUM_BYTES = 4;
const MIN_MATCH_BYTES = 4;
/** liblz4 relies on a block ending in this many literals, and on its last match starting this far from the end. */
const MIN_LAST_LITERALS = 5;
const MIN_LAST_MATCH_DISTANCE = 12;

export const lz4: Compressor = {
  compress: (plain) => library().compressFrameSync(plain),

  inflate(payload, allowance) {
    allowance.spend(measureFrame(payload));
    return library().decompressFrameSync(payload);
  },
};

/** The exact size that `frame` inflates to. */
function measureFrame(frame: Buffer): number {
  if (frame.readUInt32LE(0) !== MAGIC) throw new Error("it is not an LZ4 frame");
  const flags = frame.readUInt8(4);
  if (!(flags & FLAG.independent)) throw new Error("its blocks are linked, and Java consumers need independent ones");
  if (flags & FLAG.dictionary) throw new Error("it needs a dictionary");
  const maxBlockBytes = 256 * 4 ** ((frame.readUInt8(5) >> 4) & 7);

  let plainBytes = 0;
  let at = flags & FLAG.contentSize ? 15 : 7;
  for (let word = frame.readUInt32LE(at); word !== 0; word = frame.readUInt32LE(at)) {
    const start = at + 4;
    const end = start + (word & ~STORED_BLOCK);
    if (end > frame.length) throw new Error("a block is cut short");
    const blockBytes = word & STORED_BLOCK ? end - start : measureBlock(frame, start, end);
    // Java takes an empty block for the end of the frame.
    if (blockBytes === 0 || blockBytes > maxBlockBytes) throw new Error("a block is empty or oversized");
    plainBytes += blockBytes;
    at = flags & FLAG.blockChecksum ? end + CHECKSUM_BYTES : end;
  }
  const frameBytes = at + 4 + (flags & FLAG.contentChecksum ? CHECKSUM_BYTES : 0);
  if (frameBytes !== frame.length) throw new Error("it does not end with its frame");
  return plainBytes;
}

/** Adds up a block's sequences: each is a token, literals and, but for the last, a match. */
function measureBlock(frame: Buffer, start: number, end: number): number {
  let plainBytes = 0;
  let matchBytes = 0;
  for (let at = start; at < end; ) {
    const token = frame[at++] ?? 0;
    let literalBytes = token >> 4;
    for (let more = literalBytes === 15; more; more = frame[at++] === 255) literalBytes += frame[at] ?? 0;
    at += literalBytes;
    plainBytes += literalBytes;
    if (at === end) {
      const endsWell = literalBytes >= MIN_LAST_LITERALS && matchBytes + literalBytes >= MIN_LAST_MATCH_DISTANCE;
      if (matchBytes === 0 || endsWell) return plainBytes;
      break;
    }

    const distance = (frame[at] ?? 0) | ((frame[at + 1] ?? 0) << 8);
    if (distance === 0 || distance > plainBytes) break;
    at += 2;
    matchBytes = MIN_MATCH_BYTES + (token & 15);
    for (let more = (token & 15) === 15; more; more = frame[at++] === 255) matchBytes += frame[at] ?? 0;
    plainBytes += matchBytes;
  }
  throw new Error("a block is malformed");
}
