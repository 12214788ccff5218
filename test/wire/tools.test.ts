import { expect, test } from "vitest";
import { ErrorCode } from "../../src/protocol/error-codes.ts";
import { DescribeLogDirs } from "../../src/protocol/messages/describe-log-dirs.ts";
import { DescribeTopicPartitions } from "../../src/protocol/messages/describe-topic-partitions.ts";
import { ElectLeaders } from "../../src/protocol/messages/elect-leaders.ts";
import { ListPartitionReassignments } from "../../src/protocol/messages/list-partition-reassignments.ts";
import { encodeBatch } from "../../src/records/encode.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";

test("DescribeTopicPartitions pages through every partition once, in the order of the names", async () => {
  const { client } = await embeddedBroker();
  for (const [name, count] of Object.entries({ c: 1, a: 3, b: 1 })) await client.create(name, count);
  const pages = [];
  let cursor = null;
  do {
    const { topics, nextCursor } = await client.send(DescribeTopicPartitions, { responsePartitionLimit: 2, cursor });
    pages.push(
      topics.flatMap(({ name, partitions }) => partitions.map(({ partitionIndex }) => `${name}${partitionIndex}`)),
    );
    cursor = nextCursor;
  } while (cursor);
  expect(pages).toEqual([["a0", "a1"], ["a2", "b0"], ["c0"]]);
});

test("DescribeTopicPartitions creates nothing, and refuses a cursor outside its topics", async () => {
  const { client, broker } = await embeddedBroker();
  const errorsOf = async (cursor) =>
    (await client.send(DescribeTopicPartitions, { topics: [{ name: "t" }], cursor })).topics.map(
      ({ errorCode }) => errorCode,
    );
  expect(await errorsOf(null)).toEqual([ErrorCode.UNKNOWN_TOPIC_OR_PARTITION]);
  expect(await errorsOf({ topicName: "other" })).toEqual([ErrorCode.INVALID_REQUEST]);
  expect(broker.topics.all()).toEqual([]);
});

test("DescribeLogDirs gives the size of each partition that exists, and no path of the server", async () => {
  const { client } = await embeddedBroker();
  await client.create("t", 2);
  const batch = encodeBatch([{ timestampMs: 1, value: Buffer.alloc(100) }]);
  await client.produce("t", batch);
  const partitions = [
    { partitionIndex: 0, partitionSize: batch.length },
    { partitionIndex: 1, partitionSize: 0 },
  ];
  for (const topics of [
    null,
    [
      { topic: "t", partitions: [0, 1, 1, 2] },
      { topic: "missing", partitions: [0] },
    ],
  ]) {
    const { results } = await client.send(DescribeLogDirs, { topics });
    expect(results).toMatchObject([{ logDir: "/korvet", topics: [{ name: "t", partitions }] }]);
  }
});

test("no election is needed, and no reassignment is under way", async () => {
  const { client } = await embeddedBroker();
  await client.create("t");
  const { replicaElectionResults } = await client.send(ElectLeaders, {
    topicPartitions: [{ topic: "t", partitions: [0, 1] }],
  });
  expect(replicaElectionResults[0].partitionResult.map(({ errorCode }) => errorCode)).toEqual([
    ErrorCode.ELECTION_NOT_NEEDED,
    ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  ]);
  expect(await client.send(ListPartitionReassignments, {})).toMatchObject({ errorCode: ErrorCode.NONE, topics: [] });
});
