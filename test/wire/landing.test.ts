import { describe, expect, test } from "vitest";
import { refuse } from "../../src/base/refusal.ts";
import { MIB } from "../../src/base/units.ts";
import { LAST_RECORDS_WAIT_MS } from "../../src/broker/table-holds.ts";
import { CreatePartitions } from "../../src/protocol/messages/create-partitions.ts";
import { DeleteTopics } from "../../src/protocol/messages/delete-topics.ts";
import { DescribeConfigs } from "../../src/protocol/messages/describe-configs.ts";
import { encodeBatch } from "../../src/records/encode.ts";
import { readBatchHeader } from "../../src/records/header.ts";
import { encodeMarker } from "../../src/records/marker.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { contentsOf } from "../support/partitions.ts";
import { batchOf } from "../support/wire.ts";

async function landingBroker() {
  const feeds = {
    landed: 0,
    changeCount: 0,
    hurryCount: 0,
    hurry: () => feeds.hurryCount++,
    objection: async (_name, { table }) =>
      table.endsWith("taken") ? refuse("INVALID_CONFIG", "A pipeline feeds it.") : undefined,
    topicsChanged: () => feeds.changeCount++,
    landedOffset: () => feeds.landed,
  };
  const rig = await embeddedBroker({ tableFeeds: feeds });
  const topic = () => rig.broker.topics.byName("t");
  return {
    ...rig,
    feeds,
    topic,
    offsets: async () => [...(await contentsOf(topic().partition(0))).values.keys()],
    /** Closes the open segment, then applies retention and compaction. */
    upkeep: async () => {
      await rig.clock.advance(1000);
      await topic().partition(0).log.applyRetention();
      await topic()
        .partition(0)
        .compact(() => false);
      await rig.clock.advance(1000);
    },
  };
}

const keyed = (key: string, value: string | null) =>
  encodeBatch([{ timestampMs: 1000, key: Buffer.from(key), value: value === null ? null : Buffer.from(value) }]);

describe("delta.* configs", () => {
  test("resolve to a landing, are described as typed, and show only where set", async () => {
    const { client, topic } = await landingBroker();
    const configs = { "delta.table": "Sales.Orders", "delta.merge.keys": "id, region", "delta.value.format": "RAW" };
    await client.create("t", 1, configs);
    expect(topic().config.landing).toEqual({
      table: "main.sales.orders",
      flushMs: 10_000,
      valueFormat: "raw",
      failOnMissingSchema: true,
      schema: undefined,
      mergeKeys: ["id", "region"],
      partitionBy: [],
      changeDataFeed: false,
      deletionVectors: false,
      holdMaxBytes: 1024 * MIB,
    });
    const resources = [{ resourceType: 2, resourceName: "t", configurationKeys: null }];
    const described = (await client.send(DescribeConfigs, { resources })).results[0].configs;
    expect(described.filter(({ name }) => name.startsWith("delta.")).map(({ value }) => value)).toEqual([
      "id,region",
      "Sales.Orders",
      "raw",
    ]);
    await client.configure("t", { "delta.table": "" });
    expect(topic().config.landing).toBeUndefined();
  });

  test.for([
    [{ "delta.table": "s3://lake/clicks" }, /not given by its path/],
    [{ "delta.table": "../clicks" }, /not given by its path/],
    [{ "delta.table": "a.b.c.d" }, /not the name of a table/],
    [{ "delta.table": "taken" }, /A pipeline feeds it/],
    [{ "delta.table": "MAIN.default.clicks" }, /Topic first already feeds the table main.default.clicks/],
    [{ "delta.tabel": "x" }, /The nearest is delta.table/],
    [{ "delta.value.format": "avro" }, /one of: json, raw/],
  ] as const)("%j is refused on create, alter and validation", async ([configs, cause]) => {
    const { client, topic } = await landingBroker();
    await client.create("first", 1, { "delta.table": "clicks" });
    await client.create("t");
    const refusal = { error: "INVALID_CONFIG", errorMessage: expect.stringMatching(cause) };
    expect(await client.create("u", 1, configs)).toMatchObject(refusal);
    expect(await client.configure("t", configs)).toMatchObject(refusal);
    expect(await client.configure("t", configs, true)).toMatchObject(refusal);
    expect(topic().overrides.size).toBe(0);
  });

  test("delta.table is refused by a broker that lands nothing", async () => {
    const { client } = await embeddedBroker();
    expect((await client.create("t", 1, { "delta.table": "clicks" })).errorMessage).toMatch(/lands no topics/);
  });

  test("the feeds hear of each change to a landed topic, and of nothing else", async () => {
    const { client, feeds, clock, broker } = await landingBroker();
    await client.create("t");
    await client.configure("t", { "delta.table": "clicks" });
    await client.send(CreatePartitions, { topics: [{ name: "t", count: 2, assignments: null }] });
    await client.configure("t", { "delta.table": "other" }, true);
    await clock.advance(3000);
    expect(feeds.changeCount).toBe(2);
    await broker.admin.tidy();
    await client.configure("t", { "delta.table": null });
    await client.configure("t", { "retention.ms": 5 });
    expect(feeds.changeCount).toBe(3);
    await client.configure("t", { "delta.table": "clicks" });
    await client.send(DeleteTopics, { topicNames: ["t"] }, 5);
    expect(feeds.changeCount).toBe(5);
  });
});

describe("what the table lacks", () => {
  const EXPIRING = { "delta.table": "clicks", "retention.ms": 1, "segment.ms": 1 };

  test("outlasts retention and DeleteRecords, until it lands or the table is detached", async () => {
    const { client, feeds, upkeep, offsets, logger } = await landingBroker();
    await client.create("t", 1, EXPIRING);
    for (let count = 0; count < 3; count++) {
      await client.produce("t", batchOf(["a", "b"]));
      await upkeep();
    }
    expect(await offsets()).toHaveLength(6);
    feeds.landed = 3;
    await upkeep();
    expect(await offsets()).toEqual([2, 3, 4, 5]);
    expect((await client.deleteBefore("t", 4)).error).toBe("POLICY_VIOLATION");
    expect((await client.deleteBefore("t", -1)).error).toBe("POLICY_VIOLATION");
    expect(logger.lines.at(-1).message).toMatch(/only the records below offset 3.*unset delta.table/);
    expect((await client.deleteBefore("t", 3)).lowWatermark).toBe(3);
    await client.configure("t", { "delta.table": null });
    await upkeep();
    expect(await offsets()).toEqual([]);
  });

  test("outlasts compaction, and so does a tombstone that was cleaned before the table came", async () => {
    const { client, feeds, upkeep, offsets, topic } = await landingBroker();
    const eager = { "segment.ms": 1, "min.cleanable.dirty.ratio": 0, "delete.retention.ms": 1 };
    await client.create("t", 1, { "cleanup.policy": "compact", ...eager });
    for (const batch of [keyed("a", "1"), keyed("a", null), keyed("b", "1")]) await client.produce("t", batch);
    await upkeep();
    await client.configure("t", { "delta.table": "clicks" });
    await client.produce("t", keyed("b", "2"));
    await upkeep();
    expect(await offsets()).toEqual([1, 2, 3]);
    expect(topic().hold.heldBytes).toBe(keyed("b", "2").length);
    feeds.landed = 3;
    await upkeep();
    expect(await offsets()).toEqual([2, 3]);
    feeds.landed = 4;
    await upkeep();
    expect(await offsets()).toEqual([3]);
  });

  test("past its limit stops that topic's producers alone, in order, until the table catches up", async () => {
    const { client, feeds, upkeep, topic, broker, logger, clock } = await landingBroker();
    await client.create("t", 1, { ...EXPIRING, "delta.hold.max.bytes": 200 });
    await client.create("other");
    const send = (baseSequence) =>
      client.produce("t", batchOf(["a"], { producerId: 1, producerEpoch: 0, baseSequence }));
    await client.produce("t", batchOf(["a".repeat(100)]));
    expect(feeds.hurryCount).toBe(0);
    await upkeep();
    expect(feeds.hurryCount).toBeGreaterThan(0);
    expect((await client.produce("t", batchOf(["a"]))).error).toBe("NONE");
    await upkeep();
    await upkeep();
    expect(await send(0)).toMatchObject({
      error: "KAFKA_STORAGE_ERROR",
      errorMessage: expect.stringMatching(/main.default.clicks.*raise delta.hold.max.bytes/),
    });
    expect((await client.produce("other", batchOf(["a"]))).error).toBe("NONE");
    const marker = { producerId: 2, producerEpoch: 0, coordinatorEpoch: 0, serial: 1, outcome: "abort" } as const;
    const bytes = encodeMarker(marker, 1000);
    expect(
      (
        await topic()
          .partition(0)
          .append({ bytes, header: readBatchHeader(bytes), marker })
      ).kind,
    ).toBe("appended");
    expect(broker.problems()).toEqual([]);
    expect(logger.lines.filter(({ level }) => level === "error")).toHaveLength(1);

    feeds.landed = 3;
    await clock.advance(1000);
    expect(topic().hold).toEqual({ heldBytes: 0, refusal: undefined });
    expect((await send(1)).error).toBe("NOT_LEADER_OR_FOLLOWER");
    expect((await send(0)).error).toBe("NONE");
  });

  test("holds up the topic's deletion, and no other change, until it lands or the wait is over", async () => {
    const { client, feeds, clock, broker, topic } = await landingBroker();
    await client.create("t", 2, { "delta.table": "clicks" });
    await client.produce("t", batchOf(["a", "b"]));
    const refused = broker.admin.delete(topic());
    expect((await client.create("other")).error).toBe("NONE");
    await clock.advance(LAST_RECORDS_WAIT_MS);
    expect(await refused).toMatchObject({
      error: "POLICY_VIOLATION",
      message: expect.stringMatching(/clicks lacks records/),
    });

    feeds.hurry = () => (feeds.landed = 2);
    const deleted = broker.admin.delete(topic());
    await clock.advance(250);
    expect([await deleted, topic()]).toEqual([{ kind: "done" }, undefined]);
  });

  test.each([
    [1, 1],
    [2, 0],
  ])("is warned of if it was written while the deletion waited: %i of 2 landed", async (landed, warningCount) => {
    const { client, feeds, clock, broker, topic, logger } = await landingBroker();
    await client.create("t", 1, { "delta.table": "clicks" });
    await client.produce("t", batchOf(["a"]));
    const deleted = broker.admin.delete(topic());
    await clock.advance(250);
    await client.produce("t", batchOf(["b"]));
    feeds.landed = landed;
    await clock.advance(250);
    expect(await deleted).toEqual({ kind: "done" });
    expect(logger.lines.filter(({ message }) => message.includes("its table may lack"))).toHaveLength(warningCount);
  });

  test("never takes the last of the store's room, whatever its limit", async () => {
    const { client, upkeep, disk } = await landingBroker();
    await client.create("t", 1, EXPIRING);
    await client.produce("t", batchOf(["a".repeat(5000)]));
    disk.freeBytes = 64 * MIB + 4000;
    await upkeep();
    expect((await client.produce("t", batchOf(["a"]))).errorMessage).toMatch(/more .* than the store has left/);
  });
});
