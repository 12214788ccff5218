import type { Decision, GroupError, Status, Write } from "../decision.ts";
import type { ClassicGroup } from "./classic-group.ts";
import type { Member } from "./member.ts";
import { rebalance } from "./rebalance.ts";

interface MemberIdentity {
  readonly memberId: string;
  readonly instanceId: string | null;
}

/** Who a request says it is from. A client outside any group gives generation -1 and no ids. */
export interface MemberClaim extends MemberIdentity {
  readonly generation: number;
}

export interface LeaveRequest {
  readonly groupId: string;
  /** An operator removes a static member by its instance id alone, with an empty member id. */
  readonly members: readonly MemberIdentity[];
}

export interface LeaveOutcome {
  readonly error: Status;
  readonly members: readonly (MemberIdentity & { readonly error: Status })[];
}

export function currentMember(group: ClassicGroup, claim: MemberClaim): Member | GroupError {
  const member = group.identify(claim.memberId, claim.instanceId);
  if (typeof member === "string") return member;
  return claim.generation === group.generation ? member : "ILLEGAL_GENERATION";
}

export function heartbeat(group: ClassicGroup, claim: MemberClaim): Status {
  const member = currentMember(group, claim);
  if (typeof member === "string") return member;
  group.renewSession(member);
  return group.state === "PreparingRebalance" ? "REBALANCE_IN_PROGRESS" : "NONE";
}

export type CommitKind = "plain" | "transactional";

/** Says why a commit is refused, if it is. A plain one that is admitted counts as a heartbeat. */
export function admitCommit(group: ClassicGroup, claim: MemberClaim, kind: CommitKind): GroupError | undefined {
  if (claim.generation < 0 && group.state === "Empty") return undefined;
  const member = currentMember(group, claim);
  if (typeof member === "string") return member;
  if (kind === "transactional") return undefined;
  if (group.state === "CompletingRebalance") return "REBALANCE_IN_PROGRESS";
  group.renewSession(member);
  return undefined;
}

export function leave(group: ClassicGroup, request: LeaveRequest): Decision<LeaveOutcome> {
  const sizeBefore = group.members.size;
  const members = request.members.map((identity) => ({ ...identity, error: removeLeaver(group, identity) }));
  const endsWait = group.state === "PreparingRebalance";
  const write = endsWait || group.members.size < sizeBefore ? rebalance(group, "a member left") : undefined;
  return { reply: { error: "NONE", members }, write };
}

function removeLeaver(group: ClassicGroup, { memberId, instanceId }: MemberIdentity): Status {
  if (group.removePending(memberId)) return "NONE";
  const member =
    memberId === "" ? (group.staticMember(instanceId) ?? "UNKNOWN_MEMBER_ID") : group.identify(memberId, instanceId);
  if (typeof member === "string") return member;
  group.remove(member);
  return "NONE";
}

export function expireSession(group: ClassicGroup, memberId: string): Write | undefined {
  const reason = `the session of ${memberId} expired`;
  const member = group.members.get(memberId);
  if (!member) {
    group.removePending(memberId);
    return group.state === "PreparingRebalance" ? rebalance(group, reason) : undefined;
  }
  // A member cannot heartbeat behind its own parked request. Its session starts again with the answer.
  if (!member.isNew && (group.joins.has(memberId) || group.syncs.has(memberId))) return undefined;
  group.remove(member);
  return rebalance(group, reason);
}
