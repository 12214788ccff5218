import type { LeaveOutcome, LeaveRequest } from "../classic/membership.ts";
import type { Decision, Status, Write } from "../decision.ts";
import type { MemberTimeout } from "../timers.ts";
import type { ConsumerGroup } from "./consumer-group.ts";
import { AWAY_EPOCH, LEAVE_EPOCH, type Member } from "./member.ts";
import type { HeartbeatOutcome, HeartbeatRequest } from "./request.ts";
import { changeWrite } from "./storage.ts";

const RETRY_MS = 1000;

/** A member's last heartbeat. A static one that will be back keeps its partitions for the rest of its session. */
export function depart(group: ConsumerGroup, request: HeartbeatRequest): Decision<HeartbeatOutcome> {
  const { memberId, memberEpoch, instanceId } = request;
  const member = group.identify(memberId, instanceId);
  if ("error" in member) return { reply: member };
  const reply = { kind: "accepted", memberId, memberEpoch, heartbeatIntervalMs: 0, assignment: null } as const;
  if (memberEpoch === LEAVE_EPOCH) return { reply, write: removal(group, [member]) };
  return { reply, write: changeWrite(group, { put: [{ ...member, epoch: AWAY_EPOCH, revoking: new Map() }] }) };
}

/** LeaveGroup, which is how an operator removes members of either protocol. */
export function evict(group: ConsumerGroup, request: LeaveRequest): Decision<LeaveOutcome> {
  const leavers = new Set<Member>();
  const remove = (memberId: string, instanceId: string | null): Status => {
    const member = (memberId === "" && group.staticMember(instanceId)) || group.identify(memberId, instanceId);
    if ("error" in member) return member.error;
    leavers.add(member);
    return "NONE";
  };
  const members = request.members.map((each) => ({ ...each, error: remove(each.memberId, each.instanceId) }));
  return { reply: { error: "NONE", members }, write: leavers.size > 0 ? removal(group, [...leavers]) : undefined };
}

/** Removes a member that has stopped heartbeating, or has not given up its partitions in time. */
export function expireMember(group: ConsumerGroup, timeout: MemberTimeout): Write | undefined {
  const { memberId, kind } = timeout;
  const member = group.members.get(memberId);
  if (!member) return undefined;
  group.context.logger.info({ groupId: group.id, memberId, timeout: kind }, "A group member timed out");
  return { ...removal(group, [member]), abandon: () => group.timers.set(timeout, RETRY_MS) };
}

// The next heartbeat makes the assignment, so that many departures cost one.
function removal(group: ConsumerGroup, removed: readonly Member[]): Write {
  const header = { ...group.header, epoch: group.header.epoch + 1, sinceMs: group.context.clock.nowMs() };
  return changeWrite(group, { header, removed });
}
