import type { GroupError, Status } from "../decision.ts";
import type { ClassicGroup } from "./classic-group.ts";
import { type Member, metadataOf, NO_BYTES } from "./member.ts";

export interface JoinOutcome {
  readonly error: Status;
  readonly memberId: string;
  readonly generation: number;
  readonly protocolType: string | null;
  readonly protocolName: string | null;
  readonly leaderId: string;
  /** Tells a leader that the assignment stands (KIP-814). */
  readonly skipAssignment: boolean;
  /** Only the leader is told of the members. */
  readonly members: readonly {
    readonly memberId: string;
    readonly instanceId: string | null;
    readonly metadata: Buffer;
  }[];
}

export interface SyncOutcome {
  readonly error: Status;
  readonly protocolType: string | null;
  readonly protocolName: string | null;
  readonly assignment: Buffer;
}

export function joined(group: ClassicGroup, memberId: string): JoinOutcome {
  const { generation, protocolType, protocolName } = group;
  const leaderId = group.leaderId ?? "";
  const members = (memberId === leaderId ? [...group.members.values()] : []).map((member) => ({
    memberId: member.id,
    instanceId: member.instanceId,
    metadata: metadataOf(member, protocolName) ?? NO_BYTES,
  }));
  return { error: "NONE", memberId, generation, protocolType, protocolName, leaderId, skipAssignment: false, members };
}

export function joinRefused(error: GroupError, memberId: string): JoinOutcome {
  return {
    error,
    memberId,
    generation: -1,
    protocolType: null,
    protocolName: null,
    leaderId: "",
    skipAssignment: false,
    members: [],
  };
}

export function synced({ protocolType, protocolName }: ClassicGroup, { assignment }: Member): SyncOutcome {
  return { error: "NONE", protocolType, protocolName, assignment };
}

export function syncRefused(error: GroupError): SyncOutcome {
  return { error, protocolType: null, protocolName: null, assignment: NO_BYTES };
}
