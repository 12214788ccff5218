import { groupBy } from "../../../base/group-by.ts";
import type { Broker } from "../../../broker/broker.ts";
import type { Topic } from "../../../broker/topic.ts";
import { DescribeLogDirs } from "../../../protocol/messages/describe-log-dirs.ts";
import type { RequestOf } from "../../../protocol/schema.ts";
import { handler } from "../../handler.ts";
import { errorOf } from "../outcome.ts";
import { openOwn } from "./leaders.ts";

/** Stands for the whole store. Where that really is, is no client's business. */
const LOG_DIR = "/korvet";

export const describeLogDirs = handler(DescribeLogDirs, async (request, { broker, rights }) => {
  const denial = rights.denial("Describe", "Cluster");
  if (denial) return errorOf(denial);
  const topics = [];
  for (const [topic, indexes] of wantedPartitions(request, broker)) {
    if (!rights.may("Describe", "Topic", topic.name)) continue;
    await openOwn(
      broker,
      indexes.map((index) => [topic.id, index]),
    );
    // As in Kafka, a partition that is unknown, offline or on another broker is left out.
    const partitions = indexes.flatMap((partitionIndex) => {
      const log = topic.partitions.get(partitionIndex)?.log;
      return log ? { partitionIndex, partitionSize: log.sizeBytes } : [];
    });
    if (partitions.length > 0) topics.push({ name: topic.name, partitions });
  }
  return { results: [{ logDir: LOG_DIR, topics }] };
});

function wantedPartitions({ topics }: RequestOf<typeof DescribeLogDirs>, broker: Broker): [Topic, number[]][] {
  if (topics === null) return broker.topics.all().map((topic) => [topic, topic.indexes]);
  return [...groupBy(topics, ({ topic }) => broker.topics.byName(topic))].flatMap(([topic, entries]) =>
    topic ? [[topic, [...new Set(entries.flatMap(({ partitions }) => partitions))]]] : [],
  );
}
