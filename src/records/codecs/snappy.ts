// Java writes snappy in xerial's framing: a header, then blocks behind big-endian lengths. librdkafka writes one raw
// block. Each reads both.
import type * as Snappy from "snappy";
import { KIB } from "../../base/units.ts";
import { BlockCounter, type Compressor, onFirstUse } from "./compressor.ts";

const library = onFirstUse((require) => require("snappy") as typeof Snappy);

/** Magic, version 1, oldest compatible version 1. kafka-python takes any other version for a raw block. */
const XERIAL_HEADER = Buffer.from("\x82SNAPPY\0\0\0\0\x01\0\0\0\x01", "latin1");
const XERIAL_BLOCK_BYTES = 32 * KIB;
/** The densest element copies 64 bytes in 3. */
const MAX_RATIO = 22;
const MAX_VARINT_BYTES = 5;

export const snappy: Compressor = {
  compress(plain) {
    const parts: Buffer[] = [XERIAL_HEADER];
    for (let at = 0; at < plain.length; at += XERIAL_BLOCK_BYTES) {
      const block = library().compressSync(plain.subarray(at, at + XERIAL_BLOCK_BYTES));
      const length = Buffer.alloc(4);
      length.writeUInt32BE(block.length);
      parts.push(length, block);
    }
    return Buffer.concat(parts);
  },

  inflate(payload, allowance, allocate) {
    if (!XERIAL_HEADER.equals(payload.subarray(0, XERIAL_HEADER.length))) {
      allowance.spend(claimedBytes(payload));
      return inflateBlock(payload);
    }
    const counter = new BlockCounter();
    for (const block of xerialBlocks(payload)) counter.add(claimedBytes(block));
    allowance.spend(counter.plainBytes);
    const plain = allocate(counter.plainBytes);
    let at = 0;
    for (const block of xerialBlocks(payload)) at += inflateBlock(block).copy(plain, at);
    return plain;
  },
};

function* xerialBlocks(payload: Buffer): Iterable<Buffer> {
  for (let at = XERIAL_HEADER.length; at < payload.length; ) {
    const end = at + 4 + payload.readUInt32BE(at);
    if (end > payload.length) throw new Error("a block is cut short");
    yield payload.subarray(at + 4, end);
    at = end;
  }
}

/** The library allocates the size at the start of a block unchecked, and then holds the block to it. */
function claimedBytes(block: Buffer): number {
  let bytes = 0;
  for (let at = 0; at < MAX_VARINT_BYTES; at++) {
    const byte = block.readUInt8(at);
    bytes += (byte & 0x7f) * 128 ** at;
    if (byte >= 0x80) continue;
    if (bytes > 0 && bytes <= block.length * MAX_RATIO) return bytes;
    break;
  }
  throw new Error("a block claims an impossible size");
}

function inflateBlock(block: Buffer): Buffer {
  // Without the copy, every output stays allocated until the event loop turns.
  return library().uncompressSync(block, { asBuffer: true, copyOutputData: true }) as Buffer;
}
