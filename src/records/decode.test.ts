import fc from "fast-check";
import { expect, test } from "vitest";
import { anyRecords, check, edited, withPayload } from "../../test/support/batches.ts";
import { decodeBatches } from "./decode.ts";
import { encodeBatch } from "./encode.ts";
import { stampAppendTime, stampBatch } from "./header.ts";
import { AT, CODECS } from "./layout.ts";

const records = [5, 9].map((timestampMs) => ({ timestampMs, value: Buffer.from("value") }));
const batch = encodeBatch(records);

test.each(CODECS)("records survive encoding, checking and stamping in %s", (codec) => {
  const property = fc.property(anyRecords, fc.integer({ min: 0, max: 2 ** 52 }), (records, baseOffset) => {
    const producer = { producerId: 2 ** 40, producerEpoch: 3, baseSequence: 2 ** 31 - 1, isTransactional: true };
    const batch = encodeBatch(records, { codec, ...producer });
    expect(check(batch).kind).toBe("valid");
    stampBatch(batch, baseOffset, 7);
    const header = {
      ...producer,
      baseOffset,
      endOffset: baseOffset + records.length,
      sizeBytes: batch.length,
      leaderEpoch: 7,
      codec,
      isLogAppendTime: false,
      isControl: false,
      maxTimestampMs: Math.max(-1, ...records.map((record) => record.timestampMs)),
      recordCount: records.length,
    };
    const placed = records.map((record, index) => ({ ...record, offset: baseOffset + index }));
    expect([...decodeBatches(batch)]).toEqual([{ header, records: placed }]);
  });
  fc.assert(property, { numRuns: 40 });
});

test("LogAppendTime is the time of every record", () => {
  const stamped = Buffer.from(batch);
  stampAppendTime(stamped, 77);
  expect([...decodeBatches(stamped)][0].records.map((record) => record.timestampMs)).toEqual([77, 77]);
});

test("a partial trailing batch is ignored, wherever it is cut", () => {
  for (let cut = 0; cut < batch.length; cut++) {
    expect([...decodeBatches(Buffer.concat([batch, batch, batch.subarray(0, cut)]))]).toHaveLength(2);
  }
});

test("a batch that compaction emptied keeps its offsets", () => {
  const emptied = edited(withPayload(batch, Buffer.alloc(0), "zstd"), (bytes) => bytes.writeInt32BE(0, AT.recordCount));
  expect([...decodeBatches(emptied)]).toMatchObject([{ header: { endOffset: 2 }, records: [] }]);
});

test.each([
  ["a changed byte", batch.length - 2, 0, "is corrupt"],
  ["a negative length", AT.length, 0xff, "is corrupt"],
  ["an old format", AT.magic, 1, "format v1"],
])("%s throws", (_, at, byte, message) => {
  expect(() => [...decodeBatches(Buffer.from(batch).fill(byte, at, at + 1))]).toThrow(message);
});
