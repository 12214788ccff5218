import type { Cluster } from "./cluster.ts";
import type { GroupOffset, Member } from "./group-admin.ts";
import { offsetRanges } from "./offsets.ts";
import { Topic } from "./topic.ts";
import { listTopics } from "./topic-admin.ts";

export interface PartitionLag {
  readonly topic: string;
  readonly partition: number;
  readonly committedOffset: number | null;
  readonly endOffset: number;
  /** Offsets from the committed one to the end. Null before the first commit, as the consumer then picks its start. */
  readonly lag: number | null;
  readonly memberId: string | null;
}

/** A group's progress in every partition of the topics that it is assigned or has offsets in, if they still exist. */
export async function groupLag(
  cluster: Cluster,
  offsets: readonly GroupOffset[],
  members: readonly Member[],
): Promise<PartitionLag[]> {
  const keyOf = (topic: string, partition: number): string => `${partition} ${topic}`;
  const committed = new Map(offsets.map(({ topic, partition, offset }) => [keyOf(topic, partition), offset]));
  const owners = new Map(
    members.flatMap(({ memberId, assignment }) =>
      assignment.flatMap(({ topic, partitions }) => partitions.map((at) => [keyOf(topic, at), memberId] as const)),
    ),
  );
  const used = new Set([...offsets, ...members.flatMap(({ assignment }) => assignment)].map(({ topic }) => topic));
  const names = (await listTopics(cluster)).map(({ name }) => name).filter((name) => used.has(name));

  const lags: PartitionLag[] = [];
  for (const name of names.sort()) {
    const topic = await Topic.open(cluster, name);
    for (const { partition, endOffset } of await offsetRanges(topic, topic.partitions)) {
      const committedOffset = committed.get(keyOf(name, partition)) ?? null;
      const lag = committedOffset === null ? null : endOffset - committedOffset;
      const memberId = owners.get(keyOf(name, partition)) ?? null;
      lags.push({ topic: name, partition, committedOffset, endOffset, lag, memberId });
    }
  }
  return lags;
}
