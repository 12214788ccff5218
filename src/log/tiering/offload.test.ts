import { setImmediate as turn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { FaultyObjects } from "../../../test/support/faulty-objects.ts";
import { ManualClock } from "../../../test/support/manual-clock.ts";
import { memoryObjects } from "../../../test/support/memory-objects.ts";
import { checked, contentsOf, openPartition } from "../../../test/support/partitions.ts";
import { SimulatedDisk } from "../../../test/support/simulated-disk.ts";
import { Latch } from "../../base/latch.ts";
import type { ObjectStore } from "../../objects/object-store.ts";
import type { Partition } from "../partition.ts";
import { decodeManifest, encodeManifest, nextPage, PAGE_SEGMENTS, withObjects } from "./manifest.ts";

const tiering = { isCopying: true, retentionMs: -1, retentionBytes: 0 };
const placeOf = (objects: ObjectStore) => ({ location: "here", open: async () => objects });
const step = (partition: Partition) => partition.use((log) => log.offload.step().finally(() => log.shed()));

async function drain(partition: Partition) {
  while ((await step(partition)) === true);
}

const anyFault = fc.constantFrom(undefined, undefined, undefined, "fail", "lose-reply", "delay", "crash");
const anyLife = fc.record({
  steps: fc.array(fc.oneof({ weight: 6, arbitrary: fc.nat(150) }, fc.record({ trimShare: fc.nat(10) })), {
    minLength: 5,
    maxLength: 25,
  }),
  faults: fc.array(anyFault, { maxLength: 12 }),
  operations: fc.noBias(fc.nat(300)),
});
const anyHistory = fc.tuple(fc.noBias(fc.nat()), fc.array(anyLife, { minLength: 2, maxLength: 4 }));

async function live([seed, lives], bucket = memoryObjects()) {
  const disk = new SimulatedDisk(seed);
  const sent: string[] = [];
  const known = { end: 0, start: 0, requestedStart: 0 };
  const earlier: FaultyObjects[] = [];
  for (const { steps, faults: planned, operations } of [...lives, { steps: [], faults: [], operations: Infinity }]) {
    const power = disk.powerLost;
    const faulty = new FaultyObjects(bucket.store);
    const faults = [...planned];
    faulty.decide = async ({ method }) => {
      const fault = method === "get" ? undefined : faults.shift();
      if (fault === "crash") power.set();
      if (power.isSet) await new Promise(() => {});
      return fault;
    };
    disk.operationsLeft = operations;
    const run = async () => {
      const clock = new ManualClock();
      const config = { segmentBytes: 300, tiering };
      const partition = await openPartition(await disk.openStore(), { config, clock, place: placeOf(faulty.store) });
      for (const each of earlier) await each.landDelayed();
      earlier.push(faulty);
      const check = async () => {
        const found = await contentsOf(partition);
        if ("kind" in found) throw new Error(found.message);
        expect(found.startOffset).toBeGreaterThanOrEqual(known.start);
        expect(found.startOffset).toBeLessThanOrEqual(known.requestedStart);
        expect(found.endOffset).toBeGreaterThanOrEqual(known.end);
        expect([...found.values]).toEqual([...sent.entries()].slice(found.startOffset, found.endOffset));
        sent.length = known.end = found.endOffset;
      };
      const act = async (next) => {
        if (typeof next === "number") {
          const values = [0, 1].map((at) => `${sent.length + at}:`.padEnd(next, "x"));
          sent.push(...values);
          expect((await partition.append(checked(values))).kind).toBe("appended");
          known.end = sent.length;
        } else {
          const offset = Math.floor((known.end * next.trimShare) / 10);
          known.requestedStart = Math.max(known.requestedStart, offset);
          await partition.use((log) => log.deleteBefore(offset));
          known.start = Math.max(known.start, offset);
        }
      };
      await check();
      for (const next of steps) {
        await Promise.all([step(partition), act(next)]);
        if (faulty.calls.length > 0) await clock.advance(60_000);
      }
      await check();
      if (operations < Infinity) return;
      await drain(partition);
      await check();
      const { startOffset, localStartOffset, endOffset } = partition.log;
      expect(localStartOffset).toBe(endOffset);
      const ends = [...bucket.contents.keys()].map((key) => Number(key.split("-")[1]));
      expect(ends.filter((end) => end <= startOffset)).toEqual([]);
      expect(new Set(ends).size).toBe(ends.length);
    };
    await Promise.race([run(), power.wait()]);
    await turn();
    disk.losePower();
  }
}

test("a crash at any step, with failed, unanswered and late writes, loses no record and leaves no stray object", async () => {
  await fc.assert(
    fc.asyncProperty(anyHistory, (history) => live(history)),
    { numRuns: 100, endOnFailure: true },
  );
});

test("the check fails on a bucket that drops what it has acknowledged", async () => {
  const forgetful = () => {
    const bucket = memoryObjects();
    return { ...bucket, store: { ...bucket.store, put: async () => {} } };
  };
  const property = fc.asyncProperty(anyHistory, (history) => live(history, forgetful()));
  expect((await fc.check(property, { endOnFailure: true })).failed).toBe(true);
});

test("an owner that has been replaced cannot change what the next one has", async () => {
  const bucket = memoryObjects();
  const slow = new FaultyObjects(bucket.store);
  const store = await new SimulatedDisk().openStore();
  const config = { segmentBytes: 1, tiering };
  const stale = await openPartition(store, { config, place: placeOf(slow.store) });
  for (const value of ["a", "b", "c"]) await stale.append(checked([value]));
  const resumed = new Latch();
  slow.decide = () => resumed.wait().then(() => undefined);
  const late = step(stale);
  await expect.poll(() => slow.count("put"), { interval: 1 }).toBe(1);

  const owner = await openPartition(store, { config, place: placeOf(bucket.store) });
  await drain(owner);
  const before = new Map(bucket.contents);
  resumed.set();
  expect(await late).toMatchObject({ error: "NOT_LEADER_OR_FOLLOWER" });
  expect(bucket.contents).toEqual(before);
  expect(owner.log.localStartOffset).toBe(3);
  expect([...(await contentsOf(owner)).values.values()]).toEqual(["a", "b", "c"]);
});

test("segments that are listed in pages are read, found by time and expired one by one", async () => {
  const bucket = memoryObjects();
  const clock = new ManualClock(0);
  const count = 2 * PAGE_SEGMENTS + 10;
  const config = { segmentBytes: 1, tiering, retentionMs: 0 };
  const store = await new SimulatedDisk().openStore();
  const partition = await openPartition(store, { config, clock, place: placeOf(bucket.store) });
  for (let timestampMs = 0; timestampMs <= count; timestampMs++) {
    await partition.append(checked([timestampMs]));
    await drain(partition);
  }
  const pages = () => [...bucket.contents.keys()].filter((key) => key.endsWith(".page"));
  const { log } = partition;
  expect(pages()).toHaveLength(1);
  expect([...(await contentsOf(partition)).values.values()].map(Number)).toEqual([...Array(count + 1).keys()]);
  expect(await log.firstAtOrAfter(300)).toEqual({ offset: 300, timestampMs: 300 });

  const expireBelow = async (offset) => {
    await clock.advance(offset - clock.nowMs());
    for (const _ of [1, 2]) await log.applyRetention().then(() => drain(partition));
    return log.startOffset;
  };
  expect(await expireBelow(300)).toBe(300);
  expect((await contentsOf(partition)).values.size).toBe(count + 1 - 300);
  expect(await expireBelow(count - 1)).toBe(count - 1);
  expect(pages()).toEqual([]);
});

test("the manifest of 100,000 segments of 16 MiB stays under 100 KB", () => {
  const objectAt = (kind, first, count) => {
    const [baseOffset, endOffset] = [first * 16_000, (first + count) * 16_000];
    const times = { maxTimestampMs: 1_800_000_000_000, newestMs: 1_800_000_000_000 };
    return { kind, baseOffset, endOffset, sizeBytes: count * 2 ** 24, ...times, headBytes: 1500, tag: "0123abcd" };
  };
  let manifest = { startOffset: 0, generation: 0, locations: ["s3://lake"], maxBatchBytes: 0, objects: [] };
  for (let index = 0; index < 100_000; index++) {
    manifest.objects.push(objectAt("segment", index, 1));
    const page = nextPage(manifest.objects);
    if (page) manifest = withObjects(manifest, [objectAt("page", page[0].baseOffset / 16_000, page.length)]);
  }
  const note = encodeManifest(manifest);
  expect(note.length).toBeLessThan(100_000);
  expect(decodeManifest(note).objects.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0)).toBe(100_000 * 2 ** 24);
});
