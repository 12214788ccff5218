import type { GroupError } from "../decision.ts";
import type { ConsumerGroup } from "./consumer-group.ts";
import type { PartitionKey } from "./partitions.ts";

interface Committer {
  readonly memberId: string;
  /** The member epoch, or -1 from a client outside the group. */
  readonly generation: number;
  readonly predatesMemberEpochs?: boolean;
}

/** Says why a commit is refused, if it is. An older epoch will do for partitions held ever since (KIP-1251). */
export function admitCommit(
  group: ConsumerGroup,
  { memberId, generation: epoch, predatesMemberEpochs }: Committer,
  partitions: () => readonly PartitionKey[],
): GroupError | undefined {
  if (epoch < 0 && group.state === "Empty") return undefined;
  const member = group.members.get(memberId);
  if (!member) return "UNKNOWN_MEMBER_ID";
  if (predatesMemberEpochs) return "UNSUPPORTED_VERSION";
  if (epoch === member.epoch) return undefined;
  const isHeldSince = (key: PartitionKey): boolean =>
    (member.assigned.get(key) ?? member.revoking.get(key) ?? Infinity) <= epoch;
  return epoch < member.epoch && partitions().every(isHeldSince) ? undefined : "STALE_MEMBER_EPOCH";
}

/** A client outside the group gives no member id and a negative epoch. */
export function admitFetch(group: ConsumerGroup, memberId: string | null, epoch: number): GroupError | undefined {
  if (memberId === null && epoch < 0) return undefined;
  const member = group.members.get(memberId ?? "");
  if (!member) return "UNKNOWN_MEMBER_ID";
  return epoch === member.epoch ? undefined : "STALE_MEMBER_EPOCH";
}

export function subscriptionTest({ members, context: { catalog } }: ConsumerGroup): (topic: string) => boolean {
  if (members.size > 0) catalog.refresh();
  const topics = [...members.values()].flatMap(({ profile }) => catalog.topicsOf(profile));
  const subscribed = new Set(topics.map(({ name }) => name));
  return (topic) => subscribed.has(topic);
}
