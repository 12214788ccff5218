import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ManualClock } from "../../test/support/manual-clock.ts";
import { checked, contentsOf, openPartition, recordsIn } from "../../test/support/partitions.ts";
import { SimulatedDisk } from "../../test/support/simulated-disk.ts";
import { RecordCursor } from "../records/cursor.ts";
import { CODECS } from "../records/layout.ts";
import { endOfEpoch, epochAt } from "./leader-epochs.ts";

async function setUp(config = {}) {
  const disk = new SimulatedDisk();
  const clock = new ManualClock(10_000);
  const open = async () => openPartition(await disk.openStore(), { config, clock });
  const restart = () => {
    disk.losePower();
    return open();
  };
  return { disk, clock, restart, partition: await open() };
}

const from = (baseSequence: number, count = 1, producerEpoch = 0) =>
  checked(Array(count).fill(`s${baseSequence}`), { producerId: 9, producerEpoch, baseSequence });
const resultOf = (outcome) => outcome.error ?? outcome.baseOffset;
const appendAll = async (partition, ...batches) =>
  (await Promise.all(batches.map((b) => partition.append(b)))).map(resultOf);
const OUT_OF_ORDER = "OUT_OF_ORDER_SEQUENCE_NUMBER";
const NOT_YET = "NOT_LEADER_OR_FOLLOWER";

describe("an idempotent producer", () => {
  test("gets the first offset again for any of its last five batches, also after a restart", async () => {
    const { partition, restart } = await setUp();
    const sequences = [0, 1, 2, 3, 4, 5];
    expect(await appendAll(partition, ...sequences.map((s) => from(s)), from(5))).toEqual([...sequences, 5]);
    // The first restart replays the batches, and the second has only the snapshot.
    for (let round = 0; round < 2; round++) {
      expect(await appendAll(await restart(), ...sequences.map((s) => from(s)))).toEqual([OUT_OF_ORDER, 1, 2, 3, 4, 5]);
    }
  });

  test("may start anywhere when unknown, and wraps to 0 after 2^31 - 1", async () => {
    const { partition } = await setUp();
    expect(await appendAll(partition, from(2 ** 31 - 2, 3), from(2), from(1), from(2 ** 31 - 2, 3))).toEqual([
      0,
      OUT_OF_ORDER,
      3,
      0,
    ]);
  });

  test("starts a new epoch at 0, which fences the old", async () => {
    const { partition } = await setUp();
    const outcomes = await appendAll(partition, from(0), from(1, 1, 1), from(0, 1, 1), from(1));
    expect(outcomes).toEqual([0, OUT_OF_ORDER, 1, "INVALID_PRODUCER_EPOCH"]);
  });

  test("cannot overtake a first batch that the store refused", async () => {
    const { partition, disk } = await setUp();
    disk.freeBytes = 0;
    expect(await appendAll(partition, from(0))).toEqual(["KAFKA_STORAGE_ERROR"]);
    disk.freeBytes = Infinity;
    expect(await appendAll(partition, from(1), from(0), from(1))).toEqual([NOT_YET, 0, 1]);
  });

  test("is not told of a gap that a refusal made, which would have it start a new epoch", async () => {
    const { partition } = await setUp();
    await partition.append(from(0));
    partition.expectAgain(from(1).header);
    expect(await appendAll(partition, from(2), from(1), from(2))).toEqual([NOT_YET, 1, 2]);
    expect(await appendAll(partition, from(4))).toEqual([OUT_OF_ORDER]);
    // One that never sends the refused batch again is not left to retry for good.
    partition.expectAgain(from(3).header);
    expect(await appendAll(partition, ...Array.from({ length: 10 }, () => from(4)))).toEqual(Array(10).fill(NOT_YET));
    expect(await appendAll(partition, from(4))).toEqual([OUT_OF_ORDER]);
  });

  test("is told that the outcome is unknown when it is, and its retry is stored once", async () => {
    const { partition, disk } = await setUp();
    await partition.append(from(0));
    disk.fault = (operation) => (operation === "write" || operation === "truncate" ? "EIO" : undefined);
    expect(await appendAll(partition, from(1), from(2), from(3))).toEqual(Array(3).fill("REQUEST_TIMED_OUT"));
    disk.fault = () => undefined;
    expect(await contentsOf(partition)).toMatchObject({ endOffset: 2, epoch: 1 });
    expect(await appendAll(partition, from(1), from(2), from(3))).toEqual([1, 2, 3]);
  });

  test("is remembered when its records are deleted, and forgotten after a silent day", async () => {
    const { partition, clock } = await setUp();
    await partition.append(from(0));
    await partition.use((log) => log.deleteBefore(1));
    expect(await appendAll(partition, from(0), from(7))).toEqual([0, OUT_OF_ORDER]);
    await clock.advance(24 * 3_600_000);
    await partition.use((log) => log.applyRetention());
    expect(await appendAll(partition, from(7))).toEqual([1]);
  });
});

test("batches that arrive together share one sync", async () => {
  const { partition, disk } = await setUp();
  await partition.append(from(0));
  const before = disk.syncCount;
  await appendAll(partition, ...Array.from({ length: 100 }, () => checked(["x"])));
  expect(disk.syncCount - before).toBe(1);
});

test("LogAppendTime replaces every record's time, and a duplicate is told the first", async () => {
  const { partition, clock } = await setUp({ usesLogAppendTime: true });
  const batch = () => checked([5, 6], { producerId: 9, producerEpoch: 0, baseSequence: 0, codec: "gzip" });
  expect(await partition.append(batch())).toMatchObject({ appendTimeMs: 10_000 });
  await clock.advance(5);
  expect(await partition.append(batch())).toMatchObject({ baseOffset: 0, appendTimeMs: 10_000 });
  const [{ bytes }] = await partition.log.read(0, 1);
  expect(recordsIn(bytes).map(({ timestampMs }) => timestampMs)).toEqual([10_000, 10_000]);
});

test("lookups by time match a search of every record, through trims and restarts", async () => {
  const anyBatches = fc.array(
    fc.tuple(fc.array(fc.nat(40), { minLength: 1, maxLength: 5 }), fc.constantFrom(...CODECS)),
    { maxLength: 12 },
  );
  const property = fc.asyncProperty(anyBatches, fc.nat(20), fc.boolean(), async (batches, trimTo, restarts) => {
    const { partition, restart } = await setUp({ segmentBytes: 300 });
    for (const [times, codec] of batches) await partition.append(checked(times, { codec }));
    const all = batches.flatMap(([times]) => times).map((timestampMs, offset) => ({ offset, timestampMs }));
    await partition.use((log) => log.deleteBefore(Math.min(trimTo, all.length)));
    const kept = all.slice(trimTo);
    const log = await (restarts ? await restart() : partition).use((log) => log);
    for (let time = 0; time <= 41; time++) {
      expect(await log.firstAtOrAfter(time)).toEqual(kept.find(({ timestampMs }) => timestampMs >= time));
    }
    expect(await log.latestByTime()).toEqual(kept.toSorted((a, b) => b.timestampMs - a.timestampMs)[0]);
  });
  await fc.assert(property, { numRuns: 60 });
});

test("the latest timestamp after a trim is found without decoding records, as a small batch can hold millions", async () => {
  const { partition } = await setUp();
  for (const times of [[9, 3, 5], [4]]) await partition.append(checked(times, { codec: "gzip" }));
  await partition.use((log) => log.deleteBefore(1));
  const decoded = vi.spyOn(RecordCursor.prototype, "content");
  onTestFinished(() => decoded.mockRestore());
  expect(await partition.log.latestByTime()).toEqual({ offset: 2, timestampMs: 5 });
  expect(decoded).not.toHaveBeenCalled();
});

describe("retention", () => {
  const retained = async (partition) => {
    await partition.use((log) => log.applyRetention());
    return [partition.log.startOffset, partition.log.endOffset];
  };

  test("by time drops segments from the oldest, the open one too, and keeps the end offset", async () => {
    const { partition, clock, disk, restart } = await setUp({ segmentBytes: 100, retentionMs: 5000 });
    for (const time of [1000, 8000, 2000, 9000]) await partition.append(checked([time]));
    expect(await retained(partition)).toEqual([1, 4]);
    await clock.advance(3001);
    expect(await retained(partition)).toEqual([3, 4]);
    await clock.advance(1000);
    expect(await retained(partition)).toEqual([4, 4]);
    expect(disk.files(/^logs/)).toEqual(["logs/log/00000000000000000004.log"]);
    expect(await retained(await restart())).toEqual([4, 4]);
  });

  test("by time counts records without a timestamp from their write", async () => {
    const { partition, clock } = await setUp({ retentionMs: 5000 });
    await partition.append(checked([-1]));
    expect(await retained(partition)).toEqual([0, 1]);
    await clock.advance(5001);
    expect(await retained(partition)).toEqual([1, 1]);
  });

  test("by size keeps at least the limit", async () => {
    const { length } = checked(["x"]).bytes;
    const { partition } = await setUp({ segmentBytes: length, retentionBytes: 2 * length + 1 });
    for (let count = 0; count < 6; count++) await partition.append(checked(["x"]));
    expect(await retained(partition)).toEqual([3, 6]);
  });

  test("of -1 keeps everything, and segment.ms lets a trickle expire", async () => {
    const config = { retentionMs: -1, segmentMs: 1000 };
    const { partition, clock } = await setUp(config);
    await partition.append(checked([1]));
    await clock.advance(1001);
    await partition.append(checked([11_000]));
    expect(await retained(partition)).toEqual([0, 2]);
    config.retentionMs = 5000;
    expect(await retained(partition)).toEqual([1, 2]);
  });
});

test("each claim begins a leader epoch, and old epochs end where the next one to write began", async () => {
  const { partition, restart } = await setUp();
  await partition.append(checked(["a", "b"]));
  await contentsOf(await restart());
  await (await restart()).append(checked(["c"]));
  const { epochs } = await (await restart()).use((log) => log);
  expect([0, 1, 2, 3].map((offset) => epochAt(epochs, offset))).toEqual([0, 0, 2, 3]);
  const ends = [-1, 0, 1, 2, 3, 4].map((epoch) => Object.values(endOfEpoch(epochs, epoch, 3)));
  // biome-ignore format: pairs of an epoch and its end
  expect(ends).toEqual([[-1, -1], [0, 2], [0, 2], [2, 3], [3, 3], [-1, -1]]);
});

test("a consumer that keeps up is served from memory, and from the store once the cache has moved on", async () => {
  const { partition, disk } = await setUp();
  await partition.use((log) => log.follow());
  for (let count = 0; count < 20; count++) await partition.append(checked([`v${count}`]));
  let reads = 0;
  disk.fault = (operation) => void (reads += operation === "read" ? 1 : 0);
  expect((await partition.log.read(18, 1000)).map(({ baseOffset }) => baseOffset)).toEqual([18, 19]);
  expect(reads).toBe(0);
  expect(await partition.log.read(0, 100_000)).toHaveLength(20);
  expect(reads).toBe(1);
});

test("damage takes the partition offline for reads and writes", async () => {
  const { partition, disk } = await setUp();
  await partition.append(checked(["a"]));
  const [path] = disk.files(/^logs/);
  disk.tamper(path, disk.read(path).fill(0, 50, 60));
  expect(await contentsOf(partition)).toMatchObject({ error: "KAFKA_STORAGE_ERROR" });
  expect(await appendAll(partition, checked(["b"]))).toEqual(["KAFKA_STORAGE_ERROR"]);
  expect(partition.problem).toMatch(/offline: logs\/log\/0+.log is damaged at byte 0/);
});
