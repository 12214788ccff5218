// One LZ4 frame of independent blocks, which is all that Kafka's Java client reads. lz4-napi only compresses here: its
// decoder has no output limit, takes blocks that liblz4 refuses, and keeps the memory of its largest outputs.
import type * as Xxhash from "@node-rs/xxhash";
import type * as Lz4 from "lz4-napi";
import { BlockCounter, type Compressor, onFirstUse } from "./compressor.ts";
import { inflateBlock, measureBlock } from "./lz4-block.ts";

const library = onFirstUse((require) => require("lz4-napi") as typeof Lz4);
const xxhash = onFirstUse((require) => require("@node-rs/xxhash") as typeof Xxhash);

const MAGIC = 0x184d2204;
const AT = { flags: 4, blockSize: 5, contentSize: 6 };
const FLAG = { contentChecksum: 0x04, contentSize: 0x08, blockChecksum: 0x10, independent: 0x20 };
/** Over the flags and block size bytes: version 1, no dictionary, no reserved bit, blocks of at least 64 KiB. */
const FIXED_BITS = { mask: 0xc3cf, value: 0x4040 };
const STORED_BLOCK = 0x8000_0000;
const CHECKSUM_BYTES = 4;

interface Block {
  bytes: Buffer;
  isStored: boolean;
}

export const lz4: Compressor = {
  compress: (plain) => library().compressFrameSync(plain),

  inflate(frame, allowance, allocate) {
    const { flags, maxBlockBytes, blocksAt } = readDescriptor(frame);
    const counter = new BlockCounter();
    for (const { bytes, isStored } of blocksOf(frame, flags, blocksAt)) {
      const plainBytes = isStored ? bytes.length : measureBlock(bytes);
      if (Math.max(plainBytes, bytes.length) > maxBlockBytes) throw new Error("a block is oversized");
      counter.add(plainBytes);
    }
    if (flags & FLAG.contentSize && frame.readBigUInt64LE(AT.contentSize) !== BigInt(counter.plainBytes)) {
      throw new Error("its size is not the one in its header");
    }
    allowance.spend(counter.plainBytes);

    const plain = allocate(counter.plainBytes);
    let at = 0;
    for (const { bytes, isStored } of blocksOf(frame, flags, blocksAt)) {
      at = isStored ? at + bytes.copy(plain, at) : inflateBlock(bytes, plain, at);
    }
    if (flags & FLAG.contentChecksum) verify(plain, frame.readUInt32LE(frame.length - CHECKSUM_BYTES));
    return plain;
  },
};

function readDescriptor(frame: Buffer): { flags: number; maxBlockBytes: number; blocksAt: number } {
  if (frame.readUInt32LE(0) !== MAGIC) throw new Error("it is not an LZ4 frame");
  if ((frame.readUInt16BE(AT.flags) & FIXED_BITS.mask) !== FIXED_BITS.value) throw new Error("its flags are unknown");
  const flags = frame.readUInt8(AT.flags);
  if (!(flags & FLAG.independent)) throw new Error("its blocks are linked, and Java consumers need independent ones");
  const checkAt = AT.contentSize + (flags & FLAG.contentSize ? 8 : 0);
  const check = (xxhash().xxh32(frame.subarray(AT.flags, checkAt)) >> 8) & 0xff;
  if (frame.readUInt8(checkAt) !== check) throw new Error("its header is damaged");
  return { flags, maxBlockBytes: 256 * 4 ** (frame.readUInt8(AT.blockSize) >> 4), blocksAt: checkAt + 1 };
}

function* blocksOf(frame: Buffer, flags: number, blocksAt: number): Iterable<Block> {
  let at = blocksAt;
  for (let word = frame.readUInt32LE(at); word !== 0; word = frame.readUInt32LE(at)) {
    const end = at + 4 + (word & ~STORED_BLOCK);
    if (end > frame.length) throw new Error("a block is cut short");
    const bytes = frame.subarray(at + 4, end);
    at = end;
    if (flags & FLAG.blockChecksum) {
      verify(bytes, frame.readUInt32LE(at));
      at += CHECKSUM_BYTES;
    }
    yield { bytes, isStored: (word & STORED_BLOCK) !== 0 };
  }
  const frameBytes = at + 4 + (flags & FLAG.contentChecksum ? CHECKSUM_BYTES : 0);
  if (frameBytes !== frame.length) throw new Error("it does not end with its frame");
}

function verify(bytes: Buffer, checksum: number): void {
  if (xxhash().xxh32(bytes) !== checksum) throw new Error("a checksum is wrong");
}
