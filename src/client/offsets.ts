import { present } from "../base/assert.ts";
import { groupBy } from "../base/group-by.ts";
import { ErrorCode } from "../protocol/error-codes.ts";
import { ListOffsets } from "../protocol/messages/list-offsets.ts";
import type { Connection } from "./connection.ts";
import { accepted, KafkaError } from "./errors.ts";
import type { TopicPartition } from "./layout.ts";
import type { Topic } from "./topic.ts";

export interface PartitionOffset {
  readonly partition: number;
  readonly offset: number;
}

/** A place in a partition. A time means the first record at or after it, or the end if there is none. */
export type Position =
  | { readonly kind: "earliest" | "latest" }
  | { readonly kind: "offset"; readonly offset: number }
  | { readonly kind: "time"; readonly timeMs: number };

export interface OffsetRange {
  readonly partition: number;
  readonly startOffset: number;
  /** The offset that the next record will get. */
  readonly endOffset: number;
}

/** Kafka's `isolation.level`. For a reader of committed records, a partition ends at its first open transaction. */
export const Isolation = { uncommitted: 0, committed: 1 } as const;
export type IsolationLevel = (typeof Isolation)[keyof typeof Isolation];

export const EARLIEST = -2;
export const LATEST = -1;

export async function offsetRanges(
  topic: Topic,
  partitions: readonly number[],
  isolation: IsolationLevel = Isolation.uncommitted,
): Promise<OffsetRange[]> {
  const startOf = await listOffsets(topic, partitions, EARLIEST, isolation);
  const endOf = await listOffsets(topic, partitions, LATEST, isolation);
  return partitions.map((partition) => ({ partition, startOffset: startOf(partition), endOffset: endOf(partition) }));
}

/** Where `position` falls in each range. An offset outside one is refused, never moved. */
export async function locate<Range extends OffsetRange>(
  topic: Topic,
  ranges: readonly Range[],
  position: Position,
): Promise<(Range & PartitionOffset)[]> {
  switch (position.kind) {
    case "earliest":
      return ranges.map((range) => ({ ...range, offset: range.startOffset }));
    case "latest":
      return ranges.map((range) => ({ ...range, offset: range.endOffset }));
    case "offset":
      return ranges.map((range) => ({ ...range, offset: within(topic, range, position.offset) }));
    case "time": {
      const partitions = ranges.map(({ partition }) => partition);
      // Negative times have other meanings on the wire.
      const matchOf = await listOffsets(topic, partitions, Math.max(0, position.timeMs), Isolation.uncommitted);
      return ranges.map((range) => {
        const match = matchOf(range.partition);
        return { ...range, offset: match < 0 ? range.endOffset : match };
      });
    }
  }
}

function within(topic: Topic, { partition, startOffset, endOffset }: OffsetRange, offset: number): number {
  if (startOffset <= offset && offset <= endOffset) return offset;
  throw new KafkaError(
    ErrorCode.OFFSET_OUT_OF_RANGE,
    `use offset ${offset}`,
    `partition ${partition} of ${topic.name} starts at ${startOffset} and ends at ${endOffset}`,
  );
}

async function listOffsets(
  topic: Topic,
  partitions: readonly number[],
  timestamp: number,
  isolationLevel: IsolationLevel,
): Promise<(partition: number) => number> {
  const items = partitions.map((partition) => ({ topic: topic.name, partition }));
  const found = await topic.askLeaders(items, (leader, share) =>
    askOffsets(leader, share, () => timestamp, isolationLevel),
  );
  const offsets = new Map(found.map(([{ partition }, offset]) => [partition, offset]));
  return (partition) => present(offsets.get(partition), "the offset of a partition that was asked about");
}

/** For each partition: its EARLIEST or LATEST offset, or the first at or after a time, which is -1 if there is none. */
export async function askOffsets<Item extends TopicPartition>(
  leader: Connection,
  share: readonly Item[],
  timestampOf: (item: Item) => number,
  isolationLevel: IsolationLevel,
): Promise<[Item, number][]> {
  const answerOf = await lookUpOffsets(leader, share, timestampOf, isolationLevel);
  return share.map((item) => [item, offsetIn(answerOf(item), item)]);
}

type OffsetAnswer = { readonly errorCode: number; readonly offset: number } | undefined;

/** As `askOffsets`, for a caller that judges each partition's error itself. */
export async function lookUpOffsets<Item extends TopicPartition>(
  leader: Connection,
  share: readonly Item[],
  timestampOf: (item: Item) => number,
  isolationLevel: IsolationLevel,
): Promise<(item: TopicPartition) => OffsetAnswer> {
  const topics = [...groupBy(share, ({ topic }) => topic)].map(([name, items]) => ({
    name,
    partitions: items.map((item) => ({ partitionIndex: item.partition, timestamp: timestampOf(item) })),
  }));
  const reply = await leader.send(ListOffsets, { replicaId: -1, isolationLevel, topics, timeoutMs: 20_000 });
  const answers = new Map(
    reply.topics.flatMap(({ name, partitions }) =>
      partitions.map((found) => [`${name} ${found.partitionIndex}`, found]),
    ),
  );
  return ({ topic, partition }) => answers.get(`${topic} ${partition}`);
}

export function offsetIn(answer: OffsetAnswer, { topic, partition }: TopicPartition): number {
  return accepted(answer, `look up offsets in partition ${partition} of ${topic}`).offset;
}

export const isStorageFault = (answer: { readonly errorCode: number } | undefined): boolean =>
  answer?.errorCode === ErrorCode.KAFKA_STORAGE_ERROR;
