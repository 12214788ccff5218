import assert from "node:assert/strict";
import { gunzipSync } from "node:zlib";
import { decompressFrameSync } from "lz4-napi";
import { test } from "vitest";
import { InflateAllowance } from "../../src/records/allowance.ts";
import { BatchError } from "../../src/records/batch-error.ts";
import { compress, inflate } from "../../src/records/compression.ts";
import { decodeBatches } from "../../src/records/decode.ts";
import { encodeBatch } from "../../src/records/encode.ts";
import type { Codec } from "../../src/records/header.ts";
import { AT, CODECS } from "../../src/records/layout.ts";
import { findTimestamp } from "../../src/records/time.ts";
import { check, edited, withPayload } from "../support/batches.ts";
import { fuzz } from "./campaign.ts";
import { type Dice, EFFORT } from "./dice.ts";
import { mutate, type Span } from "./mutate.ts";
import { PAYLOADS } from "./payloads.ts";

const OPTIONS = { timeout: 60_000 * EFFORT };
/** Decoders that share no code with our reading of the format. */
const REFERENCES = { gzip: gunzipSync, lz4: decompressFrameSync };
const HEADER_SPANS = Object.values(AT).map((start, at, starts): Span => [start, (starts[at + 1] ?? start + 1) - start]);

test.each(Object.keys(PAYLOADS) as Codec[])(
  "a %s payload is refused, or inflated as others inflate it",
  OPTIONS,
  (codec) => {
    const read = (payload: Buffer) => inflate(codec, payload, new InflateAllowance());
    fuzz(codec, 200, {
      refusal: BatchError,
      read,
      fresh: PAYLOADS[codec],
      mutate,
      verify(payload, plain) {
        if (codec in REFERENCES) assert.deepEqual(plain, REFERENCES[codec](payload));
        if (plain.length > 0) assert.deepEqual(read(compress(codec, plain)), plain);
      },
    });
  },
);

/** Its records may be damaged before they are compressed. */
function batchOf(dice: Dice) {
  const field = () => (dice.oneIn(4) ? null : dice.bytes(dice.pick([0, 1, 3, 64])));
  const records = dice.several(1, 4, () => ({
    timestampMs: dice.pick([-1, 0, 1_800_000_000_000, 2 ** 52]),
    key: field(),
    value: field(),
    headers: dice.several(0, 2, () => ({ key: dice.pick(["", "é"]), value: field() })),
  }));
  const [batch, codec] = [encodeBatch(records), dice.pick(CODECS)];
  const plain = batch.subarray(AT.records);
  return withPayload(batch, compress(codec, dice.oneIn(2) ? mutate(dice, plain) : plain), codec);
}

function mutateBatch(dice: Dice, batch: Buffer) {
  const changed = mutate(dice, batch, dice.oneIn(2) ? HEADER_SPANS : []);
  return changed.length < AT.records || dice.oneIn(10) ? changed : edited(changed, () => {});
}

test("a produced batch is refused, or stored as one that every reader agrees on", OPTIONS, () => {
  class Refused extends Error {}
  fuzz("produced batches", 400, {
    refusal: Refused,
    fresh: batchOf,
    mutate: mutateBatch,
    read(input) {
      const stored = Buffer.from(input);
      const verdict = check(stored);
      if (verdict.kind === "invalid") throw new Refused(verdict.message);
      return { stored, header: verdict.header };
    },
    verify(_input, { stored, header }) {
      const [{ records }, ...more] = decodeBatches(stored);
      assert.deepEqual([records.map(({ offset }) => offset), more], [[...Array(header.endOffset).keys()], []]);
      assert.equal(header.maxTimestampMs, Math.max(-1, ...records.map(({ timestampMs }) => timestampMs)));
      if (header.maxTimestampMs >= 0) assert(findTimestamp(stored, header.maxTimestampMs, 0));
      assert.deepEqual(check(Buffer.from(stored)), { kind: "valid", header });
      for (const record of records)
        assert.deepEqual([...decodeBatches(encodeBatch([record]))][0].records, [{ ...record, offset: 0 }]);
    },
  });
});

test("fetched batches, which no broker of ours has checked, are refused or read whole", OPTIONS, () => {
  fuzz("fetched batches", 200, {
    refusal: BatchError,
    fresh: (dice) =>
      Buffer.concat(dice.several(1, 2, () => (dice.oneIn(2) ? batchOf(dice) : mutateBatch(dice, batchOf(dice))))),
    mutate,
    read: (input) => [...decodeBatches(input)],
    verify(_input, batches) {
      for (const { header, records } of batches) assert.equal(records.length, header.recordCount);
    },
  });
});
