import { expect, test } from "vitest";
import { optionsOf } from "../../../../test/support/workshop.ts";
import { loadFromStarts } from "./capture.ts";
import { withChanges } from "./changes-source.ts";
import { retentionLine } from "./debezium/retention.ts";

const KAFKA = { format: "kafka", "kafka.bootstrap.servers": "127.0.0.1:9092", subscribe: "t", valueFormat: "debezium" };

test.each([
  [{}, /format is missing/],
  [{ format: "mysql" }, /format cannot be "mysql"/],
  [{ format: "postgres", slot: "My-Slot" }, /test.yaml:3: "My-Slot" cannot name a slot/],
  [{ format: "postgres", backfill: "flink" }, /backfill cannot be/],
  [{ ...KAFKA, valueFormat: undefined }, /valueFormat is missing/],
  [{ ...KAFKA, startingOffsets: "Latest" }, /test.yaml:6: startingOffsets .* loses the changes made during it/],
  [{ ...KAFKA, startingTimestamp: 1700000000000 }, /loses the changes/],
  [{ ...KAFKA, failOnDataLoss: false }, /failOnDataLoss cannot be false/],
])("refuses %j", (section, problem) => {
  expect(() => withChanges(() => expect.unreachable(), optionsOf(section), {})).toThrow(problem);
});

test("a load keeps its first start only if it resumes and the changes since are still there", async () => {
  const interrupted = (load: string, at: number) => ({ load, start: { at } });
  const requests = [
    { table: "resumed", interrupted: interrupted("same", 5) },
    { table: "replanned", interrupted: interrupted("other", 5) },
    { table: "outrun", interrupted: interrupted("same", 1) },
    { table: "new", interrupted: undefined },
  ];
  const starts = { fresh: () => ({ at: 9 }), holds: (_, { at }) => at > 3 };
  const { loads } = await loadFromStarts(requests, starts, async (wanted) => ({
    loads: wanted.map(({ table }) => ({ table, plan: "same" })),
  }));
  expect(loads.map(({ position }) => position)).toEqual([{ at: 5, isBlurred: true }, { at: 9 }, { at: 9 }, { at: 9 }]);
  expect(loads.map(({ plan }) => plan)).toEqual([5, 9, 9, 9].map((at) => interrupted("same", at)));
});

test("the plan says when a topic's retention is too close to the load's length", () => {
  expect(retentionLine({ topic: "t", retentionMs: 7_200_000, retentionBytes: Infinity }, 5_400_000)).toBe(
    "Topic t keeps changes for 2 hours. The load may take 90 minutes. That is too close: raise retention.ms to 10800000 or more.",
  );
});
