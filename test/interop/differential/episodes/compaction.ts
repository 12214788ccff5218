import { Fetch } from "../../../../src/protocol/messages/fetch.ts";
import { ListOffsets } from "../../../../src/protocol/messages/list-offsets.ts";
import { Produce } from "../../../../src/protocol/messages/produce.ts";
import { decodeBatches } from "../../../../src/records/decode.ts";
import { encodeBatch, type NewRecord } from "../../../../src/records/encode.ts";
import { anyRecords, anyTimeMs } from "../batches.ts";
import { createTopic, deleteTopics, type Episode, TIMEOUT_MS } from "../episode.ts";

/** Overwrites and deletes a few keys, waits for both brokers to compact them, and reads from every offset. */
export const compaction: Episode = async (pair, random, name) => {
  const configs = { "cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0" };
  const topic = await createTopic(pair, name, 1, configs);
  const written: NewRecord[] = [];
  const produce = (records: NewRecord[]) => {
    written.push(...records);
    const topicData = [{ ...topic, partitionData: [{ index: 0, records: encodeBatch(records) }] }];
    return pair.ask(Produce, { acks: -1, timeoutMs: TIMEOUT_MS, topicData }, pair.version(Produce, 3));
  };
  // One batch at a time, as the two brokers end their segments in different places.
  const batchAt = (fetchOffset: number) => ({
    topics: [{ topic: name, topicId: topic.topicId, partitions: [{ fetchOffset, partitionMaxBytes: 1 }] }],
  });

  for (let count = 0; count < 12; count++) await produce(anyRecords(random, { isKeyed: true }));
  // Kafka seals a segment when a record comes that is later than its first by segment.ms.
  await produce([{ timestampMs: anyTimeMs(random) + 1000, key: Buffer.from("last"), value: Buffer.alloc(1) }]);

  const overwritten = written.flatMap(({ key }, offset) =>
    written.slice(offset + 1).some((later) => later.key.equals(key)) ? offset : [],
  );
  await pair.both(async (broker) => {
    for (const offset of overwritten) {
      const isGone = ({ responses }) =>
        [...decodeBatches(responses[0].partitions[0].records)].every(({ records }) =>
          records.every((record) => record.offset !== offset),
        );
      await broker.until(Fetch, batchAt(offset), isGone, 12);
    }
  });

  for (let offset = 0; offset <= written.length; offset++) await pair.ask(Fetch, batchAt(offset));
  for (const timestamp of [-1, -2, ...random.list(8, 8, () => anyTimeMs(random))]) {
    await pair.ask(ListOffsets, { replicaId: -1, topics: [{ name, partitions: [{ timestamp }] }] });
  }
  await deleteTopics(pair, [topic]);
};
