/**
 * Spreads partitions as evenly as the subscriptions allow, and moves few. Members keep what they had, free partitions
 * go to the least loaded, and then the most loaded hand partitions on for as long as that evens the load. Where
 * subscriptions differ this can take a chain of members, each of which takes from one topic and gives from another.
 */
import { present } from "../../base/assert.ts";
import type { KnownTopic } from "../context.ts";
import { type PartitionKey, partitionKey, splitKey } from "./partitions.ts";
import { remembered } from "./remembered.ts";
import { audiences, type Subscriber } from "./subscriber.ts";

class Share {
  readonly topics: readonly KnownTopic[];
  readonly held = new Map<KnownTopic, PartitionKey[]>();
  load = 0;

  constructor(topics: readonly KnownTopic[]) {
    this.topics = topics;
  }

  take(topic: KnownTopic, key: PartitionKey): void {
    remembered(this.held, topic, () => []).push(key);
    this.load++;
  }

  /** Gives up the partition that it took last. The topic goes to the back, so that all topics are spread in turn. */
  give(topic: KnownTopic): PartitionKey {
    const keys = present(this.held.get(topic), "a held topic");
    const key = present(keys.pop(), "a held partition");
    this.held.delete(topic);
    if (keys.length > 0) this.held.set(topic, keys);
    this.load--;
    return key;
  }
}

type Audiences = ReadonlyMap<KnownTopic, readonly Share[]>;

export function assignUniformly(subscribers: readonly Subscriber[]): Set<PartitionKey>[] {
  const kept = new Set<PartitionKey>();
  const indexes = new Map<readonly KnownTopic[], Map<string, KnownTopic>>();
  const shares = subscribers.map(({ topics, previous }) => {
    const share = new Share(topics);
    const byId = remembered(indexes, topics, () => new Map(topics.map((topic) => [topic.id, topic])));
    for (const key of previous) {
      const topic = byId.get(splitKey(key).topicId);
      if (!topic) continue;
      share.take(topic, key);
      kept.add(key);
    }
    return share;
  });

  const byTopic = audiences(shares);
  // Topics with little choice go first, which leaves less to even out.
  for (const [topic, audience] of [...byTopic].sort(([, a], [, b]) => a.length - b.length)) {
    for (let partition = 0; partition < topic.partitionCount; partition++) {
      const key = partitionKey(topic.id, partition);
      if (!kept.has(key)) lightest(audience).take(topic, key);
    }
  }

  for (let donors = shares; donors.length > 0; ) {
    const stuck = relieve(
      donors.reduce((a, b) => (b.load > a.load ? b : a)),
      byTopic,
    );
    if (stuck) donors = donors.filter((share) => !stuck.has(share));
  }
  return shares.map(({ held }) => new Set([...held.values()].flat()));
}

function lightest(shares: readonly Share[]): Share {
  return shares.reduce((a, b) => (b.load < a.load ? b : a));
}

/**
 * Moves one partition's load from the heaviest donor, by the shortest chain, to a member with at least two fewer. If
 * there is none, returns all whom the donor can reach: they can reach nobody lighter either.
 */
function relieve(donor: Share, byTopic: Audiences): Set<Share> | undefined {
  const reached = new Set([donor]);
  const suppliers = new Map<Share, { from: Share; topic: KnownTopic }>();
  const tried = new Set<KnownTopic>();
  // A set's iteration takes in what is added on the way, so this is a search by breadth.
  for (const from of reached) {
    for (const topic of from.held.keys()) {
      if (tried.has(topic)) continue;
      tried.add(topic);
      const audience = present(byTopic.get(topic), "a held topic's audience");
      let taker = lightest(audience);
      if (taker.load <= donor.load - 2) {
        suppliers.set(taker, { from, topic });
        for (let link = suppliers.get(taker); link; link = suppliers.get(taker)) {
          taker.take(link.topic, link.from.give(link.topic));
          taker = link.from;
        }
        return undefined;
      }
      for (const share of audience) {
        if (!reached.has(share)) suppliers.set(share, { from, topic });
        reached.add(share);
      }
    }
  }
  return reached;
}
