import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  anyBatch,
  anyDamage,
  batchWithFarMatches,
  check,
  damaged,
  edited,
  withPayload,
} from "../../test/support/batches.ts";
import { InflateAllowance } from "./allowance.ts";
import { checkBatch } from "./check.ts";
import { decodeBatches } from "./decode.ts";
import { encodeBatch } from "./encode.ts";
import { readBatchHeader, stampAppendTime } from "./header.ts";
import { AT, CODECS } from "./layout.ts";

const at = (...times: number[]) => times.map((timestampMs) => ({ timestampMs, value: Buffer.from("value") }));
const good = encodeBatch(at(1000, 3000, 2000));
const single = encodeBatch(at(1000));
const int32 = (field: number, value: number) => edited(good, (batch) => batch.writeInt32BE(value, field));
const int64 = (field: number, value: bigint) => edited(good, (batch) => batch.writeBigInt64BE(value, field));
const attributes = (value: number) => edited(good, (batch) => batch.writeUInt16BE(value, AT.attributes));
const byte = (field: number, value: number) => Buffer.from(good).fill(value, field, field + 1);
const length = (value: number) => Buffer.from(good).fill(Buffer.from([0, 0, 0, value]), AT.length, AT.length + 4);
/** A batch of one record with this body. In zigzag, 0 is 0, 1 is -1, 2 is 1 and 3 is -2. */
const record = (...body: number[]) => withPayload(single, Buffer.from([body.length * 2, ...body]));

test("a record spelled out by hand is valid", () => {
  expect(check(record(0, 0, 0, 1, 1, 2, 2, 0x6b, 1))).toMatchObject({ kind: "valid" });
});

test.each([
  ["no bytes", Buffer.alloc(0), "INVALID_RECORD", "whole batch"],
  ["a cut header", good.subarray(0, 14), "INVALID_RECORD", "whole batch"],
  ["a cut batch", good.subarray(0, -1), "INVALID_RECORD", "whole batch"],
  ["two batches", Buffer.concat([good, good]), "INVALID_RECORD", "exactly one"],
  ["a trailing byte", Buffer.concat([good, Buffer.alloc(1)]), "INVALID_RECORD", "exactly one"],
  ["a negative length", byte(AT.length, 0xff), "CORRUPT_MESSAGE", "bytes long"],
  ["a length below the header's", length(30).subarray(0, 42), "CORRUPT_MESSAGE", "bytes long"],
  ["magic 1", byte(AT.magic, 1), "INVALID_RECORD", "format v1"],
  ["magic 3", byte(AT.magic, 3), "CORRUPT_MESSAGE", "magic"],
  ["a changed byte", byte(good.length - 2, 0), "CORRUPT_MESSAGE", "CRC"],
  ["an unknown codec", attributes(5), "UNSUPPORTED_COMPRESSION_TYPE", "5"],
  ["a control batch", attributes(0x20), "INVALID_RECORD", "control"],
  ["a base offset", int64(AT.baseOffset, 7n), "INVALID_RECORD", "base offset"],
  ["no records", int32(AT.recordCount, 0), "INVALID_RECORD", "0 records"],
  ["a count unlike the offsets", int32(AT.lastOffsetDelta, 3), "INVALID_RECORD", "spans 4"],
  ["a producer with no sequence", int64(AT.producerId, 0n), "INVALID_RECORD", "sequence"],
  ["an inexact producer id", int64(AT.producerId, 2n ** 53n), "INVALID_RECORD", "producer id"],
  ["an inexact timestamp", int64(AT.baseTimestamp, 2n ** 63n - 1n), "INVALID_TIMESTAMP", "milliseconds"],
  ["a delta to an inexact timestamp", int64(AT.baseTimestamp, 2n ** 53n - 1n), "INVALID_TIMESTAMP", "milliseconds"],
  ["too few records", withPayload(good, single.subarray(AT.records)), "INVALID_RECORD", "Record 1 "],
  ["too many records", withPayload(single, good.subarray(AT.records)), "INVALID_RECORD", "Bytes follow"],
  ["a gap in the offsets", record(0, 0, 2, 1, 1, 0), "INVALID_RECORD", "offset delta 1"],
  ["a key length below -1", record(0, 0, 0, 3, 1, 0), "INVALID_RECORD", "length -2"],
  ["a value past its record", record(0, 0, 0, 1, 20, 0), "INVALID_RECORD", "length 10"],
  ["a negative header count", record(0, 0, 0, 1, 1, 1), "INVALID_RECORD", "length -1"],
  ["a null header key", record(0, 0, 0, 1, 1, 2, 1, 1), "INVALID_RECORD", "length -1"],
  ["bytes after the headers", record(0, 0, 0, 1, 1, 0, 0), "INVALID_RECORD", "after its headers"],
  ["an overflowing varint", record(0, 0, 0x80, 0x80, 0x80, 0x80, 0x10, 1, 1, 0), "INVALID_RECORD", "32 bits"],
  ["an overlong varlong", record(0, ...Array(10).fill(0x80), 0, 0, 1, 1, 0), "INVALID_RECORD", "64 bits"],
])("refuses %s", (_, bytes, error, message) => {
  expect(check(bytes)).toMatchObject({ kind: "invalid", error, message: expect.stringContaining(message) });
});

describe.each(CODECS)("in %s", (codec) => {
  test("timestamps are held to inclusive bounds, which -1 passes", () => {
    const rules = { minTimestampMs: 1000, maxTimestampMs: 2000 };
    const verdict = (...times) => checkBatch(encodeBatch(at(...times), { codec }), rules, new InflateAllowance());
    expect(verdict(1000, -1, 2000)).toMatchObject({ kind: "valid" });
    expect(verdict(1500, 999)).toMatchObject({ error: "INVALID_TIMESTAMP" });
    expect(verdict(1500, 2001, 1500)).toMatchObject({ error: "INVALID_TIMESTAMP" });
  });

  test.each([
    ["an unset max timestamp", (batch) => batch.writeBigInt64BE(-1n, AT.maxTimestamp)],
    ["too high a max timestamp", (batch) => batch.writeBigInt64BE(2n ** 62n, AT.maxTimestamp)],
    ["a client's LogAppendTime", (batch) => stampAppendTime(batch, 3000)],
  ])("repairs %s", (_, edit) => {
    const original = encodeBatch(at(1000, 3000, 2000), { codec });
    const batch = edited(original, edit);
    expect(check(batch)).toEqual({ kind: "valid", header: readBatchHeader(original) });
    expect(batch).toEqual(original);
  });

  test("damage never throws, and what is accepted decodes", () => {
    const kinds = new Set();
    const property = fc.property(anyBatch(codec), anyDamage, (original, damage) => {
      const batch = damaged(original, damage);
      const verdict = check(batch);
      kinds.add(verdict.kind);
      if (verdict.kind === "invalid") return;
      const [{ header, records }] = [...decodeBatches(batch)];
      expect(header).toEqual(verdict.header);
      expect(records.map((record) => record.offset)).toEqual([...Array(header.recordCount).keys()]);
      expect(Math.max(-1, ...records.map((record) => record.timestampMs))).toBe(header.maxTimestampMs);
    });
    fc.assert(property, { numRuns: 500 });
    expect(kinds.size).toBe(2);
  });
});

test("a record may have 100,000 headers, and no more", () => {
  const withHeaders = (count: number) =>
    check(encodeBatch([{ timestampMs: 1000, headers: Array(count).fill({ key: "", value: null }) }]));
  expect(withHeaders(100_000).kind).toBe("valid");
  expect(withHeaders(100_001)).toMatchObject({ error: "INVALID_RECORD", message: expect.stringContaining("headers") });
});

test("arbitrary bytes are refused", () => {
  fc.assert(fc.property(fc.uint8Array({ maxLength: 200 }), (bytes) => check(Buffer.from(bytes)).kind === "invalid"));
});

test("widens a zstd window to cover the records", () => {
  const batch = batchWithFarMatches();
  const twoMibWindow = edited(batch, (copy) => copy.writeUInt8(11 << 3, AT.records + 5));
  expect(check(batch).kind).toBe("valid");
  expect(batch.equals(twoMibWindow)).toBe(true);
});
