import { type Clock, sleep } from "../base/clock.ts";
import { inBatches } from "../base/in-batches.ts";
import type { Landing } from "../base/landing.ts";
import type { Logger } from "../base/logger.ts";
import { type Refusal, refuse } from "../base/refusal.ts";
import { type Cluster, call } from "../cluster/cluster.ts";
import type { Partition } from "../log/partition.ts";
import type { Store } from "../store/store.ts";
import type { TableFeeds } from "./table-feeds.ts";
import { type Hold, logNameOf, NO_HOLD, type Topic } from "./topic.ts";
import type { Topics } from "./topics.ts";

export const LAST_RECORDS_WAIT_MS = 15_000;
const POLL_MS = 250;

/** Nothing is known of a partition that is offline or out of reach, so its table can never be seen to have it all. */
const UNKNOWN_END = Number.MAX_SAFE_INTEGER;

/** For each of the partitions, the offset that a table must reach to have all its committed records. */
const GOALS = call<{ topicId: string; indexes: readonly number[] }, number[]>("landing.goals");

interface HoldParts {
  readonly feeds: TableFeeds | undefined;
  readonly cluster: Cluster;
  readonly topics: Topics;
  readonly store: Store;
  readonly clock: Clock;
  readonly logger: Logger;
}

/** Keeps what tables lack from being lost, and from filling the store. Each broker holds its own partitions. */
export class TableHolds {
  readonly #feeds: TableFeeds | undefined;
  readonly #cluster: Cluster;
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #logger: Logger;

  constructor({ feeds, cluster, topics, store, clock, logger }: HoldParts) {
    this.#feeds = feeds;
    this.#cluster = cluster;
    this.#store = store;
    this.#clock = clock;
    this.#logger = logger;
    cluster.answer(GOALS, async ({ topicId, indexes }) => {
      await Promise.all([cluster.catchUp(), topics.catchUp()]);
      return inBatches(indexes, 64, (index) => goalOf(topics.byId(topicId)?.partition(index), cluster.revision));
    });
  }

  /** Infinity for a topic without a table. */
  landedOffset({ id, config: { landing } }: Topic, index: number): number {
    return landing ? (this.#feeds?.landedOffset(id, landing.table, index) ?? 0) : Infinity;
  }

  /** Measures a topic's hold anew, and so starts or stops refusing its producers. */
  review(topic: Topic): void {
    const { landing } = topic.config;
    const wasRefusing = topic.hold.refusal !== undefined;
    topic.hold = landing ? this.#measure(topic, landing) : NO_HOLD;
    const { heldBytes, refusal } = topic.hold;
    const fields = { topic: topic.name, table: landing?.table, heldBytes };
    if (refusal && !wasRefusing) this.#logger.error(fields, refusal.message);
    if (!refusal && wasRefusing) this.#logger.info(fields, "A topic that waited for its table takes writes again");
  }

  /** Waits for the table to have all that the topic has now, and refuses the topic's deletion if it does not. */
  async awaitLanded(topic: Topic): Promise<Refusal<"POLICY_VIOLATION"> | undefined> {
    const { landing } = topic.config;
    if (!landing) return undefined;
    const goals = new Map<number, number>();
    const deadlineMs = this.#clock.nowMs() + LAST_RECORDS_WAIT_MS;
    for (;;) {
      await this.#learnGoals(topic, goals);
      const hasLanded = (index: number): boolean =>
        this.landedOffset(topic, index) >= (goals.get(index) ?? UNKNOWN_END);
      if (topic.indexes.every(hasLanded)) break;
      if (this.#clock.nowMs() >= deadlineMs) {
        const problem = `The table ${landing.table} lacks records of topic ${topic.name}.`;
        return refuse(
          "POLICY_VIOLATION",
          `${problem} Wait for it to catch up, or unset delta.table to delete them anyway.`,
        );
      }
      this.#feeds?.hurry(topic.id);
      await sleep(this.#clock, POLL_MS);
    }
    const ends = new Map<number, number>();
    await this.#learnGoals(topic, ends);
    if ([...ends].some(([index, end]) => this.landedOffset(topic, index) < end)) {
      const fields = { topic: topic.name, table: landing.table };
      this.#logger.warn(fields, "A topic took writes while its deletion waited, and its table may lack them");
    }
    return undefined;
  }

  /** Asks the owners of the partitions that have no goal yet. */
  async #learnGoals({ id: topicId, indexes: all }: Topic, goals: Map<number, number>): Promise<void> {
    const cluster = this.#cluster;
    const open = all.filter((index) => !goals.has(index));
    await Promise.allSettled(
      cluster.members().map(async (member) => {
        const indexes = open.filter((index) => cluster.ownerOf(logNameOf(topicId, index))?.nodeId === member.nodeId);
        const found = indexes.length > 0 ? await cluster.ask(member, GOALS, { topicId, indexes }) : [];
        for (const [at, index] of indexes.entries()) {
          const goal = found[at] ?? UNKNOWN_END;
          if (goal !== UNKNOWN_END) goals.set(index, goal);
        }
      }),
    );
  }

  #measure(topic: Topic, { table, holdMaxBytes }: Landing): Hold {
    const { id, name, partitions } = topic;
    const sizes = Array.from(partitions.values(), ({ log }) => log?.heldBytes ?? 0);
    const heldBytes = sizes.reduce((sum, bytes) => sum + bytes, 0);
    if (heldBytes === 0) return NO_HOLD;
    const mostBytes = Math.max(...sizes);
    // No fixed limit suits every store and partition count. This one leaves other topics as much as the hold has taken.
    const { indexes } = topic;
    const ownCount = indexes.filter((index) => this.#cluster.isMine(logNameOf(id, index))).length;
    const spareBytes = this.#store.room().spareBytes * (Math.max(ownCount, 1) / indexes.length);
    if (mostBytes > holdMaxBytes / 2 || heldBytes > spareBytes / 2) this.#feeds?.hurry(id);

    const refusing = (excess: string, remedy: string): Hold => {
      const problem = `Topic ${name} refuses writes until the table ${table} catches up: ${excess}.`;
      const fix = `Put right what holds the table up, ${remedy}, or unset delta.table.`;
      return { heldBytes, refusal: refuse("KAFKA_STORAGE_ERROR", `${problem} ${fix}`) };
    };
    if (mostBytes > holdMaxBytes) {
      return refusing(`a partition keeps over ${holdMaxBytes} bytes for it alone`, "raise delta.hold.max.bytes");
    }
    if (heldBytes <= spareBytes) return { heldBytes, refusal: undefined };
    return refusing("it keeps more for the table alone than the store has left", "give the store more room");
  }
}

async function goalOf(partition: Partition | undefined, revision: number): Promise<number> {
  if (await partition?.confirmAt(revision)) return UNKNOWN_END;
  const goal = await partition?.use((log) => (log.stableOffset > log.startOffset ? log.stableOffset : 0));
  return typeof goal === "number" ? goal : UNKNOWN_END;
}
