import type { KnownTopic } from "../context.ts";
import type { PartitionKey } from "./partitions.ts";

export interface Subscriber {
  /** Without repeats. Subscribers to one topic share its object. */
  readonly topics: readonly KnownTopic[];
  /** Its part of the last assignment. */
  readonly previous: ReadonlySet<PartitionKey>;
}

/** Each topic's subscribers, in the order given. */
export function audiences<T extends Pick<Subscriber, "topics">>(subscribers: readonly T[]): Map<KnownTopic, T[]> {
  const byTopic = new Map<KnownTopic, T[]>();
  for (const subscriber of subscribers) {
    for (const topic of subscriber.topics) {
      const audience = byTopic.get(topic);
      if (audience) audience.push(subscriber);
      else byTopic.set(topic, [subscriber]);
    }
  }
  return byTopic;
}
