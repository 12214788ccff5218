// Three brokers behind real HAProxy. Raw requests go to each broker's own port, so that every one takes its turn in front.
import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { logNameOf } from "../../../src/broker/topic.ts";
import { placeOn } from "../../../src/cluster/placement.ts";
import { ErrorCode } from "../../../src/protocol/error-codes.ts";
import { DeleteGroups } from "../../../src/protocol/messages/delete-groups.ts";
import { DeleteRecords } from "../../../src/protocol/messages/delete-records.ts";
import { DescribeGroups } from "../../../src/protocol/messages/describe-groups.ts";
import { DescribeLogDirs } from "../../../src/protocol/messages/describe-log-dirs.ts";
import { Fetch } from "../../../src/protocol/messages/fetch.ts";
import { ListGroups } from "../../../src/protocol/messages/list-groups.ts";
import { ListOffsets } from "../../../src/protocol/messages/list-offsets.ts";
import { Metadata } from "../../../src/protocol/messages/metadata.ts";
import { OffsetCommit } from "../../../src/protocol/messages/offset-commit.ts";
import { OffsetFetch } from "../../../src/protocol/messages/offset-fetch.ts";
import { OffsetForLeaderEpoch } from "../../../src/protocol/messages/offset-for-leader-epoch.ts";
import { Produce } from "../../../src/protocol/messages/produce.ts";
import { BY_NAME, batchOf, KEPT, valuesIn, wireTo } from "../../support/wire.ts";
import { transactionScenarios } from "../../transactions/scenarios.ts";
import { CLIENTS } from "../clients/clients.ts";
import { Group } from "../clients/group.ts";
import { produceConsumeRebalanceCommit } from "../clients/scenario.ts";
import { PARTITIONS, STEP, Topic } from "../clients/topic.ts";
import { committed } from "../ecosystem/records.ts";
import { Transactor } from "../ecosystem/transactor.ts";
import { FULL } from "../tools/tier.ts";
import { type ThreeBrokers, threeBrokers } from "./three-brokers.ts";

/** Enough that no broker holds them all. */
const MANY = [...Array(24).keys()];
const LONG_WAIT = { minBytes: 1, maxWaitMs: 600_000 };

let brokers: ThreeBrokers;
beforeAll(async () => {
  brokers = await threeBrokers("HAProxy", { KORVET_SERVER_MEMORY_BUDGET_BYTES: String(16 << 20) });
});
afterAll(() => brokers?.remove());

const clientOf = (at: number) => wireTo(brokers.cluster.servers[at].port);
const fetchAll = (topic: string, offsetOf: (index: number) => number, order = MANY, partitionMaxBytes = 1 << 20) => ({
  topics: [
    {
      topic,
      partitions: order.map((partition) => ({
        partition,
        fetchOffset: offsetOf(partition),
        partitionMaxBytes,
      })),
    },
  ],
});
const valuesOf = ({ responses }) => responses[0].partitions.flatMap(({ records }) => valuesIn(records));

describe.each([0, 1, 2])("broker %i", (at) => {
  async function filledTopic() {
    const [client, name] = [await clientOf(at), randomUUID()];
    await client.create(name, MANY.length, KEPT);
    const partitionData = MANY.map((index) => ({ index, records: batchOf([`first of ${index}`]) }));
    const { responses } = await client.send(Produce, { acks: -1, topicData: [{ name, partitionData }] }, BY_NAME);
    expect(responses.map((topic) => topic.partitionResponses.map(({ errorCode }) => errorCode))).toEqual([
      MANY.map(() => 0),
    ]);
    return { client, name };
  }

  test("is broker 1, and answers for every partition", async () => {
    const { client, name } = await filledTopic();
    const { brokers: listed, controllerId, topics } = await client.send(Metadata, { topics: [{ name }] });
    expect([listed, controllerId]).toEqual([[{ nodeId: 1, host: "127.0.0.1", port: brokers.port, rack: null }], 1]);
    expect(topics[0].partitions.map(({ leaderId }) => leaderId)).toEqual(MANY.map(() => 1));

    const partitions = topics[0].partitions.map(({ partitionIndex: partition, leaderEpoch }) => {
      return { partition, leaderEpoch, currentLeaderEpoch: leaderEpoch };
    });
    const ends = await client.send(OffsetForLeaderEpoch, { topics: [{ topic: name, partitions }] });
    expect(ends.topics[0].partitions.map(({ endOffset }) => endOffset)).toEqual(MANY.map(() => 1));
    expect(
      valuesOf(
        await client.send(
          Fetch,
          fetchAll(name, () => 0),
          BY_NAME,
        ),
      ),
    ).toEqual(MANY.map((index) => `first of ${index}`));

    const { results } = await client.send(DescribeLogDirs, { topics: [{ topic: name, partitions: MANY }] });
    expect(results.map((dir) => dir.topics.map((topic) => topic.partitions.length))).toEqual([[MANY.length]]);
    const all = [...MANY, 99].map((partitionIndex) => ({ partitionIndex, offset: 1 }));
    const deleted = await client.send(DeleteRecords, { topics: [{ name, partitions: all }] });
    const marks = deleted.topics[0].partitions.map(({ partitionIndex, lowWatermark }) => [
      partitionIndex,
      lowWatermark,
    ]);
    expect(Object.fromEntries(marks)).toEqual({ ...Object.fromEntries(MANY.map((index) => [index, 1])), 99: -1 });
  });

  test("gives one batch when none fits, of whichever partition is asked for first", async () => {
    const { client, name } = await filledTopic();
    for (const first of MANY.slice(0, 8)) {
      const order = [...MANY.slice(first), ...MANY.slice(0, first)];
      const reply = await client.send(
        Fetch,
        { ...fetchAll(name, () => 0, order), maxBytes: 1, sessionEpoch: 0 },
        BY_NAME,
      );
      expect([valuesOf(reply), reply.sessionId]).toEqual([[`first of ${first}`], 0]);
    }
  });

  test("gives a batch of each owner when none fits the limit of its partition", async () => {
    const { client, name } = await filledTopic();
    const { topics } = await client.send(Metadata, { topics: [{ name }] });
    const owners = MANY.map((index) => placeOn(brokers.cluster.servers, logNameOf(topics[0].topicId, index)));
    const firsts = MANY.filter((index) => owners.indexOf(owners[index]) === index);
    const request = fetchAll(name, () => 0, MANY, 1);
    expect(valuesOf(await client.send(Fetch, request, BY_NAME))).toEqual(firsts.map((index) => `first of ${index}`));
  });

  test("ends a parked fetch for a record at any owner, and for an offset lookup", async () => {
    const { client, name } = await filledTopic();
    const writer = await clientOf((at + 1) % 3);
    for (const index of MANY.slice(0, 8)) {
      const parked = client.send(
        Fetch,
        { ...fetchAll(name, (other) => (other < index ? 2 : 1)), ...LONG_WAIT },
        BY_NAME,
      );
      await writer.produce(name, batchOf([`second of ${index}`]), { index });
      expect(valuesOf(await parked)).toEqual([`second of ${index}`]);
    }
    const parked = client.send(Fetch, { ...fetchAll(name, (index) => (index < 8 ? 2 : 1)), ...LONG_WAIT }, BY_NAME);
    const partitions = MANY.map((partitionIndex) => ({ partitionIndex, timestamp: -1 }));
    const { topics } = await client.send(ListOffsets, { topics: [{ name, partitions }] });
    expect(topics[0].partitions.reduce((sum, { offset }) => sum + offset, 0)).toBe(MANY.length + 8);
    expect(valuesOf(await parked)).toEqual([]);
  });

  test("answers for every group", async () => {
    const { client, name } = await filledTopic();
    const ids = MANY.map((index) => `${name}-${String(index).padStart(2, "0")}`);
    for (const [committedOffset, groupId] of ids.entries()) {
      await client.send(OffsetCommit, { groupId, topics: [{ name, partitions: [{ committedOffset }] }] }, 9);
    }
    const inOrder = (groups) => groups.toSorted((a, b) => a.groupId.localeCompare(b.groupId));
    const listed = async () =>
      inOrder((await client.send(ListGroups, {})).groups).flatMap(({ groupId }) =>
        groupId.startsWith(name) ? groupId : [],
      );
    expect(await listed()).toEqual(ids);
    const fetched = await client.send(OffsetFetch, { groups: ids.map((groupId) => ({ groupId, topics: null })) }, 9);
    expect(inOrder(fetched.groups).map(({ topics }) => topics[0].partitions[0].committedOffset)).toEqual(MANY);
    const described = await client.send(DescribeGroups, { groups: ids });
    expect(described.groups.map(({ groupState }) => groupState)).toEqual(ids.map(() => "Empty"));
    const { results } = await client.send(DeleteGroups, { groupsNames: ids });
    expect(results.map(({ errorCode }) => errorCode)).toEqual(ids.map(() => ErrorCode.NONE));
    expect(await listed()).toEqual([]);
  });
});

test("brokers whose memory is full of requests or replies do not wait for each other", async () => {
  const [writer, name, some] = [await clientOf(0), randomUUID(), MANY.slice(0, 12)];
  await writer.create(name, some.length, KEPT);
  const clients = await Promise.all(Array.from({ length: 60 }, (_, at) => clientOf(at % 3)));
  const batch = batchOf(["x".repeat(500_000)]);
  const written = await Promise.all(
    clients.map((client, at) => client.produce(name, batch, { index: Math.floor(at / 5) })),
  );
  expect(written.filter(({ error }) => error !== "NONE")).toEqual([]);
  const request = { ...fetchAll(name, () => 0, some), ...LONG_WAIT };
  const replies = await Promise.all(clients.map((client) => client.send(Fetch, request, BY_NAME)));
  expect(replies.filter((reply) => valuesOf(reply).length === 0)).toHaveLength(0);
});

if (FULL) describe("transactions are Kafka's", () => transactionScenarios(() => brokers.port));

const GROUP_CLIENTS = FULL
  ? (Object.keys(CLIENTS) as (keyof typeof CLIENTS)[])
  : (["Java", "confluent-kafka", "kcat"] as const);

test.each(GROUP_CLIENTS)("%s produces, and consumes in a group", async (name) => {
  const client = await CLIENTS[name]();
  if (FULL) return produceConsumeRebalanceCommit(client, brokers.bootstrap);
  const topic = await Topic.create(brokers.bootstrap);
  const [group, sent] = [new Group(topic, client), await topic.produce(client)];
  const member = await group.join();
  await member.program.until("every record", () => member.records.length >= sent.length, STEP.timeout);
  await group.leave(member);
  await group.expectToConsume([]);
  await topic.expectWholeLog(group.records);
});

test.each(["Java", "confluent-kafka"] as const)("%s commits and aborts", async (client) => {
  const topic = await Topic.create(brokers.bootstrap);
  const producer = await Transactor.start(client, topic.place, randomUUID());
  await producer.do("begin", "send a", "commit", "begin", "send b", "abort", "begin", "send c", "commit");
  const values = async () => (await committed(topic.place)).map(({ value }) => value);
  await expect.poll(values, STEP).toEqual(PARTITIONS.flatMap(() => ["a", "c"]));
});
