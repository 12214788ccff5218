import { waitAtMost } from "../../../base/clock.ts";
import { inBatches } from "../../../base/in-batches.ts";
import type { Broker } from "../../../broker/broker.ts";
import { logNameOf, type Topic } from "../../../broker/topic.ts";
import { call, type Member } from "../../../cluster/cluster.ts";

const OPENED_AT_ONCE = 256;
/** A broker that stalls must not keep clients from learning of the others. */
const ASK_MS = 1000;

/** A partition's leader epoch, as its owner has it. */
type Standing = number | "offline";

interface Question {
  readonly partitions: [topicId: string, index: number][];
  /** Opening a partition begins a leader epoch, and a client that names a topic is about to need that epoch. */
  readonly opens: boolean;
}

/**
 * Stands in for an epoch that the owner does not tell. A client that knows a later one keeps it, and any other is fenced
 * and asks again. Told -1, a client forgets the epoch that it knows, and librdkafka may then read records twice.
 */
const LOWEST_EPOCH = 0;
/** For a listed partition that is not open. With the lowest, clients that list all topics would ignore its new leader. */
const NO_EPOCH = -1;

const STANDINGS = call<Question, Standing[]>("leader-epochs");

export interface Leader {
  readonly index: number;
  readonly owner: Member | undefined;
  standing: Standing;
}

export function answerForLeaders(broker: Broker): void {
  broker.cluster.answer(STANDINGS, (question) => standingsHere(broker, question));
}

/**
 * Who leads these partitions of each topic. Only the owner knows the epoch, so it is asked: without one, clients follow a
 * move but cannot check their positions against it (KIP-320).
 */
export async function leadersOf(
  broker: Broker,
  wanted: readonly { topic: Topic; indexes: readonly number[] }[],
  { opens }: Pick<Question, "opens">,
): Promise<Leader[][]> {
  const { cluster, clock } = broker;
  const byOwner = new Map<number, { owner: Member; partitions: Question["partitions"]; leaders: Leader[] }>();
  const leaders = wanted.map(({ topic, indexes }) =>
    indexes.map((index) => {
      const owner = cluster.ownerOf(logNameOf(topic.id, index));
      const leader: Leader = { index, owner, standing: owner ? LOWEST_EPOCH : "offline" };
      if (!owner) return leader;
      const share = byOwner.get(owner.nodeId) ?? { owner, partitions: [], leaders: [] };
      share.partitions.push([topic.id, index]);
      share.leaders.push(leader);
      byOwner.set(owner.nodeId, share);
      return leader;
    }),
  );
  const asked = [...byOwner.values()].map(async ({ owner, partitions, leaders }) => {
    const note = (standings: Standing[]): void =>
      leaders.forEach((leader, at) => (leader.standing = standings[at] ?? leader.standing));
    if (owner.nodeId === broker.nodeId) note(await standingsHere(broker, { partitions, opens }));
    else await waitAtMost(clock, ASK_MS, cluster.ask(owner, STANDINGS, { partitions, opens }).then(note));
  });
  await Promise.all(asked);
  return leaders;
}

/** Opens those of the partitions that this broker is to hold. */
export async function openOwn({ cluster, topics }: Broker, partitions: Question["partitions"]): Promise<void> {
  const closed = partitions.filter(
    ([id, index]) => !topics.byId(id)?.partitions.get(index)?.log && cluster.isMine(logNameOf(id, index)),
  );
  await inBatches(closed, OPENED_AT_ONCE, async ([id, index]) =>
    topics
      .byId(id)
      ?.partition(index)
      ?.use(() => {}),
  );
}

async function standingsHere(broker: Broker, { partitions, opens }: Question): Promise<Standing[]> {
  if (opens) await openOwn(broker, partitions);
  return partitions.map(([topicId, index]) => {
    const partition = broker.topics.byId(topicId)?.partitions.get(index);
    return partition?.problem ? "offline" : (partition?.log?.epoch ?? (opens ? LOWEST_EPOCH : NO_EPOCH));
  });
}
