import { expect, onTestFinished, test } from "vitest";
import { FakeBroker } from "../../test/cli/fake-broker.ts";
import { hastyClock } from "../../test/support/hasty-clock.ts";
import { freePort } from "../../test/support/ports.ts";
import { ErrorCode } from "../protocol/error-codes.ts";
import { DeleteGroups } from "../protocol/messages/delete-groups.ts";
import { FindCoordinator } from "../protocol/messages/find-coordinator.ts";
import { InitProducerId } from "../protocol/messages/init-producer-id.ts";
import { ListGroups } from "../protocol/messages/list-groups.ts";
import { Metadata } from "../protocol/messages/metadata.ts";
import { Produce } from "../protocol/messages/produce.ts";
import { decodeBatches } from "../records/decode.ts";
import { Cluster } from "./cluster.ts";
import { deleteGroup, listGroups } from "./group-admin.ts";
import { Producer } from "./producer.ts";
import { Topic } from "./topic.ts";

/** Two brokers and a topic of two partitions, which `state.leaders` places. The first bootstrap address is down. */
async function twoBrokers() {
  const brokers = [await FakeBroker.start(), await FakeBroker.start()];
  const state = { topicId: "AAAAAAAAAAAAAAAAAAAAAQ", leaders: [0, 1], refusal: 0, attempts: 0, stored: [] as string[] };
  for (const [nodeId, broker] of brokers.entries()) {
    broker.on(Metadata, () => ({
      brokers: brokers.map(({ address }, id) => ({ ...address, nodeId: id })),
      topics: [
        {
          name: "t",
          topicId: state.topicId,
          partitions: state.leaders.map((leaderId, partitionIndex) => ({ leaderId, partitionIndex })),
        },
      ],
    }));
    broker.on(InitProducerId, () => ({ producerId: 7 }));
    broker.on(Produce, ({ topicData }) => {
      state.attempts++;
      const partitionResponses = topicData[0].partitionData.map(({ index, records }) => {
        const errorCode = state.leaders[index] === nodeId ? state.refusal : ErrorCode.NOT_LEADER_OR_FOLLOWER;
        const [{ header }] = decodeBatches(records);
        if (errorCode === 0) state.stored.push(`partition ${index} sequence ${header.baseSequence} on ${nodeId}`);
        return { index, errorCode };
      });
      return { responses: [{ partitionResponses }] };
    });
  }
  const cluster = new Cluster([{ host: "127.0.0.1", port: await freePort() }, brokers[0].address], {
    clock: hastyClock(0),
    retryForMs: 100,
  });
  onTestFinished(() => cluster.close());
  const openProducer = async (limits = {}) =>
    Producer.open(await Topic.open(cluster, "t"), { codec: "none", maxBatchBytes: 999, ...limits });
  return { brokers, state, cluster, openProducer };
}

// These keys go to partitions 0 and 1.
const ONE_EACH = ["a", "abc"].map((key) => ({ key: Buffer.from(key), value: null, timestampMs: 1 }));

test("batches go to their leaders, and follow one that moves without repeating the rest", async () => {
  const { state, openProducer } = await twoBrokers();
  const producer = await openProducer();
  await producer.send(ONE_EACH);
  state.leaders = [0, 0];
  await producer.send(ONE_EACH);
  expect(state.stored.sort()).toEqual([
    "partition 0 sequence 0 on 0",
    "partition 0 sequence 1 on 0",
    "partition 1 sequence 0 on 1",
    "partition 1 sequence 1 on 0",
  ]);
  expect(producer.acknowledgedRecords).toBe(4);
});

test.each([
  ["KAFKA_STORAGE_ERROR", true],
  ["POLICY_VIOLATION", true],
  ["INVALID_RECORD", false],
])("a lasting %s fails the send; tried again first: %s", async (name, isRetried) => {
  const { state, openProducer } = await twoBrokers();
  const producer = await openProducer();
  state.refusal = ErrorCode[name];
  await expect(producer.send(ONE_EACH.slice(1))).rejects.toThrow(name);
  expect([state.attempts > 1, producer.acknowledgedRecords, producer.recordsInDoubt]).toEqual([isRetried, 0, 1]);
});

test.each([
  [999, 1],
  [100, 2],
])("with requests of %i bytes at most, two batches for one leader go in %i", async (maxRequestBytes, requests) => {
  const { state, openProducer } = await twoBrokers();
  state.leaders = [0, 0];
  await (await openProducer({ maxRequestBytes })).send(ONE_EACH);
  expect([state.attempts, state.stored.length]).toEqual([requests, 2]);
});

test("a topic that is created again is not taken for the old one", async () => {
  const { state, cluster } = await twoBrokers();
  const topic = await Topic.open(cluster, "t");
  state.topicId = "AAAAAAAAAAAAAAAAAAAAAg";
  await expect(topic.refresh()).rejects.toThrow("deleted and created again");
});

test.each([3, 6])("a group's request follows its coordinator, with FindCoordinator v%i", async (maxVersion) => {
  const { brokers, cluster } = await twoBrokers();
  const coordinators = [...brokers];
  const deleted = [];
  brokers[0].on({ ...FindCoordinator, maxVersion }, () => {
    const { address } = coordinators.shift();
    return { ...address, coordinators: [address] };
  });
  brokers[0].on(DeleteGroups, () => ({ results: [{ errorCode: ErrorCode.NOT_COORDINATOR }] }));
  brokers[1].on(DeleteGroups, ({ groupsNames }) => {
    deleted.push(...groupsNames);
    return { results: [{}] };
  });
  await deleteGroup(cluster, "g");
  expect(deleted).toEqual(["g"]);
});

test("groups are listed from every broker", async () => {
  const { brokers, cluster } = await twoBrokers();
  for (const [id, broker] of brokers.entries()) broker.on(ListGroups, () => ({ groups: [{ groupId: `g${id}` }] }));
  expect((await listGroups(cluster)).map(({ group }) => group)).toEqual(["g0", "g1"]);
});
