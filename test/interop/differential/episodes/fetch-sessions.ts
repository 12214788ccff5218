import { DeleteRecords } from "../../../../src/protocol/messages/delete-records.ts";
import { Fetch } from "../../../../src/protocol/messages/fetch.ts";
import { Produce } from "../../../../src/protocol/messages/produce.ts";
import { anyBatch } from "../batches.ts";
import { createTopic, deleteTopics, type Episode, somePartitions, TIMEOUT_MS, wander } from "../episode.ts";

/** One client's fetch session, kept and abused, while records arrive. */
export const fetchSessions: Episode = async (pair, random, name) => {
  const topics = [await createTopic(pair, `${name}-a`, 3), await createTopic(pair, `${name}-b`, 2)];
  const [byName, byId] = [() => pair.version(Fetch, 10, 12), () => pair.version(Fetch, 13)];
  const [usual, other] = random.some([byName, byId], 2);
  let sessionId = 0;
  let nextEpoch = 0;

  const positions = () =>
    somePartitions(random, topics).map(({ topic, topicId, indexes }) => ({
      topic,
      topicId,
      partitions: indexes.map((partition) => {
        return { partition, fetchOffset: random.int(0, random.pick([0, 3, 9])), partitionMaxBytes: 1_000_000 };
      }),
    }));
  const fetch = async (sessionEpoch: number, version = usual()) => {
    const isFull = sessionEpoch === 0 || sessionEpoch === -1;
    const forgotten = somePartitions(random, topics).map((topic) => ({ ...topic, partitions: topic.indexes }));
    const request = {
      sessionId,
      sessionEpoch,
      // A limit of one byte lets only the first partition with records give any, which shows the session's order.
      maxBytes: random.pick([1, 10_000_000]),
      topics: isFull || random.oneIn(3) ? positions() : [],
      forgottenTopicsData: random.mostly([], forgotten),
    };
    const reply = await pair.ask(Fetch, request, version);
    if (reply.errorCode) return;
    sessionId = reply.sessionId;
    nextEpoch = sessionId === 0 ? 0 : sessionEpoch + 1;
  };
  const produce = () => {
    const topicData = [
      { ...random.pick(topics), partitionData: [{ index: random.int(0, 1), records: anyBatch(random) }] },
    ];
    return pair.ask(Produce, { acks: -1, timeoutMs: TIMEOUT_MS, topicData }, pair.version(Produce, 7));
  };
  const trim = () => {
    const partitions = [{ partitionIndex: 0, offset: random.int(0, 3) }];
    return pair.ask(DeleteRecords, { topics: [{ name: random.pick(topics).name, partitions }], timeoutMs: TIMEOUT_MS });
  };

  await wander(random, 100, [
    [24, () => fetch(nextEpoch)],
    [8, produce],
    [1, trim],
    [1, () => fetch(random.pick([0, -1]))],
    [1, () => fetch(random.pick([nextEpoch + 1, -2]))],
    [1, () => fetch(nextEpoch || 1, other())],
    [1, () => pair.ask(Fetch, { sessionId: 12_345, sessionEpoch: 1 }, pair.version(Fetch, 7))],
  ]);
  await fetch(-1);
  await deleteTopics(pair, topics);
};
