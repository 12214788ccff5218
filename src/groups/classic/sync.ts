import type { Decision, Write } from "../decision.ts";
import { MAX_ASSIGNMENT_BYTES, MAX_GROUP_BYTES } from "../limits.ts";
import type { ClassicGroup } from "./classic-group.ts";
import { NO_BYTES, ownCopy } from "./member.ts";
import { currentMember, type MemberClaim } from "./membership.ts";
import { type SyncOutcome, synced, syncRefused } from "./outcomes.ts";
import { startJoinPhase } from "./rebalance.ts";
import { generationWrite } from "./storage.ts";

interface Assignment {
  readonly memberId: string;
  readonly assignment: Buffer;
}

export interface SyncRequest extends MemberClaim {
  readonly groupId: string;
  /** Checked against the group's where the client gives them (KIP-559). */
  readonly protocolType: string | null;
  readonly protocolName: string | null;
  /** Only the leader's count. A member that it leaves out gets an empty assignment. */
  readonly assignments: readonly Assignment[];
}

export function sync(group: ClassicGroup, request: SyncRequest): Decision<SyncOutcome> {
  const member = currentMember(group, request);
  if (typeof member === "string") return { reply: syncRefused(member) };
  const sameType = (request.protocolType ?? group.protocolType) === group.protocolType;
  const sameName = (request.protocolName ?? group.protocolName) === group.protocolName;
  if (!sameType || !sameName) return { reply: syncRefused("INCONSISTENT_GROUP_PROTOCOL") };
  if (group.state === "PreparingRebalance") return { reply: syncRefused("REBALANCE_IN_PROGRESS") };
  const assigns = group.state === "CompletingRebalance" && member.id === group.leaderId;
  if (assigns && isTooLarge(request.assignments)) return { reply: syncRefused("MESSAGE_TOO_LARGE") };

  group.unsyncedIds.delete(member.id);
  if (group.unsyncedIds.size === 0) group.timers.cancel({ kind: "sync" });
  if (group.state === "Stable") return { reply: synced(group, member) };
  return { reply: group.syncs.park(member.id), write: assigns ? assign(group, request.assignments) : undefined };
}

function isTooLarge(assignments: readonly Assignment[]): boolean {
  const sizes = assignments.map(({ assignment }) => assignment.length);
  return (
    sizes.some((size) => size > MAX_ASSIGNMENT_BYTES) || sizes.reduce((sum, size) => sum + size, 0) > MAX_GROUP_BYTES
  );
}

function assign(group: ClassicGroup, assignments: readonly Assignment[]): Write {
  const byMemberId = new Map(assignments.map(({ memberId, assignment }) => [memberId, assignment]));
  const members = [...group.members.values()].map((member) => ({
    ...member,
    assignment: ownCopy(byMemberId.get(member.id) ?? NO_BYTES),
  }));
  const write = generationWrite(group, members);
  return {
    records: write.records,
    apply() {
      write.apply();
      for (const member of members.filter(({ id }) => group.syncs.has(id))) {
        group.syncs.answer(member.id, synced(group, member));
        group.renewSession(member);
      }
      const { id: groupId, generation, protocolName } = group;
      group.context.logger.info({ groupId, generation, protocolName, members: members.length }, "Group is stable");
    },
    abandon: (error) => startJoinPhase(group, "the assignment could not be stored", error),
  };
}
