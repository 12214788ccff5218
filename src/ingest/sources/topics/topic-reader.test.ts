import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { KAFKA_1_0, topicRig } from "../../../../test/support/topic-rig.ts";
import { optionsOf } from "../../../../test/support/workshop.ts";
import { Client } from "../../../../test/transactions/client.ts";
import { UserError } from "../../../base/user-error.ts";
import { connectionOf } from "./connection-options.ts";
import { fairShares } from "./fair-shares.ts";
import { startOf } from "./start.ts";
import { SubscribedTopics } from "./subscribed-topics.ts";
import { subscriptionOf } from "./subscription.ts";
import { TopicReader } from "./topic-reader.ts";

// The broker's clock is in 1970.
const ANY_TIME = { name: "message.timestamp.after.max.ms", value: String(2 ** 50) };

/** Topic t has a0, a1, a2 in partition 0 and b0 in partition 1. */
async function setUp() {
  const rig = await topicRig();
  await rig.client.create("t", 2, { [ANY_TIME.name]: ANY_TIME.value });
  await rig.write("t", 0, ["a0", "a1", "a2"]);
  await rig.write("t", 1, ["b0"]);
  const topicsOf = async (given: object) => {
    const options = optionsOf({ ...rig.bootstrap, ...given });
    return new SubscribedTopics(await connectionOf(options).open(rig.context), subscriptionOf(options));
  };
  const open = async (given: object = { subscribe: "t" }, { from, ...rest }: Record<string, unknown> = {}) => {
    const topics = await topicsOf(given);
    const position = from ?? (await topics.locate(startOf(optionsOf(given))));
    return TopicReader.open(topics, position, {
      once: true,
      isNewStart: from === undefined,
      failOnDataLoss: true,
      logger: rig.context.logger,
      ...rest,
    });
  };
  const warnings = () => rig.context.logger.lines.map(({ message }) => message);
  return { ...rig, topicsOf, open, warnings };
}

/** The values up to the reader's end or limit, or until there are `count`, sorted. */
async function valuesOf(reader: TopicReader, count = Infinity) {
  const values = [];
  while (!reader.hasEnded && !reader.isAtLimit && values.length < count) {
    for (const { records } of await reader.read()) values.push(...records.map(({ value }) => String(value)));
  }
  return values.sort((a, b) => a.localeCompare(b));
}

async function positionAtEnd(reader: TopicReader) {
  await valuesOf(reader);
  return JSON.parse(JSON.stringify(reader.position));
}

test("a batch of very many records comes in runs, and the next reader goes on between two", async () => {
  const rig = await setUp();
  await rig.write("t", 1, Array(45_000).fill(""));
  const countsOf = async (reader: TopicReader, maxRuns = Infinity) => {
    const counts = [];
    while (!reader.hasEnded) {
      for (const { partition, records } of await reader.read()) {
        if (partition === 1 && counts.push(records.length) === maxRuns) return counts;
      }
    }
    return counts;
  };
  const reader = await rig.open();
  expect(await countsOf(reader, 2)).toEqual([1, 20_000]);
  expect(await countsOf(await rig.open(undefined, { from: reader.position }))).toEqual([20_000, 5000]);
});

test("once ends at the ends seen at the start, and the next reader goes on from there", async () => {
  const rig = await setUp();
  const reader = await rig.open();
  await rig.write("t", 1, ["b1"]);
  expect(reader.recordsBehind).toBe(4);
  expect(await valuesOf(reader)).toEqual(["a0", "a1", "a2", "b0"]);
  expect(reader.position).toEqual([
    { topic: "t", id: (await rig.topic("t")).id, offsets: { 0: 3, 1: 1 }, epochs: { 0: 0, 1: 0 } },
  ]);
  expect(await valuesOf(await rig.open(undefined, { from: reader.position }))).toEqual(["b1"]);
});

test("a backlog of many fetches comes whole and in order, however the caller breaks off and connections drop", async () => {
  const rig = await setUp();
  await rig.client.create("big", 3);
  for (let batch = 0; batch < 30; batch++) await rig.write("big", batch % 3, Array(4).fill("x".repeat(100_000)));
  const reader = await rig.open({ subscribe: "big" });
  const offsets = [[], [], []];
  for (let round = 0; !reader.hasEnded; round++) {
    if (round % 8 === 0) rig.proxy.cutAll();
    for (const { partition, records } of await reader.read()) {
      offsets[partition].push(...records.map(({ offset }) => offset));
      expect(reader.position[0].offsets[partition]).toBe(offsets[partition].length);
      break;
    }
  }
  expect(offsets).toEqual(Array(3).fill([...Array(40).keys()]));
});

test("only committed records are read, and the position moves past markers", async () => {
  const rig = await setUp();
  const client = await Client.open(rig.port, [ANY_TIME]);
  let producer = await client.init();
  for (const outcome of ["commit", "abort"] as const) {
    await client.produce(producer, outcome);
    producer = await client.end(producer, outcome);
  }
  await client.produce(producer, "open");
  client.connection.close();
  const reader = await rig.open({ subscribe: client.topic });
  expect(await valuesOf(reader)).toEqual(["commit"]);
  expect(reader.position[0].offsets).toEqual({ 0: 4, 1: 0 });
});

test("new partitions and newly matching topics are read from their start", async () => {
  const rig = await setUp();
  const reader = await rig.open({ subscribePattern: "t\\d?", startingOffsets: "latest" }, { once: false });
  await rig.grow("t", 3);
  for (const name of ["t2", "t22"]) await rig.client.create(name);
  for (const [name, partition] of [
    ["t22", 0],
    ["t", 2],
    ["t2", 0],
  ] as const)
    await rig.write(name, partition, [`in ${name}`]);
  expect(await valuesOf(reader, 2)).toEqual(["in t", "in t2"]);
  expect(reader.position.map(({ topic }) => topic)).toEqual(["t", "t2"]);
});

test("a broker of Kafka 1.0, which has no topic ids, is read by name", async () => {
  const rig = await setUp();
  const sent = rig.capVersions(KAFKA_1_0);
  const reader = await rig.open();
  expect(await valuesOf(reader)).toHaveLength(4);
  expect([reader.position[0].id, sent.has("1 v6")]).toEqual([undefined, true]);
});

test("so is one that serves the newest Fetch but gives no ids", async () => {
  const rig = await setUp();
  const sent = rig.capVersions({ 3: 9 });
  expect(await valuesOf(await rig.open())).toHaveLength(4);
  expect(sent).toContain("1 v12");
});

test("maxOffsets is exact, and shared between partitions", async () => {
  const rig = await setUp();
  await rig.write("t", 1, ["b1", "b2"]);
  const reader = await rig.open(undefined, { maxOffsets: 4, once: false });
  expect(await valuesOf(reader)).toEqual(["a0", "a1", "b0", "b1"]);
  reader.renewLimit();
  expect(await valuesOf(reader, 2)).toEqual(["a2", "b2"]);
  await rig.write("t", 0, ["a3", "a4", "a5"]);
  expect(await valuesOf(reader)).toEqual(["a3", "a4"]);
});

test("shares add up to the budget, fit their backlogs, and leave none out while the budget lasts", () => {
  fc.assert(
    fc.property(fc.array(fc.oneof(fc.nat(3), fc.nat(2 ** 30))), fc.oneof(fc.nat(20), fc.nat()), (backlogs, budget) => {
      const shares = fairShares(backlogs, budget);
      const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
      expect(sum(shares)).toBe(Math.min(budget, sum(backlogs)));
      expect(shares.every((share, index) => share <= backlogs[index])).toBe(true);
      expect(shares.filter(Boolean).length).toBe(Math.min(budget, backlogs.filter(Boolean).length));
    }),
  );
  expect(fairShares([901, 101], 102)).toEqual([91, 11]);
});

describe("the start", () => {
  const T = Date.UTC(2026, 0, 1);
  const located = async (given: object) => {
    const rig = await setUp();
    await rig.write("t", 0, [T, T + 10]);
    await rig.trim("t", 0, 1);
    const options = "assign" in given ? given : { subscribe: "t", ...given };
    return (await (await rig.topicsOf(options)).locate(startOf(optionsOf(options))))[0].offsets;
  };

  test.each([
    [{}, { 0: 1, 1: 0 }],
    [{ startingOffsets: "LATEST" }, { 0: 5, 1: 1 }],
    [{ startingOffsets: '{"t":{"0":-2,"1":-1}}' }, { 0: 1, 1: 1 }],
    [{ assign: { t: [0] }, startingOffsets: { t: { 0: 2 } } }, { 0: 2 }],
    [
      { startingTimestamp: "2026-01-01T00:00:00.005Z", startingOffsetsByTimestampStrategy: "latest" },
      { 0: 4, 1: 1 },
    ],
    [
      { startingOffsetsByTimestamp: `{"t":{"0":${T},"1":0}}`, startingOffsets: "latest" },
      { 0: 3, 1: 0 },
    ],
  ])("%j is at %j", async (given, offsets) => expect(await located(given)).toEqual(offsets));

  test.each([
    [{ startingTimestamp: T }, "test.yaml:3: Partition 1 of t has no record from 2026-01-01T00:00:00.000Z on."],
    [{ startingOffsets: { t: { 0: 1 } } }, "startingOffsets lacks partition 1 of t."],
    [{ startingOffsets: { u: { 0: 1 } } }, "startingOffsets has partition 0 of u, which is not read."],
    [{ subscribe: "t, u" }, "test.yaml:3: There is no topic u."],
    [{ assign: '{"t":[2]}' }, "There is no partition 2 of topic t."],
  ])("%j is refused", (given, problem) => expect(located(given)).rejects.toThrow(problem));
});

test("the deletion of a topic that waited for its table is no loss", async () => {
  const rig = await setUp();
  const from = await positionAtEnd(await rig.open());
  await rig.drop("t");
  const reader = await rig.open(undefined, { from, failOnDataLoss: false, deletionWaits: true });
  expect([await valuesOf(reader), rig.warnings()]).toEqual([[], []]);
});

test("a backlog of large replies, whose buffers are reused, is read as it was written", async () => {
  const rig = await setUp();
  const reader = await rig.open(undefined, { once: false });
  await valuesOf(reader, 4);
  const values = Array.from({ length: 12 }, (_, index) => String.fromCharCode(97 + index).repeat(900_000));
  for (const value of values) await rig.write("t", 0, [value]);
  const read = await valuesOf(reader, values.length);
  expect(read.map((value, index) => value === values[index])).toEqual(values.map(() => true));
});

describe.each([
  {
    loss: "Offsets 3 to 4 of partition 0 of t were removed before they were read.",
    cause: async (rig) => {
      await rig.write("t", 0, ["a3", "a4", "a5"]);
      await rig.trim("t", 0, 5);
    },
    left: ["a5"],
  },
  {
    loss: "Topic t was deleted and created again",
    cause: async (rig) => {
      await rig.drop("t");
      await rig.client.create("t");
      await rig.write("t", 0, ["n0", "n1", "n2", "n3"]);
    },
    left: ["n0", "n1", "n2", "n3"],
  },
  { loss: "Topic t is gone", cause: (rig) => rig.drop("t"), left: [] },
])("$loss", ({ loss, cause, left }) => {
  test("stops the next run, or is a warning", async () => {
    const rig = await setUp();
    const from = await positionAtEnd(await rig.open());
    await cause(rig);
    const refusal = { message: expect.stringContaining(loss), fix: expect.stringContaining("--full-refresh") };
    await expect(rig.open(undefined, { from })).rejects.toMatchObject(refusal);
    expect(await valuesOf(await rig.open(undefined, { from, failOnDataLoss: false }))).toEqual(left);
    expect(rig.warnings()).toEqual([expect.stringContaining(loss)]);
  });

  test("stops a run under way", async () => {
    const rig = await setUp();
    const reader = await rig.open({ subscribe: "t", startingOffsets: "latest" }, { once: false });
    await cause(rig);
    await expect(valuesOf(reader, 1)).rejects.toThrow(loss);
  });
});

test.each([
  [4, []],
  [0, [expect.stringContaining("Topic t is gone")]],
])(
  "where deletion waits for the table, it is a loss only with records unread: %i of 4 read",
  async (count, warnings) => {
    const rig = await setUp();
    const reader = await rig.open(undefined, { once: false, failOnDataLoss: false, deletionWaits: true });
    await valuesOf(reader, count);
    await rig.drop("t");
    await reader.read();
    expect([reader.recordsBehind, rig.warnings()]).toEqual([0, warnings]);
  },
);

test("an offset past the end is a loss too", async () => {
  const rig = await setUp();
  const given = { subscribe: "t", startingOffsets: { t: { 0: 9, 1: 0 } } };
  await expect(rig.open(given)).rejects.toThrow("Offset 9 is past the end of partition 0 of t, 3");
  expect((await positionAtEnd(await rig.open(given, { failOnDataLoss: false })))[0].offsets).toEqual({ 0: 3, 1: 1 });
});

test("a broker that stays away is a failure that may pass, and the signal ends a wait", async () => {
  const rig = await setUp();
  const [first, second] = [await rig.open(), await rig.open()];
  rig.proxy.onRequest = () => "cut";
  const failure = await first.read().catch((error) => error);
  expect([failure.name, failure instanceof UserError]).toEqual(["ConnectionError", false]);
  rig.proxy.onRequest = () => "drop";
  const waiting = second.read();
  rig.stopping.abort(new Error("stopping"));
  await expect(waiting).rejects.toThrow("stopping");
});

test("retention is told for each topic", async () => {
  const rig = await setUp();
  await rig.client.create("short", 1, { "retention.ms": 60_000 });
  await rig.client.create("kept", 1, { "cleanup.policy": "compact" });
  expect(await (await rig.topicsOf({ subscribe: "short,kept" })).retention()).toEqual([
    { topic: "kept", retentionMs: Infinity, retentionBytes: Infinity },
    { topic: "short", retentionMs: 60_000, retentionBytes: Infinity },
  ]);
});
