import { describe, expect, test } from "vitest";
import { DeleteTopics } from "../../src/protocol/messages/delete-topics.ts";
import { Fetch } from "../../src/protocol/messages/fetch.ts";
import { Metadata } from "../../src/protocol/messages/metadata.ts";
import { OffsetForLeaderEpoch } from "../../src/protocol/messages/offset-for-leader-epoch.ts";
import { readBatchHeader } from "../../src/records/header.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { until } from "../support/until.ts";
import { BY_NAME, batchOf, valuesIn, wireTo } from "../support/wire.ts";

async function withTopic(partitions = 1) {
  const server = await embeddedBroker();
  await server.client.create("t", partitions);
  return server;
}

test("a new partition starts and ends at 0, and its empty reply has watermarks and records of no length", async () => {
  const { client } = await withTopic();
  expect([(await client.offsetAt("t", -2)).offset, (await client.offsetAt("t", -1)).offset]).toEqual([0, 0]);
  const watermarks = { highWatermark: 0, lastStableOffset: 0, logStartOffset: 0 };
  expect(await client.fetch("t", 0)).toMatchObject({ error: "NONE", ...watermarks, records: Buffer.alloc(0) });
  expect(await client.fetch("none", 0)).toMatchObject({
    error: "UNKNOWN_TOPIC_OR_PARTITION",
    records: Buffer.alloc(0),
  });
});

test("offsets are dense, and a fetch inside a batch gives that whole batch", async () => {
  const { client } = await withTopic();
  for (const values of [["a"], ["b", "c", "d"], ["e"]]) await client.produce("t", batchOf(values));
  expect((await client.offsetAt("t", -1)).offset).toBe(5);
  expect(valuesIn((await client.fetch("t", 3)).records)).toEqual(["b", "c", "d", "e"]);
});

test("a fetch outside the log is OFFSET_OUT_OF_RANGE, never a skip, and an emptied log keeps its end", async () => {
  const { client } = await withTopic();
  await client.produce("t", batchOf(["a", "b", "c"]));
  await client.deleteBefore("t", 1);
  const errors = await Promise.all([-1, 0, 1, 3, 4].map(async (offset) => (await client.fetch("t", offset)).errorCode));
  expect(errors).toEqual([1, 1, 0, 0, 1]);
  await client.deleteBefore("t", -1);
  expect([(await client.offsetAt("t", -2)).offset, (await client.offsetAt("t", -1)).offset]).toEqual([3, 3]);
});

test.each([
  [{ maxBytes: 1 }, 1 << 20, [[], ["b1"], []]],
  [{}, 1, [[], ["b1"], []]],
  [{}, 0, [[], ["b1"], []]],
  [{}, 100, [[], ["b1"], ["c1"]]],
  [{ maxBytes: 220 }, 1 << 20, [[], ["b1", "b2"], ["c1"]]],
])(
  "with %j and %d bytes a partition, only the first batch may break the limits",
  async (limits, partitionMaxBytes, expected) => {
    const { client } = await withTopic(3);
    for (const value of ["b1", "b2", "c1", "c2"])
      await client.produce("t", batchOf([value]), { index: value < "c" ? 1 : 2 });
    const partitions = [0, 1, 2].map((partition) => ({ partition, partitionMaxBytes }));
    const { responses } = await client.send(Fetch, { ...limits, topics: [{ topic: "t", partitions }] }, BY_NAME);
    expect(responses[0].partitions.map(({ records }) => valuesIn(records))).toEqual(expected);
  },
);

test.each([1, 140, 300])("of 300 small backlogs, a reply with room for %i has the first so many", async (count) => {
  const { client } = await withTopic(300);
  const values = Array.from({ length: 300 }, (_, index) => String(1000 + index));
  await Promise.all(values.map((value, index) => client.produce("t", batchOf([value]), { index })));
  const partitions = values.map((_, partition) => ({ partition, partitionMaxBytes: 1 << 20 }));
  const request = { maxBytes: count * batchOf(["1000"]).length + 10, topics: [{ topic: "t", partitions }] };
  const { responses } = await client.send(Fetch, request, BY_NAME);
  const expected = values.map((value, index) => (index < count ? [value] : []));
  expect(responses[0].partitions.map(({ records }) => valuesIn(records))).toEqual(expected);
});

describe("a parked fetch", () => {
  async function parked(request = {}) {
    const server = await withTopic();
    const consumer = await wireTo(server.port);
    const fetching = consumer.fetch("t", 0, { minBytes: 1, maxWaitMs: 500, ...request });
    await until(() => server.watchers("t") === 1);
    return { ...server, consumer, fetching };
  }

  test("is woken by the append", async () => {
    const { client, fetching, watchers } = await parked();
    await client.produce("t", batchOf(["a"]));
    expect(valuesIn((await fetching).records)).toEqual(["a"]);
    expect(watchers("t")).toBe(0);
  });

  test("waits for minBytes", async () => {
    const { client, fetching } = await parked({ minBytes: 150 });
    for (const value of ["a", "b", "c"]) await client.produce("t", batchOf([value]));
    expect(valuesIn((await fetching).records)).toEqual(["a", "b", "c"]);
  });

  test("gives what there is when its time is up", async () => {
    const { client, fetching, clock, watchers } = await parked({ minBytes: 1000 });
    await client.produce("t", batchOf(["a"]));
    await clock.advance(499);
    expect(watchers("t")).toBe(1);
    await clock.advance(1);
    expect(valuesIn((await fetching).records)).toEqual(["a"]);
  });

  test("answers at once when an offset lookup arrives behind it", async () => {
    const { consumer, fetching } = await parked();
    expect((await consumer.offsetAt("t", -1)).offset).toBe(0);
    expect((await fetching).error).toBe("NONE");
  });

  test("goes on waiting when another fetch arrives behind it", async () => {
    const { client, consumer, fetching } = await parked();
    const second = consumer.fetch("t", 0);
    await client.produce("t", batchOf(["a"]));
    expect(valuesIn((await fetching).records)).toEqual(["a"]);
    await second;
  });

  test("ends when its topic is deleted", async () => {
    const { client, fetching } = await parked();
    await client.send(DeleteTopics, { topics: [{ name: "t" }] });
    expect((await fetching).error).toBe("NOT_LEADER_OR_FOLLOWER");
  });

  test("is let go when its client hangs up", async () => {
    const { consumer, fetching, watchers } = await parked();
    consumer.connection.close();
    await expect(fetching).rejects.toThrow();
    await until(() => watchers("t") === 0);
  });
});

test("a lookup by time finds the exact record at or above the log start, or -1 and -1", async () => {
  const { client } = await withTopic();
  expect(await client.offsetAt("t", 0)).toMatchObject({ error: "NONE", offset: -1, timestamp: -1 });
  await client.produce("t", batchOf([50, 10, 40, 20], { codec: "lz4" }));
  await client.deleteBefore("t", 1);
  expect(await client.offsetAt("t", 15)).toMatchObject({ offset: 2, timestamp: 40 });
  expect(await client.offsetAt("t", -3)).toMatchObject({ offset: 2, timestamp: 40 });
  expect(await client.offsetAt("t", 41)).toMatchObject({ error: "NONE", offset: -1, timestamp: -1 });
});

test("Metadata, batches, lookups and epoch ends agree on the leader epoch across a restart", async () => {
  const before = await withTopic();
  await before.client.produce("t", batchOf(["a", "b"]));
  before.disk.losePower();
  const { client } = await embeddedBroker({ disk: before.disk });
  expect((await client.send(Metadata, { topics: [{ name: "t" }] })).topics[0].partitions[0].leaderEpoch).toBe(1);
  await client.produce("t", batchOf(["c"]));

  const stamped = async (offset) => readBatchHeader((await client.fetch("t", offset)).records).leaderEpoch;
  expect([await stamped(0), await stamped(2)]).toEqual([0, 1]);
  expect([(await client.offsetAt("t", -2)).leaderEpoch, (await client.offsetAt("t", -1)).leaderEpoch]).toEqual([0, 1]);
  const partitions = [0, 1].map((leaderEpoch) => ({ leaderEpoch }));
  const { topics } = await client.send(OffsetForLeaderEpoch, { topics: [{ topic: "t", partitions }] });
  expect(topics[0].partitions.map(({ endOffset }) => endOffset)).toEqual([2, 3]);
  const under = async (currentLeaderEpoch) => (await client.fetch("t", 0, {}, { currentLeaderEpoch })).error;
  expect([await under(0), await under(1), await under(2)]).toEqual([
    "FENCED_LEADER_EPOCH",
    "NONE",
    "UNKNOWN_LEADER_EPOCH",
  ]);
});
