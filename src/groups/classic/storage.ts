import { present } from "../../base/assert.ts";
import type { Write } from "../decision.ts";
import type { GroupRecord, StoredClassicGroup } from "../records.ts";
import type { ClassicGroup } from "./classic-group.ts";
import { type Member, newMember, ownCopy } from "./member.ts";

/** Stores the current generation with these members, which then take the place of the group's own. */
export function generationWrite(group: ClassicGroup, members: readonly Member[]): Write {
  const sinceMs = group.context.clock.nowMs();
  const slotted = members.map((member, slot) => ({ ...member, slot }));
  return {
    records: [groupRecord(group, { sinceMs }), ...slotted.map(memberRecord), ...vacatedSlots(group, members.length)],
    apply: () => install(group, sinceMs, slotted),
  };
}

/** Puts a static member's successor in its slot of the stored generation. */
export function replacementRecords(group: ClassicGroup, previous: Member, next: Member): GroupRecord[] {
  const leadership = group.leaderId === previous.id ? [groupRecord(group, { leaderId: next.id })] : [];
  return [...leadership, memberRecord(next)];
}

/** Resumes the stored generation. Each member gets a whole session in which to find the coordinator again. */
export function restore(group: ClassicGroup, stored: StoredClassicGroup, records: readonly GroupRecord[]): void {
  group.generation = stored.generation;
  group.protocolType = stored.protocolType;
  group.protocolName = stored.protocolName;
  group.leaderId = stored.leaderId;
  const members = records
    .filter((record) => record.type === "member")
    .sort((a, b) => a.slot - b.slot)
    .map(({ slot, value }): Member => {
      const { id, assignment, ...profile } = present(value, "a stored member");
      const protocols = profile.protocols.map(({ name, metadata }) => ({
        name,
        metadata: Buffer.from(metadata, "base64"),
      }));
      const member = newMember(id, { ...profile, protocols });
      return { ...member, assignment: ownCopy(Buffer.from(assignment, "base64")), slot, isNew: false };
    });
  install(group, stored.sinceMs, members);
  for (const member of members) group.renewSession(member);
}

function install(group: ClassicGroup, sinceMs: number, members: readonly Member[]): void {
  for (const member of members) group.put(member);
  group.state = members.length > 0 ? "Stable" : "Empty";
  group.sinceMs = sinceMs;
  group.storedSlots = members.length;
}

function groupRecord(group: ClassicGroup, changes: Partial<StoredClassicGroup>): GroupRecord {
  const { kind, generation, protocolType, protocolName, leaderId, sinceMs } = group;
  return { type: "group", value: { kind, generation, protocolType, protocolName, leaderId, sinceMs, ...changes } };
}

function memberRecord(member: Member): GroupRecord {
  const { id, instanceId, clientId, clientHost, sessionTimeoutMs, rebalanceTimeoutMs } = member;
  const protocols = member.protocols.map(({ name, metadata }) => ({ name, metadata: metadata.toString("base64") }));
  const assignment = member.assignment.toString("base64");
  return {
    type: "member",
    slot: present(member.slot, "the slot of a member of a stable group"),
    value: { id, instanceId, clientId, clientHost, sessionTimeoutMs, rebalanceTimeoutMs, protocols, assignment },
  };
}

export function vacatedSlots(group: ClassicGroup, firstSlot: number): GroupRecord[] {
  const length = Math.max(group.storedSlots - firstSlot, 0);
  return Array.from({ length }, (_, index) => ({ type: "member", slot: firstSlot + index, value: undefined }));
}
