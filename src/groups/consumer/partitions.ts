import { remembered } from "./remembered.ts";

/** A topic id and a partition number, as one value for sets and maps. */
export type PartitionKey = `${string}/${number}`;

export interface TopicAssignment {
  readonly topicId: string;
  readonly partitions: readonly number[];
}

export function partitionKey(topicId: string, partition: number): PartitionKey {
  return `${topicId}/${partition}`;
}

export function splitKey(key: PartitionKey): { topicId: string; partition: number } {
  const slash = key.lastIndexOf("/");
  return { topicId: key.slice(0, slash), partition: Number(key.slice(slash + 1)) };
}

export function keysOf(topics: readonly TopicAssignment[]): PartitionKey[] {
  return topics.flatMap(({ topicId, partitions }) => partitions.map((partition) => partitionKey(topicId, partition)));
}

export function byTopic(keys: Iterable<PartitionKey>): { topicId: string; partitions: number[] }[] {
  const topics = new Map<string, number[]>();
  for (const key of keys) {
    const { topicId, partition } = splitKey(key);
    remembered(topics, topicId, () => []).push(partition);
  }
  return [...topics].map(([topicId, partitions]) => ({ topicId, partitions: partitions.sort((a, b) => a - b) }));
}

type Keyed = Pick<ReadonlySet<PartitionKey>, "size" | "has"> & { keys(): Iterable<PartitionKey> };

export function samePartitions(a: Keyed, b: Keyed): boolean {
  return a === b || (a.size === b.size && [...a.keys()].every((key) => b.has(key)));
}
