// Answers taken from Kafka 4.3.1, for cases that the differential suite meets only under some seeds.
import { expect, test } from "vitest";
import { ErrorCode, errorNameOf } from "../../src/protocol/error-codes.ts";
import { AddPartitionsToTxn } from "../../src/protocol/messages/add-partitions-to-txn.ts";
import { ConsumerGroupHeartbeat } from "../../src/protocol/messages/consumer-group-heartbeat.ts";
import { DeleteRecords } from "../../src/protocol/messages/delete-records.ts";
import { DeleteTopics } from "../../src/protocol/messages/delete-topics.ts";
import { DescribeConfigs } from "../../src/protocol/messages/describe-configs.ts";
import { InitProducerId } from "../../src/protocol/messages/init-producer-id.ts";
import { JoinGroup } from "../../src/protocol/messages/join-group.ts";
import { Produce } from "../../src/protocol/messages/produce.ts";
import { encodeBatch } from "../../src/records/encode.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { produceRequest } from "../support/wire.ts";

test("a refused batch names each record that broke a rule of the topic", async () => {
  const { client } = await embeddedBroker();
  await client.create("t", 1, { "cleanup.policy": "compact" });
  const records = [null, Buffer.from("k"), null].map((key) => ({ timestampMs: 1, key, value: null }));
  expect(await client.produce("t", encodeBatch(records))).toMatchObject({
    error: "INVALID_RECORD",
    logStartOffset: 0,
    recordErrors: [{ batchIndex: 0 }, { batchIndex: 2 }],
  });
});

test("a batch cannot overtake one that was refused for being outside its transaction", async () => {
  const { client } = await embeddedBroker();
  await client.create("t");
  const { producerId, producerEpoch } = await client.send(InitProducerId, {
    transactionalId: "x",
    transactionTimeoutMs: 1000,
  });
  const produce = async (baseSequence: number) => {
    const batch = encodeBatch([{ timestampMs: 1, value: null }], {
      producerId,
      producerEpoch,
      baseSequence,
      isTransactional: true,
    });
    const { responses } = await client.send(Produce, { transactionalId: "x", ...produceRequest("t", batch) }, 10);
    return errorNameOf(responses[0].partitionResponses[0].errorCode);
  };
  expect([await produce(1), await produce(0)]).toEqual(["INVALID_TXN_STATE", "INVALID_TXN_STATE"]);
  await client.send(AddPartitionsToTxn, {
    v3AndBelowTransactionalId: "x",
    v3AndBelowProducerId: producerId,
    v3AndBelowProducerEpoch: producerEpoch,
    v3AndBelowTopics: [{ name: "t", partitions: [0] }],
  });
  expect([await produce(1), await produce(0), await produce(1)]).toEqual([
    "OUT_OF_ORDER_SEQUENCE_NUMBER",
    "NONE",
    "NONE",
  ]);
});

test("a departure costs one epoch, even if it takes a topic out of the group", async () => {
  const { client } = await embeddedBroker();
  for (const name of ["a", "b"]) await client.create(name);
  const beat = (memberId: string, request) =>
    client.send(ConsumerGroupHeartbeat, { groupId: "g", memberId, ...request });
  const join = (name: string) =>
    beat(name, { subscribedTopicNames: [name], rebalanceTimeoutMs: 1000, topicPartitions: [] });
  await join("a");
  const { memberEpoch } = await join("b");
  await beat("a", { memberEpoch: -1 });
  expect((await beat("b", { memberEpoch })).memberEpoch).toBe(memberEpoch + 1);
});

test("a member of a group that does not exist is unknown, whatever its protocols", async () => {
  const { client } = await embeddedBroker();
  const { errorCode } = await client.send(JoinGroup, { groupId: "g", memberId: "m", sessionTimeoutMs: 10_000 });
  expect(errorCode).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
});

test("records can be deleted from a topic with no cleanup policy", async () => {
  const { client } = await embeddedBroker();
  await client.create("t", 1, { "cleanup.policy": "" });
  await client.produce("t", encodeBatch([{ timestampMs: 1, value: null }]));
  const { topics } = await client.send(DeleteRecords, { topics: [{ name: "t", partitions: [{ offset: 1 }] }] });
  expect(topics[0].partitions).toEqual([{ partitionIndex: 0, lowWatermark: 1, errorCode: ErrorCode.NONE }]);
});

test.each([
  ["1", "1.0"],
  [".5", "0.5"],
  ["0.0001", "1.0E-4"],
])("the ratio %s is echoed at creation, and then described as %s", async (given, described) => {
  const { client } = await embeddedBroker();
  const name = "min.cleanable.dirty.ratio";
  expect((await client.create("t", 1, { [name]: given })).configs).toContainEqual(
    expect.objectContaining({ name, value: given }),
  );
  const { results } = await client.send(DescribeConfigs, {
    resources: [{ resourceType: 2, resourceName: "t", configurationKeys: [name] }],
  });
  expect(results[0].configs[0].value).toBe(described);
});

test("a static member that returns to fewer partitions gets an epoch at once", async () => {
  const { client } = await embeddedBroker();
  const [, { topicId }] = [await client.create("a"), await client.create("b")];
  const beat = (request) =>
    client.send(ConsumerGroupHeartbeat, { groupId: "g", memberId: "m", instanceId: "i", ...request });
  const join = (names: string[]) =>
    beat({ subscribedTopicNames: names, rebalanceTimeoutMs: 1000, topicPartitions: [] });
  const { memberEpoch } = await join(["a", "b"]);
  await beat({ memberEpoch: -2 });
  expect(await join(["b"])).toMatchObject({
    memberEpoch: memberEpoch + 1,
    assignment: { topicPartitions: [{ topicId, partitions: [0] }] },
  });
});

test("a topic given both by name and by id is not deleted", async () => {
  const { client, broker } = await embeddedBroker();
  const { topicId } = await client.create("t");
  const { responses } = await client.send(DeleteTopics, { topics: [{ topicId }, { name: "t" }] });
  expect(responses).toMatchObject([{ name: "t", topicId, errorCode: ErrorCode.INVALID_REQUEST }]);
  expect(broker.topics.byName("t").id).toBe(topicId);
});
