import { randomUUID } from "node:crypto";
import type { Decision, GroupError } from "../decision.ts";
import {
  MAX_GROUP_BYTES,
  MAX_GROUP_MEMBERS,
  MAX_MEMBER_BYTES,
  MAX_MEMBER_ID_PREFIX_BYTES,
  MAX_MEMBER_PROTOCOLS,
  MAX_PROTOCOL_TYPE_BYTES,
  MAX_SESSION_TIMEOUT_MS,
  MIN_SESSION_TIMEOUT_MS,
  NEW_MEMBER_TIMEOUT_MS,
} from "../limits.ts";
import type { ClassicGroup } from "./classic-group.ts";
import { bytesOf, type Member, type MemberProfile, newMember, successor } from "./member.ts";
import { type JoinOutcome, joined, joinRefused } from "./outcomes.ts";
import { electProtocol, sameNames, sameProtocols } from "./protocols.ts";
import { rebalance } from "./rebalance.ts";
import { replacementRecords } from "./storage.ts";

export interface JoinRequest extends MemberProfile {
  readonly groupId: string;
  /** Empty on a client's first join. */
  readonly memberId: string;
  readonly protocolType: string;
  /** Whether the client understands MEMBER_ID_REQUIRED (KIP-394). */
  readonly requiresMemberId: boolean;
  /** Whether the client understands `skipAssignment` (KIP-814). */
  readonly canSkipAssignment: boolean;
}

/** The checks that need no group. */
export function checkJoin(request: JoinRequest): GroupError | undefined {
  const { sessionTimeoutMs, protocols } = request;
  if (sessionTimeoutMs < MIN_SESSION_TIMEOUT_MS || sessionTimeoutMs > MAX_SESSION_TIMEOUT_MS)
    return "INVALID_SESSION_TIMEOUT";
  if (Buffer.byteLength(request.protocolType) > MAX_PROTOCOL_TYPE_BYTES) return "MESSAGE_TOO_LARGE";
  if (protocols.length > MAX_MEMBER_PROTOCOLS || bytesOf(request) > MAX_MEMBER_BYTES) return "MESSAGE_TOO_LARGE";
  return undefined;
}

export function join(group: ClassicGroup, request: JoinRequest): Decision<JoinOutcome> {
  const { memberId, instanceId } = request;
  const refused = (error: GroupError): Decision<JoinOutcome> => ({ reply: joinRefused(error, memberId) });
  if (!sharesProtocol(group, request)) return refused("INCONSISTENT_GROUP_PROTOCOL");

  const isPending = instanceId === null && group.pendingIds.has(memberId);
  const previous = memberId === "" || isPending ? group.staticMember(instanceId) : group.identify(memberId, instanceId);
  if (typeof previous === "string") return refused(previous);
  const isFull = !previous && !isPending && group.members.size + group.pendingIds.size >= MAX_GROUP_MEMBERS;
  const addedBytes = bytesOf(request) - (previous ? bytesOf(previous) : 0);
  if (isFull || group.memberBytes + addedBytes > MAX_GROUP_BYTES) return refused("GROUP_MAX_SIZE_REACHED");

  if (isPending) return add(group, memberId, request);
  if (previous?.id === memberId) return rejoin(group, previous, request);
  const id = newMemberId(request);
  if (previous) return replaceStatic(group, previous, successor(previous, id, request), request.canSkipAssignment);
  if (instanceId !== null || !request.requiresMemberId) return add(group, id, request);

  group.pendingIds.add(id);
  group.timers.set({ kind: "session", memberId: id }, request.sessionTimeoutMs);
  return { reply: joinRefused("MEMBER_ID_REQUIRED", id) };
}

function sharesProtocol(group: ClassicGroup, { protocolType, protocols }: JoinRequest): boolean {
  const fitsType = group.state === "Empty" ? protocolType !== "" : protocolType === group.protocolType;
  return fitsType && group.support.firstShared(protocols) !== undefined;
}

function newMemberId({ instanceId, clientId }: JoinRequest): string {
  const prefix = instanceId ?? clientId;
  return `${Buffer.byteLength(prefix) <= MAX_MEMBER_ID_PREFIX_BYTES ? prefix : "member"}-${randomUUID()}`;
}

function add(group: ClassicGroup, memberId: string, request: JoinRequest): Decision<JoinOutcome> {
  group.removePending(memberId);
  group.protocolType = request.protocolType;
  group.isGrowing = true;
  group.put(newMember(memberId, request));
  group.timers.set({ kind: "session", memberId }, NEW_MEMBER_TIMEOUT_MS);
  return parkAndRebalance(group, memberId, "joined");
}

function rejoin(group: ClassicGroup, member: Member, request: JoinRequest): Decision<JoinOutcome> {
  // An unchanged join is from a client that missed its answer. But a stable group's leader joins to ask for a
  // rebalance, as when a topic gains partitions.
  const isCurrent = group.state === "CompletingRebalance" || (group.state === "Stable" && member.id !== group.leaderId);
  if (isCurrent && sameProtocols(member.protocols, request.protocols)) return { reply: joined(group, member.id) };
  group.put(successor(member, member.id, request));
  return parkAndRebalance(group, member.id, "joined again");
}

/** A static member has restarted. In a stable group it takes over its old assignment, and nobody else is disturbed. */
function replaceStatic(
  group: ClassicGroup,
  previous: Member,
  next: Member,
  canSkipAssignment: boolean,
): Decision<JoinOutcome> {
  const isLeader = group.leaderId === previous.id;
  const replace = (): void => {
    group.remove(previous, "FENCED_INSTANCE_ID");
    group.put({ ...next, isNew: false });
    group.renewSession(next);
    if (isLeader) group.leaderId = next.id;
  };
  if (group.state !== "Stable" || changesProtocol(group, previous, next)) {
    replace();
    return parkAndRebalance(group, next.id, "replaced a static member");
  }

  const apply = (): void => {
    replace();
    const outcome = joined(group, next.id);
    // A leader that cannot be told to skip the assignment is told that its former self leads.
    const asLeader = canSkipAssignment ? { skipAssignment: true } : { leaderId: previous.id, members: [] };
    group.joins.answer(next.id, isLeader ? { ...outcome, ...asLeader } : outcome);
  };
  const abandon = (error: GroupError): void => group.joins.refuse(next.id, error);
  return {
    reply: group.joins.park(next.id),
    write: { records: replacementRecords(group, previous, next), apply, abandon },
  };
}

function changesProtocol(group: ClassicGroup, previous: Member, next: Member): boolean {
  if (sameNames(previous.protocols, next.protocols)) return false;
  const voters = [...group.members.values()].map((member) => (member === previous ? next : member));
  return electProtocol(voters) !== group.protocolName;
}

function parkAndRebalance(group: ClassicGroup, memberId: string, event: string): Decision<JoinOutcome> {
  const reply = group.joins.park(memberId);
  return { reply, write: rebalance(group, `${memberId} ${event}`) };
}
