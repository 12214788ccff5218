// Record batches for tests: arbitrary ones, and ways to damage them that get past the CRC.

import { createHash } from "node:crypto";
import fc from "fast-check";
import { InflateAllowance } from "../../src/records/allowance.ts";
import { checkBatch } from "../../src/records/check.ts";
import { encodeBatch } from "../../src/records/encode.ts";
import type { Codec } from "../../src/records/header.ts";
import { AT, CODECS, PREFIX_BYTES, writeCrc } from "../../src/records/layout.ts";

const anyBytes = fc.oneof(
  fc.constantFrom(null, Buffer.alloc(0)),
  fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  fc.tuple(fc.nat(300), fc.string({ minLength: 1 })).map(([length, pattern]) => Buffer.alloc(length, pattern)),
);

export const anyRecords = fc.array(
  fc.record({
    timestampMs: fc.oneof(fc.integer({ min: -1, max: 100 }), fc.integer({ min: 0, max: 2 ** 52 })),
    key: anyBytes,
    value: anyBytes,
    headers: fc.array(fc.record({ key: fc.stringMatching(/^[ab é€]{0,4}$/), value: anyBytes }), { maxLength: 3 }),
  }),
  { minLength: 1, maxLength: 6 },
);

export const anyBatch = (codec: Codec) => anyRecords.map((records) => encodeBatch(records, { codec }));

export const anyDamage = fc.record({
  changes: fc.array(fc.tuple(fc.noBias(fc.nat()), fc.integer({ min: 1, max: 255 })), { minLength: 1, maxLength: 2 }),
  cut: fc.oneof({ arbitrary: fc.constant(null), weight: 9 }, fc.nat()),
});

/** A copy with bytes changed, perhaps cut short, and with a length and CRC to match. */
export function damaged(batch: Buffer, { changes, cut }: { changes: [number, number][]; cut: number | null }) {
  const end = cut === null ? batch.length : AT.records + (cut % (batch.length - AT.records));
  return edited(batch.subarray(0, end), (copy) => {
    for (const [at, mask] of changes) copy[AT.attributes + (at % (end - AT.attributes))] ^= mask;
  });
}

/** An edited copy, with a length and CRC to match. */
export function edited(batch: Buffer, edit: (copy: Buffer) => unknown) {
  const copy = Buffer.from(batch);
  copy.writeInt32BE(copy.length - PREFIX_BYTES, AT.length);
  edit(copy);
  writeCrc(copy);
  return copy;
}

/** The header of `batch` in front of another payload. */
export function withPayload(batch: Buffer, payload: Buffer, codec?: Codec) {
  return edited(Buffer.concat([batch.subarray(0, AT.records), payload]), (copy) => {
    if (codec) copy.writeUInt16BE(CODECS.indexOf(codec), AT.attributes);
  });
}

/** A zstd batch of one record, whose matches reach 900 kB back through a window of 128 KiB. */
export function batchWithFarMatches() {
  const noise = createHash("shake128", { outputLength: 900_000 }).digest();
  const batch = encodeBatch([{ timestampMs: 1, value: Buffer.concat([noise, noise]) }], { codec: "zstd" });
  const frame = batch.subarray(AT.records);
  // The flags and the four bytes of content size give way to no flags and a window.
  return withPayload(batch, Buffer.concat([frame.subarray(0, 4), Buffer.from([0, 7 << 3]), frame.subarray(9)]));
}

/** Checks a batch on its own, with any timestamp allowed. */
export const check = (bytes: Buffer) =>
  checkBatch(bytes, { minTimestampMs: -Infinity, maxTimestampMs: Infinity }, new InflateAllowance());
