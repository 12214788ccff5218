// One or more Zstandard frames (RFC 8878). Producers stream, so a frame seldom states its size.
import { KIB, MIB } from "../../base/units.ts";
import type { Compressor } from "./compressor.ts";
import { compressFrame, decompressFrames } from "./zstd-wasm.ts";

const MAGIC = 0xfd2fb528;
/** From the start of a frame. A single-segment frame has its content size in place of a window. */
const AT = { flags: 4, window: 5 };
const FLAG = { dictionary: 0x03, checksum: 0x04, singleSegment: 0x20 };
const BLOCK_TYPE = { repeat: 1, compressed: 2 };
const MAX_BLOCK_BYTES = 128 * KIB;
/** Level 22 asks for this much, and a Java consumer's streaming decoder refuses more. */
const MAX_WINDOW_BYTES = 128 * MIB;

interface Frame {
  start: number;
  /** Infinite when the window is the whole content. */
  windowBytes: number;
  /** Bounds on what the frame inflates to. */
  minBytes: number;
  maxBytes: number;
}

export const zstd: Compressor = {
  compress: compressFrame,

  inflate(payload, allowance, allocate) {
    let minBytes = 0;
    let maxBytes = 0;
    for (const frame of framesOf(payload)) {
      minBytes += frame.minBytes;
      maxBytes += frame.maxBytes;
    }
    if (minBytes > allowance.batchBytes) allowance.spend(minBytes);
    const capacity = Math.min(maxBytes, allowance.batchBytes);
    let spentBytes = capacity;
    try {
      const plain = decompressFrames(payload, capacity, allocate);
      spentBytes = plain?.length ?? maxBytes;
      if (!plain) throw new Error("a block is oversized");
      return plain;
    } finally {
      // Throws in its turn if the frames outgrew the allowance.
      allowance.spend(spentBytes);
    }
  },
};

/**
 * Makes each frame's window cover all `plainBytes`, in place, and returns whether any changed. A match that reaches past
 * the window goes unnoticed by a one-pass decoder such as ours, but would stop a Java consumer, which streams.
 */
export function widenWindows(payload: Buffer, plainBytes: number): boolean {
  let isChanged = false;
  for (const { start, windowBytes } of framesOf(payload)) {
    if (windowBytes >= plainBytes) continue;
    payload.writeUInt8(Math.ceil(Math.log2(plainBytes / KIB)) << 3, start + AT.window);
    isChanged = true;
  }
  return isChanged;
}

function* framesOf(payload: Buffer): Iterable<Frame> {
  for (let at = 0; at < payload.length; ) {
    const { flags, windowBytes, blocksAt } = readFrameHeader(payload, at);
    const maxBlockBytes = Math.min(windowBytes, MAX_BLOCK_BYTES);
    const frame = {
      start: at,
      windowBytes: flags & FLAG.singleSegment ? Infinity : windowBytes,
      minBytes: 0,
      maxBytes: 0,
    };
    at = blocksAt;
    for (let isLast = false; !isLast; ) {
      const word = payload.readUIntLE(at, 3);
      const type = (word >> 1) & 3;
      const sizeBytes = word >> 3;
      isLast = (word & 1) === 1;
      if (sizeBytes > maxBlockBytes) throw new Error("a block is oversized");
      frame.minBytes += type === BLOCK_TYPE.compressed ? 0 : sizeBytes;
      frame.maxBytes += type === BLOCK_TYPE.compressed ? maxBlockBytes : sizeBytes;
      at += 3 + (type === BLOCK_TYPE.repeat ? 1 : sizeBytes);
    }
    if (flags & FLAG.checksum) at += 4;
    yield frame;
  }
}

function readFrameHeader(payload: Buffer, start: number): { flags: number; windowBytes: number; blocksAt: number } {
  if (payload.readUInt32LE(start) !== MAGIC) throw new Error("it holds bytes that are not a Zstandard frame");
  const flags = payload.readUInt8(start + AT.flags);
  if (flags & FLAG.dictionary) throw new Error("it needs a dictionary");
  const at = start + AT.window;
  const sizeFieldBytes = 1 << (flags >> 6);
  if (flags & FLAG.singleSegment) {
    const contentBytes = payload.readUIntLE(at, Math.min(sizeFieldBytes, 6)) + (sizeFieldBytes === 2 ? 256 : 0);
    return { flags, windowBytes: contentBytes, blocksAt: at + sizeFieldBytes };
  }
  const descriptor = payload.readUInt8(at);
  const windowBytes = KIB * 2 ** (descriptor >> 3) * (1 + (descriptor & 7) / 8);
  if (windowBytes > MAX_WINDOW_BYTES) throw new Error(`its window is over ${MAX_WINDOW_BYTES / MIB} MiB`);
  return { flags, windowBytes, blocksAt: at + 1 + (sizeFieldBytes === 1 ? 0 : sizeFieldBytes) };
}
