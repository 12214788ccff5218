// One or more Zstandard frames (RFC 8878). Producers stream, so a frame seldom states its size.
import { KIB, MIB } from "../../base/units.ts";
import type { Compressor } from "./compressor.ts";
import { compressFrame, decompressFrames } from "./zstd-wasm.ts";

const MAGIC = 0xfd2fb528;
const FLAG = { dictionary: 0x03, checksum: 0x04, singleSegment: 0x20 };
const BLOCK_TYPE = { repeat: 1, compressed: 2 };
const MAX_BLOCK_BYTES = 128 * KIB;
/** Level 22 asks for this much, and a Java consumer's streaming decoder refuses more. */
const MAX_WINDOW_BYTES = 128 * MIB;

export const zstd: Compressor = {
  compress: compressFrame,

  inflate(payload, allowance) {
    const { minBytes, maxBytes } = measureFrames(payload);
    if (minBytes > allowance.batchBytes) allowance.spend(minBytes);
    const capacity = Math.min(maxBytes, allowance.batchBytes);
    let spentBytes = capacity;
    try {
      const plain = decompressFrames(payload, capacity);
      spentBytes = plain?.length ?? maxBytes;
      if (!plain) throw new Error("a block is oversized");
      return plain;
    } finally {
      allowance.spend(spentBytes);
    }
  },
};

/** Bounds the size that `payload` inflates to, from its frame and block headers. */
function measureFrames(payload: Buffer): { minBytes: number; maxBytes: number } {
  let minBytes = 0;
  let maxBytes = 0;
  for (let at = 0; at < payload.length; ) {
    const frame = readFrameHeader(payload, at);
    at = frame.blocksAt;
    for (let isLast = false; !isLast; ) {
      const word = payload.readUIntLE(at, 3);
      const type = (word >> 1) & 3;
      const sizeBytes = word >> 3;
      isLast = (word & 1) === 1;
      if (sizeBytes > frame.maxBlockBytes) throw new Error("a block is oversized");
      minBytes += type === BLOCK_TYPE.compressed ? 0 : sizeBytes;
      maxBytes += type === BLOCK_TYPE.compressed ? frame.maxBlockBytes : sizeBytes;
      at += 3 + (type === BLOCK_TYPE.repeat ? 1 : sizeBytes);
    }
    if (frame.hasChecksum) at += 4;
  }
  return { minBytes, maxBytes };
}

interface FrameHeader {
  blocksAt: number;
  maxBlockBytes: number;
  hasChecksum: boolean;
}

function readFrameHeader(payload: Buffer, start: number): FrameHeader {
  if (payload.readUInt32LE(start) !== MAGIC) throw new Error("it holds bytes that are not a Zstandard frame");
  const flags = payload.readUInt8(start + 4);
  if (flags & FLAG.dictionary) throw new Error("it needs a dictionary");
  const hasChecksum = (flags & FLAG.checksum) !== 0;
  const sizeFieldBytes = 1 << (flags >> 6);
  let windowBytes: number;
  let blocksAt: number;
  if (flags & FLAG.singleSegment) {
    // The window is the content size.
    windowBytes = payload.readUIntLE(start + 5, Math.min(sizeFieldBytes, 6)) + (sizeFieldBytes === 2 ? 256 : 0);
    blocksAt = start + 5 + sizeFieldBytes;
  } else {
    const descriptor = payload.readUInt8(start + 5);
    windowBytes = KIB * 2 ** (descriptor >> 3) * (1 + (descriptor & 7) / 8);
    if (windowBytes > MAX_WINDOW_BYTES) throw new Error(`its window is over ${MAX_WINDOW_BYTES / MIB} MiB`);
    blocksAt = start + 6 + (sizeFieldBytes === 1 ? 0 : sizeFieldBytes);
  }
  return { blocksAt, maxBlockBytes: Math.min(windowBytes, MAX_BLOCK_BYTES), hasChecksum };
}
