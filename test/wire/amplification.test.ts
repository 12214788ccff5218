// Small requests that would cost far more than their size.
import { expect, test } from "vitest";
import { ErrorCode } from "../../src/protocol/error-codes.ts";
import { CreateTopics } from "../../src/protocol/messages/create-topics.ts";
import { Metadata } from "../../src/protocol/messages/metadata.ts";
import { Produce } from "../../src/protocol/messages/produce.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { groupRig, OUTSIDER } from "../support/group-rig.ts";
import { BY_NAME, batchOf } from "../support/wire.ts";

const times = <T>(length: number, make: (at: number) => T) => Array.from({ length }, (_, at) => make(at));

test("many partitions under a name that no topic can have are past the limit on list items", async () => {
  const { client, logger } = await embeddedBroker();
  const topicData = [{ name: "x".repeat(32_000), partitionData: times(2100, (index) => ({ index })) }];
  await expect(client.send(Produce, { acks: 1, topicData }, BY_NAME)).rejects.toThrow();
  expect(logger.lines.at(-1).reason).toMatch(/partitionData takes the message past the limit/);
});

test("Metadata describes a topic once, whatever names come with its id", async () => {
  const { client } = await embeddedBroker();
  const { topicId } = await client.create("t");
  expect(
    (await client.send(Metadata, { topics: times(50, (at) => ({ topicId, name: `n${at}` })) })).topics,
  ).toHaveLength(1);
});

test("CreateTopics refuses over 10,000 topics, even only to validate", async () => {
  const { client } = await embeddedBroker();
  const wanted = times(10_001, (at) => ({ name: `t${at}`, numPartitions: 1, replicationFactor: 1 }));
  const { topics } = await client.send(CreateTopics, { topics: wanted, validateOnly: true });
  expect(new Set(topics.map(({ errorCode }) => errorCode))).toEqual(new Set([ErrorCode.POLICY_VIOLATION]));
});

test("an offset that a commit repeats is written once", async () => {
  const rig = groupRig();
  await rig.commit(OUTSIDER, 5, { partitions: times(100, () => 0) });
  expect(rig.store.commits.at(-1).changes).toHaveLength(1);
});

test("deleting a quiet topic syncs no other topic's files", async () => {
  const { client, broker, disk } = await embeddedBroker();
  await Promise.all([client.create("busy"), client.create("quiet", 3)]);
  await client.produce("busy", batchOf(["a"]));
  const before = disk.syncCount;
  await broker.admin.delete(broker.topics.byName("quiet"));
  expect([disk.syncCount - before, broker.topics.partitionCount]).toEqual([0, 1]);
});
