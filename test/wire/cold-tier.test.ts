import { readdirSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { Latch } from "../../src/base/latch.ts";
import { KIB, MIB } from "../../src/base/units.ts";
import { MAX_COLD_READS } from "../../src/broker/fetch-reply.ts";
import { READ_WAIT_MS } from "../../src/log/tiering/cold-tier.ts";
import { LATE_WRITE_MS } from "../../src/log/tiering/topic-folders.ts";
import { objectOpener } from "../../src/objects/open.ts";
import { DeleteTopics } from "../../src/protocol/messages/delete-topics.ts";
import { Fetch } from "../../src/protocol/messages/fetch.ts";
import { OffsetForLeaderEpoch } from "../../src/protocol/messages/offset-for-leader-epoch.ts";
import { readBatchHeader } from "../../src/records/header.ts";
import { encodeMarker } from "../../src/records/marker.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { FaultyObjects } from "../support/faulty-objects.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { memoryObjects } from "../support/memory-objects.ts";
import { checked, recordsIn } from "../support/partitions.ts";
import { scratchFolder } from "../support/scratch.ts";
import { SimulatedDisk } from "../support/simulated-disk.ts";
import { until } from "../support/until.ts";
import { BY_NAME, batchOf, valuesIn } from "../support/wire.ts";

const TIERED = { "remote.storage.enable": true, "retention.ms": -1, "local.retention.bytes": 0 };
const [EARLIEST, MAX_TIMESTAMP, EARLIEST_LOCAL, LATEST_TIERED, EARLIEST_UNCOPIED] = [-2, -3, -4, -5, -6];

/** A broker with the topic `t`, and two buckets, `a` and `b`. */
async function coldRig(configs: object = TIERED, tableFeeds?) {
  const buckets = { a: memoryObjects(), b: memoryObjects() };
  const faulty = new FaultyObjects(buckets.a.store);
  const disk = new SimulatedDisk();
  const start = (location: string, nowMs: number) => {
    const open = async (name) => (name === "a" ? faulty.store : buckets.b.store);
    return embeddedBroker({ disk, tableFeeds, clock: new ManualClock(nowMs), coldTier: { location, open } });
  };
  const rig = {
    ...(await start("a", 1_000_000)),
    buckets,
    faulty,
    keys: () => [...buckets.a.contents.keys()].sort(),
    partition: () => rig.broker.topics.byName("t").partition(0),
    offset: async (query: number) => (await rig.client.offsetAt("t", query)).offset,
    logged: (pattern: RegExp) => rig.logger.lines.filter(({ message }) => pattern.test(message)).length,
    /** Lets time pass, and has retention and the cold tier catch up. */
    async settle(afterMs = 1000) {
      await rig.partition()?.use((log) => log.applyRetention());
      await rig.broker.offloader.settled();
      await rig.clock.advance(afterMs);
      await rig.broker.offloader.settled();
    },
    /** Each list of records becomes a segment. */
    async write(...segments: (string | number)[][]) {
      for (const records of segments) {
        expect((await rig.client.produce("t", batchOf(records))).error).toBe("NONE");
        await rig.partition().log.close();
      }
      await rig.settle();
    },
    async readAll(from = 0) {
      const values = [];
      for (let offset = from; offset < rig.partition().log?.endOffset || values.length === 0; ) {
        const { error, records } = await rig.client.fetch("t", offset);
        if (error !== "NONE") return error;
        const read = recordsIn(records).filter((record) => record.offset >= offset);
        values.push(...read.map(({ value }) => String(value)));
        offset = read.at(-1).offset + 1;
      }
      return values;
    },
    async crash({ location = "a", downMs = 0 } = {}) {
      disk.losePower();
      Object.assign(rig, await start(location, rig.clock.nowMs() + downMs));
    },
  };
  expect((await rig.client.create("t", 1, configs)).error).toBe("NONE");
  return rig;
}

describe("segments that have left the store", () => {
  test("are fetched, and found by time, offset and leader epoch, across a crash", async () => {
    const rig = await coldRig();
    await rig.write([10, 30], [20, 90]);
    await rig.crash();
    await rig.write([40, 50]);
    await rig.crash();
    await rig.client.produce("t", batchOf([60]));
    expect(rig.disk.files(/^logs.*log$/)).toHaveLength(1);
    expect(await rig.readAll()).toEqual(["10", "30", "20", "90", "40", "50", "60"]);
    const queries = [EARLIEST, EARLIEST_LOCAL, LATEST_TIERED, EARLIEST_UNCOPIED, MAX_TIMESTAMP, 0, 20, 31, 91];
    expect(await Promise.all(queries.map(rig.offset))).toEqual([0, 6, 5, 6, 3, 0, 1, 3, -1]);
    expect((await rig.client.offsetAt("t", LATEST_TIERED)).leaderEpoch).toBe(1);
    const topics = [{ topic: "t", partitions: [{ partition: 0, leaderEpoch: 0 }] }];
    expect((await rig.client.send(OffsetForLeaderEpoch, { topics })).topics[0].partitions[0].endOffset).toBe(4);
  });

  test("come with their aborted transactions, and none leaves while one is open in it", async () => {
    const rig = await coldRig();
    const end = async (producerId, outcome) => {
      const marker = {
        producerId,
        producerEpoch: 0,
        coordinatorEpoch: 0,
        serial: rig.partition().log.endOffset,
        outcome,
      };
      const bytes = encodeMarker(marker, 1000);
      await rig.partition().append({ bytes, header: readBatchHeader(bytes), marker });
    };
    const send = (producerId, baseSequence) => {
      const batch = checked(["x"], { producerId, producerEpoch: 0, baseSequence, isTransactional: true });
      return rig.partition().append({ ...batch, verifiedAtOffset: 100 });
    };
    // A consumer at the end puts what follows in the tail cache.
    await rig.client.fetch("t", 0);
    await send(1, 0);
    await send(2, 0);
    await rig.write(["a"]);
    await send(1, 1);
    await end(2, "commit");
    await rig.write(["b"]);
    expect(rig.keys()).toEqual([]);
    await end(1, "abort");
    await rig.write(["c"], ["d"]);
    await rig.client.produce("t", batchOf(["e"]));
    expect(await rig.offset(EARLIEST_LOCAL)).toBe(9);
    const aborted = async (offset) => (await rig.client.fetch("t", offset, { isolationLevel: 1 })).abortedTransactions;
    const first = [{ producerId: 1, firstOffset: 0 }];
    expect(await Promise.all([0, 3, 6, 7, 8].map(aborted))).toEqual([first, first, first, [], []]);
  });

  test("are read by range, and ahead of a consumer that goes on", async () => {
    const rig = await coldRig({ "retention.ms": -1 });
    for (let count = 0; count < 18; count++) {
      const batch = checked([String(count).padEnd(MIB, "x")]);
      await rig.partition().append(batch);
    }
    await rig.client.configure("t", TIERED);
    await rig.settle();
    expect(rig.keys()).toHaveLength(2);
    const read = async (offset) =>
      Number.parseInt(valuesIn((await rig.partition().log.read(offset, 1))[0].bytes)[0], 10);
    expect(await read(11)).toBe(11);
    expect(rig.faulty.count("get")).toBe(2);
    expect(await read(12)).toBe(12);
    await until(() => rig.faulty.count("get") === 9);
    rig.faulty.isDown = true;
    for (let offset = 13; offset < 18; offset++) expect(await read(offset)).toBe(offset);
  });

  test("come from only so many partitions in one fetch, and the store's records from all", async () => {
    const rig = await coldRig();
    const partitions = Array.from({ length: MAX_COLD_READS + 2 }, (_, partition) => ({
      partition,
      fetchOffset: partition > MAX_COLD_READS ? 1 : 0,
      partitionMaxBytes: MIB,
    }));
    await rig.client.create("wide", partitions.length, TIERED);
    for (const { partition: index } of partitions) {
      await rig.client.produce("wide", batchOf(["cold"]), { index });
      await rig.broker.topics.byName("wide").partition(index).log.close();
    }
    await rig.settle();
    await rig.client.produce("wide", batchOf(["hot"]), { index: MAX_COLD_READS + 1 });
    const request = { maxWaitMs: 0, minBytes: 1, maxBytes: MIB, topics: [{ topic: "wide", partitions }] };
    const { responses } = await rig.client.send(Fetch, request, BY_NAME);
    const values = responses[0].partitions.map(({ records }) => valuesIn(records).join());
    expect(values).toEqual([...Array(MAX_COLD_READS).fill("cold"), "", "hot"]);
  });

  test("go by DeleteRecords and by retention over both tiers, objects and all", async () => {
    const rig = await coldRig({ ...TIERED, "local.retention.bytes": 1 });
    const nowMs = rig.clock.nowMs();
    await rig.write([nowMs, 1], [2, 3], [4, 5], [nowMs, 7], [8, 9]);
    expect([await rig.offset(EARLIEST_LOCAL), rig.keys().length]).toEqual([8, 5]);
    expect((await rig.client.deleteBefore("t", 3)).lowWatermark).toBe(3);
    await rig.settle();
    expect([await rig.readAll(2), await rig.offset(0), await rig.offset(MAX_TIMESTAMP)]).toEqual([
      "OFFSET_OUT_OF_RANGE",
      3,
      6,
    ]);
    expect(rig.keys()).toHaveLength(4);
    await rig.client.configure("t", { "retention.ms": 100_000 });
    await rig.settle();
    expect([await rig.offset(EARLIEST), rig.keys().length]).toEqual([6, 2]);
    await rig.client.configure("t", { "retention.ms": -1, "retention.bytes": batchOf([8, 9]).length + 1 });
    await rig.settle();
    expect(await rig.offset(EARLIEST)).toBe(6);
    await rig.client.configure("t", { "retention.bytes": batchOf([8, 9]).length });
    await rig.settle();
    expect([await rig.readAll(8), rig.keys().length]).toEqual([["8", "9"], 1]);
  });

  test("go with their topic, even across an outage, a crash and a write that lands late", async () => {
    const rig = await coldRig();
    await rig.write(["a"]);
    rig.faulty.decide = ({ method }) => (method === "put" ? "delay" : "fail");
    await rig.write(["b"]);
    expect((await rig.client.send(DeleteTopics, { topicNames: ["t"] }, 5)).responses[0].errorCode).toBe(0);
    await rig.client.create("t");
    await rig.settle();
    expect(rig.keys()).toHaveLength(1);
    rig.faulty.decide = () => undefined;
    await rig.crash();
    await rig.settle();
    expect(rig.keys()).toEqual([]);
    await rig.faulty.landDelayed();
    expect(rig.keys()).toHaveLength(1);
    await rig.crash({ downMs: LATE_WRITE_MS });
    await rig.settle();
    expect(rig.keys()).toEqual([]);
    expect((await (await rig.disk.openStore()).table("cold-folders").list()).size).toBe(0);
  });
});

describe("the store's copy", () => {
  test("is copied at the roll, and a quiet partition is rolled once local retention has passed", async () => {
    const rig = await coldRig({ "remote.storage.enable": true, "local.retention.ms": 40_000, "segment.bytes": MIB });
    const batch = () => batchOf([rig.clock.nowMs(), "x".repeat(600 * KIB)]);
    await rig.client.produce("t", batch());
    await rig.client.produce("t", batch());
    await until(() => rig.keys().length === 1);
    await rig.settle(30_000);
    expect([await rig.offset(EARLIEST_LOCAL), rig.keys().length]).toEqual([0, 1]);
    await rig.clock.advance(30_000);
    await until(async () => (await rig.offset(EARLIEST_LOCAL)) === 4);
  });

  test("goes early when the store is short of room, the open segment too when it is full", async () => {
    const rig = await coldRig({ ...TIERED, "local.retention.bytes": -1 });
    await rig.write(["a"], ["b"], ["c"], ["d"]);
    await rig.client.produce("t", batchOf(["e"]));
    rig.disk.freeBytes = 500 * MIB;
    await rig.settle();
    expect(await rig.offset(EARLIEST_LOCAL)).toBe(2);
    await rig.settle(5000);
    expect(await rig.offset(EARLIEST_LOCAL)).toBe(4);
    rig.disk.freeBytes = MIB;
    await rig.settle();
    expect(await rig.offset(EARLIEST_LOCAL)).toBe(5);
    expect(await rig.readAll()).toEqual(["a", "b", "c", "d", "e"]);
  });

  test("waits for the topic's table, and counts as held", async () => {
    const feeds = { objection: async () => undefined, topicsChanged() {}, hurry() {}, landedOffset: () => 1 };
    const rig = await coldRig({ ...TIERED, "delta.table": "clicks" }, feeds);
    await rig.write(["a"], ["b"]);
    expect([await rig.offset(EARLIEST_LOCAL), rig.keys().length]).toEqual([1, 2]);
    expect(rig.broker.topics.byName("t").hold.heldBytes).toBe(batchOf(["b"]).length);
  });
});

describe("when object storage fails", () => {
  test("produces and local fetches go on, cold reads get a retriable error, and all is logged once", async () => {
    const rig = await coldRig();
    await rig.write(["a"]);
    rig.faulty.isDown = true;
    await rig.write(["b"], ["c"]);
    for (let count = 0; count < 5; count++) {
      await rig.settle(4000);
      expect(await rig.readAll()).toBe("KAFKA_STORAGE_ERROR");
    }
    expect((await rig.client.offsetAt("t", 0)).error).toBe("KAFKA_STORAGE_ERROR");
    expect([await rig.readAll(1), await rig.offset(EARLIEST), rig.broker.problems()]).toEqual([["b", "c"], 0, []]);
    expect([rig.logged(/cannot store/), rig.logged(/cannot read/)]).toEqual([1, 1]);
    rig.faulty.isDown = false;
    await rig.settle(8000);
    expect([await rig.readAll(), await rig.offset(EARLIEST_LOCAL)]).toEqual([["a", "b", "c"], 3]);
    expect(rig.logged(/can (store|read) segments again/)).toBe(2);
  });

  test("a fetch that has only the error to give waits out its time, so that clients do not spin", async () => {
    const rig = await coldRig();
    await rig.write(["a"]);
    rig.faulty.once("fail", "get");
    const fetching = rig.client.fetch("t", 0, { maxWaitMs: 1500, minBytes: 1 });
    await until(() => rig.logged(/cannot read/));
    await rig.clock.advance(0);
    await rig.clock.advance(1500);
    expect(valuesIn((await fetching).records)).toEqual(["a"]);
  });

  test("a read that hangs holds up a fetch of other partitions only briefly", async () => {
    const rig = await coldRig();
    await rig.write(["a"]);
    await rig.client.create("hot");
    await rig.client.produce("hot", batchOf(["h"]));
    const answer = new Latch();
    rig.faulty.decide = () => answer.wait().then(() => undefined);
    const topics = ["t", "hot"].map((topic) => ({ topic, partitions: [{ fetchOffset: 0, partitionMaxBytes: MIB }] }));
    const fetching = rig.client.send(Fetch, { topics }, BY_NAME);
    await until(() => rig.faulty.count("get") === 1);
    await rig.clock.advance(READ_WAIT_MS);
    const [cold, hot] = (await fetching).responses.map(({ partitions }) => partitions[0]);
    expect([cold.errorCode, valuesIn(hot.records)]).toEqual([56, ["h"]]);
    answer.set();
    await rig.settle();
    expect(await rig.readAll()).toEqual(["a"]);
  });

  test.for(["index", "block", "all"])("an object with a fault in %s is never served or skipped", async (part) => {
    const rig = await coldRig();
    await rig.write(["a"], ["b"]);
    const { contents } = rig.buckets.a;
    const [key] = rig.keys();
    const sound = Buffer.from(contents.get(key));
    if (part === "all") contents.delete(key);
    else contents.get(key)[part === "index" ? 20 : sound.length - 6] ^= 1;
    expect([await rig.readAll(), await rig.readAll(), await rig.readAll(1)]).toEqual([
      "KAFKA_STORAGE_ERROR",
      "KAFKA_STORAGE_ERROR",
      ["b"],
    ]);
    expect(rig.logged(new RegExp(`${key} (fails its checksum|is missing)`))).toBe(1);
    contents.set(key, sound);
    expect(await rig.readAll()).toEqual(["a", "b"]);
  });
});

test("after a change of location, old segments are read where they were or have been moved to", async () => {
  const rig = await coldRig();
  await rig.write(["a"], ["b"], ["c"]);
  await rig.crash({ location: "b" });
  await rig.write(["d"]);
  const [a, b] = [rig.buckets.a.contents, rig.buckets.b.contents];
  const moved = rig.keys()[1];
  b.set(moved, a.get(moved));
  a.delete(moved);
  expect(await rig.readAll()).toEqual(["a", "b", "c", "d"]);
  expect(rig.logged(/has moved from a to b/)).toBe(1);
  await rig.client.deleteBefore("t", 3);
  await rig.settle();
  expect([a.size, b.size]).toEqual([2, 1]);
});

test("a folder serves as the tier, and nothing of a deleted topic stays in it", async () => {
  const { path, remove } = scratchFolder();
  onTestFinished(remove);
  const { client, broker, clock } = await embeddedBroker({ coldTier: { location: path, open: objectOpener({}) } });
  await client.create("t", 1, TIERED);
  await client.produce("t", batchOf(["a"]));
  await broker.topics.byName("t").partition(0).log.applyRetention();
  await broker.offloader.settled();
  expect((await client.offsetAt("t", EARLIEST_LOCAL)).offset).toBe(1);
  expect(valuesIn((await client.fetch("t", 0)).records)).toEqual(["a"]);
  await client.send(DeleteTopics, { topicNames: ["t"] }, 5);
  await clock.advance(LATE_WRITE_MS);
  await broker.offloader.settled();
  await clock.advance(1000);
  await broker.offloader.settled();
  expect(readdirSync(path)).toEqual([]);
});

describe("configs", () => {
  test.for([
    [{ "cleanup.policy": "compact,delete" }, /compacted topic cannot/],
    [
      { "retention.ms": 5, "local.retention.ms": 6 },
      /local.retention.ms \(6\) must be from 0 up to retention.ms \(5\)/,
    ],
    [{ "retention.bytes": 5, "local.retention.bytes": -1 }, /local.retention.bytes \(-1\)/],
    [{ "remote.log.copy.disable": true }, /local.retention.bytes must equal retention.bytes/],
    [{ "remote.storage.enable": false }, /deletes the records that only the cold tier has/],
    [{ "remote.storage.enable": null }, /remote.log.copy.disable=true/],
  ] as const)("%j is refused", async ([configs, cause]) => {
    const { client } = await coldRig();
    const refusal = { error: "INVALID_CONFIG", errorMessage: expect.stringMatching(cause) };
    expect(await client.configure("t", configs)).toMatchObject(refusal);
  });

  test("copying stops and loses nothing; objects go only when that is asked for; the tier can be used again", async () => {
    const rig = await coldRig({ ...TIERED, "local.retention.bytes": 1 });
    await rig.write(["a"], ["b"]);
    await rig.client.configure("t", { "remote.log.copy.disable": true, "local.retention.bytes": null });
    await rig.write(["c"]);
    expect([await rig.readAll(), rig.keys().length]).toEqual([["a", "b", "c"], 2]);
    await rig.client.configure("t", { "remote.storage.enable": false, "remote.log.delete.on.disable": true });
    await rig.settle();
    expect([await rig.offset(EARLIEST), await rig.readAll(1), rig.keys()]).toEqual([1, ["b", "c"], []]);
    await rig.client.configure("t", { ...TIERED, "remote.log.copy.disable": null });
    await rig.settle();
    expect([await rig.offset(EARLIEST_LOCAL), await rig.readAll(1)]).toEqual([3, ["b", "c"]]);
  });

  test("a topic without the tier opens no object storage", async () => {
    const rig = await coldRig({});
    await rig.write(["a"]);
    await rig.client.send(DeleteTopics, { topicNames: ["t"] }, 5);
    await rig.clock.advance(2000);
    expect(rig.faulty.calls).toEqual([]);
  });
});
