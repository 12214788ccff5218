import { describe, expect, test } from "vitest";
import { Broker } from "../../src/broker/broker.ts";
import { loneCluster } from "../../src/cluster/lone.ts";
import { errorNameOf } from "../../src/protocol/error-codes.ts";
import { AlterConfigs } from "../../src/protocol/messages/alter-configs.ts";
import { CreatePartitions } from "../../src/protocol/messages/create-partitions.ts";
import { CreateTopics } from "../../src/protocol/messages/create-topics.ts";
import { DeleteTopics } from "../../src/protocol/messages/delete-topics.ts";
import { DescribeConfigs } from "../../src/protocol/messages/describe-configs.ts";
import { IncrementalAlterConfigs } from "../../src/protocol/messages/incremental-alter-configs.ts";
import { Metadata } from "../../src/protocol/messages/metadata.ts";
import { ADMIN_RIGHTS } from "../support/acls.ts";
import { embeddedBroker, SETTINGS } from "../support/embedded-broker.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { recordingLogger } from "../support/recording-logger.ts";
import { SimulatedDisk } from "../support/simulated-disk.ts";
import { until } from "../support/until.ts";
import { batchOf } from "../support/wire.ts";

const TOPIC = { resourceType: 2, resourceName: "t" };

async function overridesOf(client) {
  const { results } = await client.send(DescribeConfigs, { resources: [{ ...TOPIC, configurationKeys: null }] });
  return Object.fromEntries(
    results[0].configs.flatMap(({ name, value, configSource }) => (configSource === 1 ? [[name, value]] : [])),
  );
}

describe("Metadata", () => {
  test("lists all topics for null, and for an empty list none but in version 0", async () => {
    const { client } = await embeddedBroker();
    await client.create("t");
    const count = async (topics, version) => (await client.send(Metadata, { topics }, version)).topics.length;
    expect([await count(null, 1), await count([], 1), await count([], 12), await count([], 0)]).toEqual([1, 0, 0, 1]);
  });

  test.each([
    [true, true, "NONE"],
    [false, true, "UNKNOWN_TOPIC_OR_PARTITION"],
    [true, false, "UNKNOWN_TOPIC_OR_PARTITION"],
  ])(
    "with creation allowed by the client (%s) and the server (%s) gives %s",
    async (allowAutoTopicCreation, autoCreateTopics, error) => {
      const { client, broker } = await embeddedBroker({ settings: { autoCreateTopics } });
      const { topics } = await client.send(Metadata, { topics: [{ name: "t" }], allowAutoTopicCreation });
      expect(errorNameOf(topics[0].errorCode)).toBe(error);
      expect(broker.topics.all()).toHaveLength(error === "NONE" ? 1 : 0);
    },
  );
});

test("a topic keeps its id, partitions and configs across a restart, and its namesake starts afresh", async () => {
  const before = await embeddedBroker();
  const { topicId } = await before.client.create("t", 1, { "retention.ms": -1 });
  await before.client.send(CreatePartitions, { topics: [{ name: "t", count: 3, assignments: null }] });
  await before.client.produce("t", batchOf(["a"]), { index: 2 });
  before.disk.losePower();

  const { client, disk } = await embeddedBroker({ disk: before.disk });
  const [topic] = (await client.send(Metadata, { topics: [{ topicId, name: null }] })).topics;
  expect([topic.name, topic.partitions.length, await overridesOf(client)]).toEqual(["t", 3, { "retention.ms": "-1" }]);

  await client.send(DeleteTopics, { topics: [{ topicId }] });
  expect(disk.files()).toEqual([]);
  expect((await client.create("t", 3)).topicId).not.toBe(topicId);
  expect((await client.offsetAt("t", -1, { partitionIndex: 2 })).offset).toBe(0);
});

test.each([
  [{ name: "__proto__" }, "NONE"],
  [{ replicationFactor: 3 }, "NONE"],
  [{ name: "a.b" }, "TOPIC_ALREADY_EXISTS"],
  [{ name: "a_b" }, "INVALID_TOPIC_EXCEPTION"],
  [{ name: "../x" }, "INVALID_TOPIC_EXCEPTION"],
  [{ name: ".." }, "INVALID_TOPIC_EXCEPTION"],
  [{ name: "x".repeat(250) }, "INVALID_TOPIC_EXCEPTION"],
  [{ numPartitions: 0 }, "INVALID_PARTITIONS"],
  [{ numPartitions: 2 ** 31 - 1 }, "POLICY_VIOLATION"],
  [{ replicationFactor: 0 }, "INVALID_REPLICATION_FACTOR"],
  [{ assignments: [{ partitionIndex: 0, brokerIds: [7] }] }, "INVALID_REPLICA_ASSIGNMENT"],
])("creating %j gives %s", async (topic, error) => {
  const { client, broker } = await embeddedBroker();
  await client.create("a.b");
  const { topics } = await client.send(CreateTopics, {
    topics: [{ name: "t", numPartitions: -1, replicationFactor: -1, ...topic }],
  });
  expect(errorNameOf(topics[0].errorCode)).toBe(error);
  expect(broker.topics.all()).toHaveLength(error === "NONE" ? 2 : 1);
});

test.each([
  ["retention.sm", "1", /Unknown topic config name: retention.sm. The nearest is retention.ms/],
  ["retention.ms", "7d", /whole number/],
  ["retention.ms", "", /whole number/],
  ["retention.ms", "-2", /at least -1/],
  ["segment.bytes", "2147483648", /32 bits/],
  ["message.timestamp.type", "Now", /one of: CreateTime, LogAppendTime/],
  ["remote.storage.enable", "TRUE", /no cold tier/],
])("the config %s=%s is refused with its cause", async (name, value, cause) => {
  const { client } = await embeddedBroker();
  expect(await client.create("t", 1, { [name]: value })).toMatchObject({
    error: "INVALID_CONFIG",
    errorMessage: expect.stringMatching(cause),
  });
});

test("an incremental alter keeps other configs, a plain one replaces them, and neither applies in part", async () => {
  const { client } = await embeddedBroker();
  await client.create("t", 1, { "retention.ms": 5, "segment.ms": 6 });
  const alter = (api, configs, validateOnly = false) =>
    client.send(api, { resources: [{ ...TOPIC, configs }], validateOnly });
  await alter(IncrementalAlterConfigs, [
    { name: "retention.bytes", value: " +07 " },
    { name: "segment.ms", configOperation: 1 },
  ]);
  await alter(IncrementalAlterConfigs, [
    { name: "retention.ms", value: "9" },
    { name: "nonsense", value: "1" },
  ]);
  await alter(AlterConfigs, [], true);
  expect(await overridesOf(client)).toEqual({ "retention.ms": "5", "retention.bytes": "7" });
  await alter(AlterConfigs, [{ name: "max.message.bytes", value: "10" }]);
  expect(await overridesOf(client)).toEqual({ "max.message.bytes": "10" });
  expect((await client.produce("t", batchOf(["a"]))).error).toBe("MESSAGE_TOO_LARGE");
});

test("retention reaches a partition that no client has touched since the start", async () => {
  const before = await embeddedBroker();
  await before.client.create("t", 1, { "retention.ms": 1000 });
  await before.client.produce("t", batchOf(["a", "b"]));
  before.disk.losePower();
  const { clock, broker } = await embeddedBroker({ disk: before.disk });
  await clock.advance(SETTINGS.retentionCheckMs);
  await until(() => broker.topics.byName("t").partition(0).log?.startOffset === 2);
});

test("power loss at any step of creating, growing and deleting a topic leaves it whole or gone, with no stray log", async () => {
  const open = async (disk) =>
    Broker.open({
      store: await disk.openStore(),
      clock: new ManualClock(),
      logger: recordingLogger(),
      settings: SETTINGS,
      cluster: loneCluster(),
    });
  const seen = new Set();
  for (let operations = 0, isDone = false; !isDone; operations++) {
    const disk = new SimulatedDisk(operations);
    const { admin, topics } = await open(disk);
    disk.operationsLeft = operations;
    const run = async () => {
      await admin.create({ name: "t", partitionCount: 2, configs: [], by: ADMIN_RIGHTS });
      await admin.addPartitions("t", 3, false);
      await admin.delete(topics.byName("t"));
      isDone = true;
    };
    await Promise.race([run(), disk.powerLost.wait()]);
    disk.losePower();

    const after = await open(disk);
    const topic = after.topics.byName("t");
    seen.add(topic?.partitionCount);
    for (const index of topic?.indexes ?? []) expect(await topic.partition(index).use((log) => log.endOffset)).toBe(0);
    await (topic ? after.admin.delete(topic) : after.admin.tidy());
    expect(disk.files()).toEqual([]);
  }
  expect([...seen]).toEqual([undefined, 2, 3]);
});
