/**
 * Moves a member towards its target so that no partition has two owners. The member first gives up what it must lose,
 * and keeps its epoch until it says that it has. It then takes the epoch of the assignment, and each partition of its
 * target as soon as nobody owns it.
 */
import type { ConsumerGroup } from "./consumer-group.ts";
import { type Grants, isReconciled, type Member } from "./member.ts";
import type { PartitionKey } from "./partitions.ts";

/** `reported` is what the member says that it owns, if it says. Returns the same member if it can take no step. */
export function reconcile(
  group: ConsumerGroup,
  member: Member,
  assignmentEpoch: number,
  reported: readonly PartitionKey[] | undefined,
  isJoining: boolean,
): Member {
  if (isReconciled(member, assignmentEpoch)) return member;
  const mayHold = (grants: Grants): boolean => grants.size > 0 && (reported?.some((key) => grants.has(key)) ?? true);
  if (mayHold(member.revoking)) return member;

  const assigned = new Map([...member.assigned].filter(([key]) => member.target.has(key)));
  const revoking = new Map([...member.assigned].filter(([key]) => !member.target.has(key)));
  // A report sent before the member hears of a revocation proves little: the Java client reports nothing while it looks
  // up a topic's name, and then takes all that it was given. Only one that already fits would never be sent again.
  const fits = reported?.length === assigned.size && reported.every((key) => assigned.has(key));
  // A member that joins has given up all that it had, and needs an epoch.
  if (revoking.size > 0 && !fits && !isJoining) return { ...member, previousEpoch: member.epoch, assigned, revoking };

  for (const key of member.target) {
    if (!group.isOwned(key) || member.revoking.has(key)) assigned.set(key, assignmentEpoch);
  }
  const isWaiting =
    member.epoch === assignmentEpoch && member.revoking.size === 0 && assigned.size === member.assigned.size;
  return isWaiting
    ? member
    : { ...member, epoch: assignmentEpoch, previousEpoch: member.epoch, assigned, revoking: new Map() };
}
