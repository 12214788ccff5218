import { gzipSync } from "node:zlib";
import { xxh32 } from "@node-rs/xxhash";
import fc from "fast-check";
import { compressFrameSync } from "lz4-napi";
import { compressSync as rawSnappy } from "snappy";
import { describe, expect, test } from "vitest";
import { check, withPayload } from "../../test/support/batches.ts";
import { KIB, MIB } from "../base/units.ts";
import { InflateAllowance } from "./allowance.ts";
import { compress, inflate } from "./compression.ts";
import { encodeBatch } from "./encode.ts";

const COMPRESSED = ["gzip", "snappy", "lz4", "zstd"] as const;
const plain = Buffer.from("the same words, again and again. ".repeat(20));
const join = (...parts: (Buffer | number[])[]) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const read = (codec, payload: Buffer, allowance = new InflateAllowance()) => inflate(codec, payload, allowance);
const changed = (bytes: Buffer, at: number) => Buffer.from(bytes.map((byte, i) => (i === at ? byte ^ 1 : byte)));
const refusal = (error: string, text = "") =>
  expect.objectContaining({ error, message: expect.stringContaining(text) });

function littleEndian(value: number, byteCount = 4) {
  const bytes = Buffer.alloc(byteCount);
  bytes.writeUIntLE(value, 0, Math.min(byteCount, 6));
  return bytes;
}

const xerial = (...blocks: Buffer[]) =>
  join(
    compress("snappy", Buffer.alloc(0)),
    ...blocks.flatMap((block) => [littleEndian(block.length).reverse(), block]),
  );

const lz4Block = (bytes: number[]) => join(littleEndian(bytes.length), bytes);
const lz4Stored = (bytes: Buffer) => join(littleEndian(2 ** 31 + bytes.length), bytes);
const lz4Frame = (descriptor: number[], ...blocks: Buffer[]) =>
  join([4, 0x22, 0x4d, 0x18], descriptor, [xxh32(Buffer.from(descriptor)) >> 8], ...blocks, [0, 0, 0, 0]);
const LZ4_USUAL = [0x60, 0x40];

/** A frame with no content size, as streaming producers write. The window is 2^(10 + window / 8) bytes. */
const zstdFrame = (window: number, ...blocks: Buffer[]) => join([0x28, 0xb5, 0x2f, 0xfd, 0, window], ...blocks);
const zstdLastRaw = (bytes: Buffer) => join(littleEndian(bytes.length * 8 + 1, 3), bytes);
const zstdZeros = (count: number) => join(littleEndian(count * 8 + 2, 3), [0]);

describe.each(COMPRESSED)("%s", (codec) => {
  test("round-trips runs, repeats and noise across blocks", () => {
    const piece = fc.tuple(fc.uint8Array({ minLength: 1, maxLength: 300 }), fc.oneof(fc.nat(400), fc.nat(70_000)));
    const property = fc.property(fc.array(piece, { minLength: 1 }), (pieces) => {
      const bytes = Buffer.concat(pieces.map(([pattern, extra]) => Buffer.alloc(pattern.length + extra, pattern)));
      return read(codec, compress(codec, bytes)).equals(bytes);
    });
    fc.assert(property, { numRuns: 40 });
  });

  test("refuses every truncation of a batch's payload, and trailing bytes", () => {
    const batch = encodeBatch([{ timestampMs: 1, value: plain }], { codec });
    const payload = batch.subarray(61);
    const cut = [...payload.keys()].map((length) => payload.subarray(0, length));
    const extended = [[0], [0, 0, 0, 0], [1, 2, 3], Array(32).fill(0)].map((tail) => join(payload, tail));
    for (const bad of [...cut, ...extended]) expect(check(withPayload(batch, bad)).kind).toBe("invalid");
  });

  test("takes 64 MiB and no more, and counts refused batches against the request", () => {
    const zeros = Buffer.alloc(64 * MIB + 1);
    const bomb = compress(codec, zeros);
    const allowance = new InflateAllowance();
    expect(read(codec, compress(codec, zeros.subarray(1)), allowance).equals(zeros.subarray(1))).toBe(true);
    for (let i = 0; i < 3; i++) {
      expect(allowance.batchBytes).toBe(64 * MIB);
      expect(() => read(codec, bomb, allowance)).toThrow(refusal("MESSAGE_TOO_LARGE"));
    }
    expect(() => read(codec, compress(codec, plain), allowance)).toThrow(refusal("MESSAGE_TOO_LARGE"));
    expect(read("none", plain, allowance)).toBe(plain);
  });

  test("charges a small batch its own size", () => {
    const allowance = new InflateAllowance();
    for (const mib of [64, 64, 64, 63]) allowance.spend(mib * MIB);
    read(codec, compress(codec, plain), allowance);
    expect(allowance.batchBytes).toBe(MIB - plain.length);
  });
});

const gzipped = gzipSync(plain);
const lz4Checked = compressFrameSync(plain, { contentChecksum: true, blockChecksums: true });

test.each([
  ["gzip", "with a file name", join([0x1f, 0x8b, 8, 8, 0, 0, 0, 0, 0, 3, 0x61, 0], gzipped.subarray(10))],
  ["snappy", "unframed", rawSnappy(plain)],
  ["snappy", "in uneven blocks", xerial(rawSnappy(plain.subarray(0, 1)), rawSnappy(plain.subarray(1)))],
  ["lz4", "with checksums", lz4Checked],
  ["lz4", "with its size", lz4Frame([0x68, 0x70, ...littleEndian(plain.length, 8)], lz4Stored(plain))],
  ["zstd", "with no size and the largest window", zstdFrame(17 * 8, zstdLastRaw(plain))],
  ["zstd", "in two frames", join(compress("zstd", plain.subarray(0, 9)), compress("zstd", plain.subarray(9)))],
])("reads %s %s", (codec, _, payload) => {
  expect(read(codec, payload)).toEqual(plain);
});

test.each([
  ["gzip", "a second member", join(gzipped, gzipped), "first member"],
  ["gzip", "an empty first member", join(gzipSync(""), gzipped), "first member"],
  ["gzip", "a wrong checksum", changed(gzipped, gzipped.length - 8), "checksum"],
  ["gzip", "more than it claims", join(gzipSync(Buffer.alloc(MIB)).subarray(0, -4), littleEndian(9)), "its size"],
  ["gzip", "a claim of 4 GiB", join(gzipped.subarray(0, -4), littleEndian(2 ** 32 - 1)), "its size"],
  ["snappy", "a claim of 4 GiB", join([0xff, 0xff, 0xff, 0xff, 0x0f, 0, 0]), "impossible size"],
  ["snappy", "less than it claims", join([9, 0, 0x61]), "snappy"],
  ["snappy", "a negative block length", join(xerial(), [0xff, 0xff, 0xff, 0xff]), "cut short"],
  ["snappy", "a second header", join(xerial(rawSnappy(plain)), xerial(rawSnappy(plain))), "cut short"],
  ["snappy", "a flood of blocks", xerial(...Array(100).fill(rawSnappy("a"))), "tiny"],
  ["lz4", "linked blocks", lz4Frame([0x40, 0x40], lz4Stored(plain)), "linked"],
  ["lz4", "a dictionary", lz4Frame([0x61, 0x40, 1, 0, 0, 0], lz4Stored(plain)), "flags"],
  ["lz4", "a second frame", join(lz4Checked, lz4Checked), "does not end"],
  ["lz4", "a wrong header checksum", changed(lz4Checked, 6), "header is damaged"],
  ["lz4", "a wrong block checksum", changed(lz4Checked, lz4Checked.length - 9), "checksum"],
  ["lz4", "a wrong content checksum", changed(lz4Checked, lz4Checked.length - 1), "checksum"],
  ["lz4", "a wrong size", lz4Frame([0x68, 0x40, ...littleEndian(2 ** 40, 8)], lz4Stored(plain)), "its size"],
  ["lz4", "an empty block", lz4Frame(LZ4_USUAL, lz4Stored(Buffer.alloc(0)), lz4Stored(plain)), "empty"],
  ["lz4", "an oversized block", lz4Frame(LZ4_USUAL, lz4Stored(Buffer.alloc(64 * KIB + 1))), "oversized"],
  ["lz4", "a match at distance 0", lz4Frame(LZ4_USUAL, lz4Block([0x18, 7, 0, 0, 0x50, 1, 2, 3, 4, 5])), "malformed"],
  ["lz4", "a match before the start", lz4Frame(LZ4_USUAL, lz4Block([0x18, 7, 2, 0, 0x50, 1, 2, 3, 4, 5])), "malformed"],
  ["lz4", "too few last literals", lz4Frame(LZ4_USUAL, lz4Block([0x18, 7, 1, 0, 0x10, 1])), "malformed"],
  ["zstd", "too large a window", zstdFrame(17 * 8 + 1, zstdLastRaw(plain)), "window"],
  ["zstd", "a block over its window", zstdFrame(0, zstdLastRaw(Buffer.alloc(KIB + 1))), "oversized"],
  [
    "zstd",
    "a claim of 4 GiB",
    join([0x28, 0xb5, 0x2f, 0xfd, 0xa0, 0xff, 0xff, 0xff, 0xff], zstdLastRaw(plain)),
    "zstd",
  ],
])("refuses %s with %s", (codec, _, payload, text) => {
  expect(() => read(codec, payload)).toThrow(refusal("INVALID_RECORD", text));
});

test("refuses a zstd frame of 1 GiB that states no size", () => {
  const bomb = zstdFrame(11 * 8, ...Array(8 * KIB).fill(zstdZeros(128 * KIB)), zstdLastRaw(plain));
  expect(() => read("zstd", bomb)).toThrow(refusal("MESSAGE_TOO_LARGE"));
});
