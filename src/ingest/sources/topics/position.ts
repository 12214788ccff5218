import type { Json } from "../../../base/json.ts";

/** For each topic, the next offset to read in each partition. `id` is there if the broker gives topics ids. */
export type TopicsPosition = readonly {
  readonly topic: string;
  readonly id?: string;
  readonly offsets: { readonly [partition: string]: number };
  /** Leader epochs that last at least to those offsets, unless the log has lost records. Not every broker has any. */
  readonly epochs?: { readonly [partition: string]: number };
}[];

/**
 * For the position of one topic: below these offsets, by partition, every committed record has been read. If the log
 * may have lost records since, that holds only once a reader has opened at the position and its own has been stored.
 */
export function landedOffsets(position: Json, topicId?: string): Map<number, number> {
  const found = (position as TopicsPosition).find(({ id }) => topicId === undefined || id === topicId);
  return new Map(Object.entries(found?.offsets ?? {}).map(([partition, offset]) => [Number(partition), offset]));
}
