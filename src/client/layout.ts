import { groupBy } from "../base/group-by.ts";
import { allOver } from "../base/in-batches.ts";
import { ErrorCode } from "../protocol/error-codes.ts";
import { ZERO_UUID } from "../protocol/schema.ts";
import type { Address } from "./address.ts";
import type { Cluster } from "./cluster.ts";
import type { Connection } from "./connection.ts";
import { keepsEpochs } from "./epochs.ts";
import { accepted, KafkaError } from "./errors.ts";

export interface TopicPartition {
  readonly topic: string;
  readonly partition: number;
}

interface TopicLayout {
  /** Brokers before Kafka 2.8, and Event Hubs, have none. */
  readonly id: string | undefined;
  readonly leaders: ReadonlyMap<number, Address | undefined>;
  /** Of the leaders that have one, where it can be relied on. */
  readonly epochs: ReadonlyMap<number, number>;
}

/** Some topics and their leaders, as they were at one moment. Each call is one attempt, for use within `retrying`. */
export class Layout {
  readonly topics: ReadonlyMap<string, TopicLayout>;
  readonly #cluster: Cluster;

  /** A topic that does not exist is left out. A test of names never picks Kafka's internal topics. */
  static async load(cluster: Cluster, wanted: readonly string[] | ((name: string) => boolean)): Promise<Layout> {
    const asked = typeof wanted === "function" ? null : wanted.map((name) => ({ name }));
    const reply = await cluster.metadata({ topics: asked, allowAutoTopicCreation: false });
    const brokers = new Map(reply.brokers.map((broker) => [broker.nodeId, broker]));
    const hasEpochs = keepsEpochs(await cluster.brokers.any());
    const topics = new Map<string, TopicLayout>();
    for (const topic of reply.topics) {
      const name = topic.name ?? "";
      if (topic.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) continue;
      if (typeof wanted === "function" && (topic.isInternal || !wanted(name))) continue;
      const { topicId, partitions } = accepted(topic, `use topic ${name}`);
      const leaders = new Map(
        partitions.map(({ partitionIndex, leaderId }) => [partitionIndex, brokers.get(leaderId)]),
      );
      const stamped = partitions.filter(({ leaderEpoch }) => hasEpochs && leaderEpoch >= 0);
      const epochs = new Map(stamped.map(({ partitionIndex, leaderEpoch }) => [partitionIndex, leaderEpoch]));
      topics.set(name, { id: topicId === ZERO_UUID ? undefined : topicId, leaders, epochs });
    }
    return new Layout(cluster, topics);
  }

  private constructor(cluster: Cluster, topics: ReadonlyMap<string, TopicLayout>) {
    this.#cluster = cluster;
    this.topics = topics;
  }

  leaderEpochOf({ topic, partition }: TopicPartition): number | undefined {
    return this.topics.get(topic)?.epochs.get(partition);
  }

  /** Asks each leader about its share of `items`, which keep their order. */
  async askLeaders<Item extends TopicPartition, Result>(
    items: readonly Item[],
    ask: (leader: Connection, share: Item[], leaderCount: number) => Promise<Result[]>,
  ): Promise<Result[]> {
    const shares = [...groupBy(items, ({ topic, partition }) => this.#leaderOf(topic, partition))];
    const { brokers } = this.#cluster;
    const asked = shares.map(async ([leader, share]) => ask(await brokers.at(leader), share, shares.length));
    return (await allOver(asked)).flat();
  }

  #leaderOf(topic: string, partition: number): Address {
    return leaderOrThrow(this.topics.get(topic)?.leaders.get(partition), { topic, partition });
  }
}

export function leaderOrThrow(leader: Address | undefined, { topic, partition }: TopicPartition): Address {
  if (leader !== undefined) return leader;
  throw new KafkaError(ErrorCode.LEADER_NOT_AVAILABLE, `reach partition ${partition} of ${topic}`);
}
