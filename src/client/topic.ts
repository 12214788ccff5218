import { groupBy } from "../base/group-by.ts";
import { allOver } from "../base/in-batches.ts";
import { ErrorCode } from "../protocol/error-codes.ts";
import { ZERO_UUID } from "../protocol/schema.ts";
import type { Address } from "./address.ts";
import type { Cluster } from "./cluster.ts";
import type { Connection } from "./connection.ts";
import { accepted, KafkaError } from "./errors.ts";
import { leaderOrThrow } from "./layout.ts";

type Leader = Address & { readonly nodeId: number };

// Apache Kafka gives the same answer for a topic that it is creating as for one that it will not create.
const AUTO_CREATION_WAIT_MS = 3000;

/** One topic and the leaders of its partitions. It never goes on to a later topic of the same name. */
export class Topic {
  readonly cluster: Cluster;
  readonly name: string;
  #id = ZERO_UUID;
  #leaders = new Map<number, Leader | undefined>();

  /** With `autoCreate`, a missing topic is created if the server allows it. */
  static async open(cluster: Cluster, name: string, { autoCreate = false } = {}): Promise<Topic> {
    const topic = new Topic(cluster, name);
    const createUntilMs = autoCreate ? cluster.clock.nowMs() + AUTO_CREATION_WAIT_MS : -Infinity;
    await cluster.retrying((isRetry) => topic.#load(autoCreate && (!isRetry || cluster.clock.nowMs() < createUntilMs)));
    return topic;
  }

  /** As `open`, but `undefined` if the topic does not exist. */
  static async find(cluster: Cluster, name: string, options?: { autoCreate: boolean }): Promise<Topic | undefined> {
    try {
      return await Topic.open(cluster, name, options);
    } catch (error) {
      if (error instanceof KafkaError && error.error === "UNKNOWN_TOPIC_OR_PARTITION") return undefined;
      throw error;
    }
  }

  private constructor(cluster: Cluster, name: string) {
    this.cluster = cluster;
    this.name = name;
  }

  get id(): string {
    return this.#id;
  }

  /** Brokers before Kafka 2.8, and Event Hubs, give none. */
  get hasId(): boolean {
    return this.#id !== ZERO_UUID;
  }

  get partitions(): number[] {
    return [...this.#leaders.keys()].sort((a, b) => a - b);
  }

  leaderIdOf(partition: number): number | undefined {
    return this.#leaders.get(partition)?.nodeId;
  }

  /** Learns of new partitions and leaders. */
  refresh(): Promise<void> {
    return this.cluster.retrying(() => this.#load(false));
  }

  /** Asks each leader about its share of `items`. A share that fails is asked again whole, of its new leaders. */
  async askLeaders<Item extends { readonly partition: number }, Result>(
    items: readonly Item[],
    ask: (leader: Connection, share: Item[]) => Promise<Result[]>,
  ): Promise<Result[]> {
    const results: Result[][] = [];
    const unanswered = new Set(items);
    const leaderOf = ({ partition }: Item): Address =>
      leaderOrThrow(this.#leaders.get(partition), { topic: this.name, partition });
    await this.cluster.retrying(async (isRetry) => {
      if (isRetry) await this.#load(false);
      await allOver(
        [...groupBy(unanswered, leaderOf)].map(async ([leader, share]) => {
          results.push(await ask(await this.cluster.brokers.at(leader), share));
          for (const item of share) unanswered.delete(item);
        }),
      );
    });
    return results.flat();
  }

  async #load(allowAutoTopicCreation: boolean): Promise<void> {
    const { name } = this;
    const action = `use topic ${name}`;
    const { brokers, topics } = await this.cluster.metadata({ topics: [{ name }], allowAutoTopicCreation });
    if (topics[0]?.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
      throw new KafkaError(topics[0].errorCode, action, "it does not exist", allowAutoTopicCreation);
    }
    const { topicId, partitions } = accepted(topics[0], action);
    if (this.#id !== ZERO_UUID && topicId !== this.#id) {
      throw new KafkaError(ErrorCode.INCONSISTENT_TOPIC_ID, action, "it was deleted and created again", false);
    }
    this.#id = topicId;
    this.#leaders = new Map(
      partitions.map(({ partitionIndex, leaderId }) => [partitionIndex, brokers.find((b) => b.nodeId === leaderId)]),
    );
  }
}
