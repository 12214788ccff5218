import { DeleteRecords } from "../../../../src/protocol/messages/delete-records.ts";
import { DescribeLogDirs } from "../../../../src/protocol/messages/describe-log-dirs.ts";
import { ListOffsets } from "../../../../src/protocol/messages/list-offsets.ts";
import { OffsetForLeaderEpoch } from "../../../../src/protocol/messages/offset-for-leader-epoch.ts";
import { Produce } from "../../../../src/protocol/messages/produce.ts";
import { anyBatch, oddBatch } from "../batches.ts";
import { createTopic, deleteTopics, type Episode, somePartitions, TIMEOUT_MS, wander } from "../episode.ts";
import { anyLeaderEpoch, fetchSome, listSomeOffsets } from "../reads.ts";

const CONFIGS: Record<string, string>[] = [
  { "max.message.bytes": "2000" },
  { "message.timestamp.type": "LogAppendTime" },
  { "message.timestamp.before.max.ms": "10000000" },
  { "cleanup.policy": "" },
  { "cleanup.policy": "compact", "min.compaction.lag.ms": "86400000" },
  { "cleanup.policy": "compact,delete", "min.compaction.lag.ms": "86400000" },
];

/** Good and bad batches, and every way to read them back. */
export const records: Episode = async (pair, random, name) => {
  const configs = random.pick(CONFIGS);
  const topics = [await createTopic(pair, `${name}-a`, 2), await createTopic(pair, `${name}-b`, 1, configs)];

  const produce = (batch: () => Buffer, version = pair.version(Produce, 3)) => {
    const topicData = somePartitions(random, topics).map(({ name, topicId, indexes }) => {
      return { name, topicId, partitionData: indexes.map((index) => ({ index, records: batch() })) };
    });
    return pair.ask(Produce, { acks: random.mostly(-1, 1, 0, 2), timeoutMs: TIMEOUT_MS, topicData }, version);
  };
  const produceOne = (batch: Buffer, version: number) => {
    const topicData = [{ ...random.pick(topics), partitionData: [{ index: 0, records: batch }] }];
    return pair.ask(Produce, { acks: -1, timeoutMs: TIMEOUT_MS, topicData }, version);
  };
  const produceOdd = () => produceOne(oddBatch(random), pair.version(Produce, 3));
  const findEpochEnds = () => {
    const wanted = somePartitions(random, topics).map(({ topic, indexes }) => ({
      topic,
      partitions: indexes.map((partition) => {
        return { partition, currentLeaderEpoch: anyLeaderEpoch(random), leaderEpoch: random.int(-1, 1) };
      }),
    }));
    return pair.ask(OffsetForLeaderEpoch, { replicaId: -1, topics: wanted });
  };
  const describeLogDirs = () => {
    const wanted = somePartitions(random, topics).map(({ topic, indexes }) => ({ topic, partitions: indexes }));
    return pair.ask(DescribeLogDirs, { topics: random.mostly(wanted, null, []) });
  };
  const anyDeletions = () =>
    somePartitions(random, topics).map(({ name, indexes }) => ({
      name,
      partitions: indexes.map((partitionIndex) => ({
        partitionIndex,
        offset: random.mostly(random.int(0, 12), -1, -2, 1000),
      })),
    }));
  const deleteRecords = async (wanted = anyDeletions()) => {
    const reply = await pair.ask(DeleteRecords, { topics: wanted, timeoutMs: TIMEOUT_MS });
    for (const { name, partitions } of reply.topics) {
      for (const { partitionIndex, lowWatermark, errorCode } of partitions) {
        if (!errorCode) topics.find((topic) => topic.name === name).startOffsets[partitionIndex] = lowWatermark;
      }
    }
  };

  const steps: Parameters<typeof wander>[2] = [
    [4, () => produce(() => anyBatch(random), pair.version(Produce, 7))],
    [3, () => produce(() => anyBatch(random, { codec: random.pick(["none", "gzip", "snappy", "lz4"] as const) }))],
    [1, () => produceOne(anyBatch(random), pair.version(Produce))],
    [10, () => fetchSome(pair, random, topics)],
    [8, () => listSomeOffsets(pair, random, topics, "message.timestamp.type" in configs)],
    [2, findEpochEnds],
  ];
  await wander(random, 120, [...steps, [6, produceOdd], [2, describeLogDirs]]);
  // When deleted records stop counting towards a log's size is a matter of each broker's chores.
  await wander(random, 80, [...steps, [6, produceOdd], [3, deleteRecords]]);
  await deleteRecords([{ name: topics[0].name, partitions: [{ partitionIndex: 0, offset: -1 }] }]);
  await pair.ask(
    ListOffsets,
    { replicaId: -1, topics: [{ ...topics[0], partitions: [{ partitionIndex: 0, timestamp: -3 }] }] },
    pair.version(ListOffsets, 7),
  );
  await deleteTopics(pair, topics);
  await wander(random, 4, steps);
};
