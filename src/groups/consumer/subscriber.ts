import type { KnownTopic } from "../context.ts";
import type { PartitionKey } from "./partitions.ts";
import { remembered } from "./remembered.ts";

export interface Subscriber {
  /** Without repeats. Subscribers to one topic share its object, and those who subscribe alike may share the array. */
  readonly topics: readonly KnownTopic[];
  /** Its part of the last assignment. */
  readonly previous: ReadonlySet<PartitionKey>;
}

/** Each topic's subscribers, in the order given. Topics with the same ones share an array, so it is made once. */
export function audiences<T extends Pick<Subscriber, "topics">>(
  subscribers: readonly T[],
): Map<KnownTopic, readonly T[]> {
  const subscriptions = new Map(
    [...new Set(subscribers.map(({ topics }) => topics))].map((topics, id) => [topics, id]),
  );
  const idsByTopic = new Map<KnownTopic, number[]>();
  for (const [topics, id] of subscriptions) {
    for (const topic of topics) remembered(idsByTopic, topic, () => []).push(id);
  }
  const made = new Map<string, T[]>();
  const audienceOf = (ids: readonly number[]): T[] =>
    remembered(made, ids.join(), () => {
      const wanted = new Set<number | undefined>(ids);
      return subscribers.filter(({ topics }) => wanted.has(subscriptions.get(topics)));
    });
  return new Map([...idsByTopic].map(([topic, ids]) => [topic, audienceOf(ids)]));
}
