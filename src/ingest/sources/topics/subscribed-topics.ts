import { present } from "../../../base/assert.ts";
import { groupBy } from "../../../base/group-by.ts";
import { allOver } from "../../../base/in-batches.ts";
import type { Cluster } from "../../../client/cluster.ts";
import { askEpochEnds, type EpochEnd } from "../../../client/epochs.ts";
import { Layout, type TopicPartition } from "../../../client/layout.ts";
import { askOffsets, EARLIEST, Isolation, LATEST } from "../../../client/offsets.ts";
import { Topic } from "../../../client/topic.ts";
import { visibleConfigs } from "../../../client/topic-admin.ts";
import type { TopicsPosition } from "./position.ts";
import type { Mark, Start } from "./start.ts";
import type { Subscription } from "./subscription.ts";

export interface SubscribedPartition extends TopicPartition {
  readonly topicId: string | undefined;
}

export interface Place extends SubscribedPartition {
  readonly offset: number;
  readonly epoch?: number;
}

export interface Retention {
  readonly topic: string;
  /** `Infinity` for no limit, and `undefined` if the broker does not tell. */
  readonly retentionMs: number | undefined;
  /** For each partition. */
  readonly retentionBytes: number | undefined;
}

/** A subscription on one cluster. */
export class SubscribedTopics {
  readonly cluster: Cluster;
  readonly subscription: Subscription;

  constructor(cluster: Cluster, subscription: Subscription) {
    this.cluster = cluster;
    this.subscription = subscription;
  }

  /** One attempt to see which partitions there are now. */
  async look(): Promise<{ layout: Layout; partitions: SubscribedPartition[] }> {
    const { topics, assigned, topicId } = this.subscription;
    const layout = await Layout.load(this.cluster, topics);
    const partitions = [...layout.topics]
      .filter(([, { id }]) => topicId === undefined || id === topicId)
      .flatMap(([topic, { id, leaders }]) =>
        [...leaders.keys()].map((partition) => ({ topic, topicId: id, partition })),
      )
      .filter(({ topic, partition }) => assigned?.get(topic)?.includes(partition) ?? true);
    return { layout, partitions };
  }

  /** Where `start` is now. The topics and partitions that the subscription names must exist, unless `mayBeMissing`. */
  locate(start: Start, { mayBeMissing = false } = {}): Promise<TopicsPosition> {
    return this.cluster.retrying(async () => {
      const { layout, partitions } = await this.look();
      if (!mayBeMissing) this.#checkNamed(partitions);
      const marked = start.marks(partitions).map(([at, mark]) => ({ ...at, mark }));
      // The ends come first, so that a record that arrives after a fruitless search by time is not skipped.
      const ends = await offsetsAt(layout, marked, () => LATEST, Isolation.committed);
      const found = await offsetsAt(layout, marked, ({ mark }) => ("timeMs" in mark ? mark.timeMs : EARLIEST));
      return positionOf(marked.map((at) => ({ ...at, offset: offsetOf(at.mark, found(at), ends(at)) })));
    });
  }

  async retention(): Promise<Retention[]> {
    const { partitions } = await this.cluster.retrying(() => this.look());
    const retentions: Retention[] = [];
    for (const topic of new Set(partitions.map((at) => at.topic))) {
      const configs = await visibleConfigs(await Topic.open(this.cluster, topic));
      const isOnlyCompacted = configs.get("cleanup.policy")?.includes("delete") === false;
      const limitOf = (name: string): number | undefined => {
        const limit = Number(configs.get(name) ?? Number.NaN);
        return isOnlyCompacted || limit < 0 ? Infinity : Number.isNaN(limit) ? undefined : limit;
      };
      retentions.push({ topic, retentionMs: limitOf("retention.ms"), retentionBytes: limitOf("retention.bytes") });
    }
    return retentions;
  }

  #checkNamed(partitions: readonly SubscribedPartition[]): void {
    const { topics, assigned } = this.subscription;
    const byTopic = groupBy(partitions, ({ topic }) => topic);
    for (const topic of typeof topics === "function" ? [] : topics) {
      const found = byTopic.get(topic) ?? [];
      const lacking = assigned?.get(topic)?.find((wanted) => !found.some(({ partition }) => partition === wanted));
      if (found.length > 0 && lacking === undefined) continue;
      const missing = lacking === undefined ? `topic ${topic}` : `partition ${lacking} of topic ${topic}`;
      throw this.subscription.error(`There is no ${missing}.`, "Check the name, or create it first.");
    }
  }
}

function offsetOf(mark: Mark, found: number, endOffset: number): number {
  const offset = "offset" in mark ? mark.offset : found < 0 ? mark.unmatched() : found;
  return offset === EARLIEST ? found : offset === LATEST ? endOffset : offset;
}

/** One attempt to look up an offset for each item. */
export async function offsetsAt<Item extends TopicPartition>(
  layout: Layout,
  items: readonly Item[],
  timestampOf: (item: Item) => number,
  isolation: (typeof Isolation)[keyof typeof Isolation] = Isolation.uncommitted,
): Promise<(item: Item) => number> {
  const found = new Map(
    await layout.askLeaders(items, (leader, share) => askOffsets(leader, share, timestampOf, isolation)),
  );
  return (item) => present(found.get(item), "the offset of a partition that was asked about");
}

/** One attempt to learn where each place's epoch ends, if it has one and its leader can tell. */
export async function epochEndsAt(layout: Layout, places: readonly Place[]): Promise<Map<Place, EpochEnd>> {
  const questions = places.flatMap((place) => {
    const { topic, partition, epoch } = place;
    const leaderEpoch = layout.leaderEpochOf(place);
    // A place with no epoch will take the leader's. Asking has the leader refuse that one if Metadata's is stale.
    return leaderEpoch === undefined ? [] : [{ place, topic, partition, epoch: epoch ?? leaderEpoch, leaderEpoch }];
  });
  const answers = await layout.askLeaders(questions, async (leader, share) => {
    const byTopic = [...groupBy(share, ({ topic }) => topic)];
    return (await allOver(byTopic.map(([topic, some]) => askEpochEnds(leader, topic, some)))).flat();
  });
  return new Map(answers.flatMap(([{ place }, end]) => (place.epoch === undefined ? [] : [[place, end]])));
}

export function positionOf(places: Iterable<Place>): TopicsPosition {
  return [...groupBy(places, ({ topic }) => topic)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([topic, share]) => {
      const id = share[0]?.topicId;
      const offsets = Object.fromEntries(share.map(({ partition, offset }) => [partition, offset]));
      const epochs = share.flatMap(({ partition, epoch }) =>
        epoch === undefined ? [] : [[partition, epoch] as const],
      );
      return {
        topic,
        ...(id !== undefined && { id }),
        offsets,
        ...(epochs.length > 0 && { epochs: Object.fromEntries(epochs) }),
      };
    });
}
