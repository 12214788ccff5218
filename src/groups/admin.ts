import type { ClassicState } from "./classic/classic-group.ts";
import { metadataOf, NO_BYTES } from "./classic/member.ts";
import { vacatedSlots } from "./classic/storage.ts";
import type { ConsumerState } from "./consumer/consumer-group.ts";
import type { Decision, GroupError, Status, Write } from "./decision.ts";
import type { Group } from "./group.ts";
import { dropped } from "./pending-offsets.ts";

export interface GroupListing {
  readonly groupId: string;
  readonly type: "classic" | "consumer";
  readonly state: ClassicState | ConsumerState;
  readonly protocolType: string;
}

/** An empty or missing list lets every group through. Letter case does not matter. */
export interface GroupFilter {
  readonly states?: readonly string[];
  readonly types?: readonly string[];
}

export interface GroupDescription {
  readonly error: Status;
  readonly message?: string;
  readonly state: ClassicState | "Dead" | "";
  readonly protocolType: string;
  /** Empty unless the group is stable, as is each member's metadata. */
  readonly protocolName: string;
  readonly members: readonly {
    readonly memberId: string;
    readonly instanceId: string | null;
    readonly clientId: string;
    readonly clientHost: string;
    readonly metadata: Buffer;
    readonly assignment: Buffer;
  }[];
}

export function listGroups(groups: readonly Group[], { states = [], types = [] }: GroupFilter): GroupListing[] {
  const [wantsState, wantsType] = [anyOf(states), anyOf(types)];
  return groups
    .filter(({ exists, membership }) => exists && wantsState(membership.state) && wantsType(membership.kind))
    .map(({ id, membership: { kind, state, protocolType } }) => ({ groupId: id, type: kind, state, protocolType }));
}

function anyOf(names: readonly string[]): (name: string) => boolean {
  const wanted = new Set(names.map((name) => name.trim().toLowerCase()));
  return (name) => wanted.size === 0 || wanted.has(name.toLowerCase());
}

/** Describes a classic group. A client that is told of none asks for a consumer group. */
export function describeGroup({ id, exists, membership }: Group): GroupDescription {
  if (!exists || membership.kind !== "classic") {
    const message = exists ? `Group ${id} is not a classic group.` : `Group ${id} not found.`;
    return { ...describeRefused("GROUP_ID_NOT_FOUND"), message, state: "Dead" };
  }
  const { state, protocolType } = membership;
  const protocolName = state === "Stable" ? membership.protocolName : null;
  const members = [...membership.members.values()].map((member) => ({
    memberId: member.id,
    instanceId: member.instanceId,
    clientId: member.clientId,
    clientHost: member.clientHost,
    metadata: metadataOf(member, protocolName) ?? NO_BYTES,
    assignment: member.assignment,
  }));
  return { error: "NONE", state, protocolType, protocolName: protocolName ?? "", members };
}

export function describeRefused(error: GroupError): GroupDescription {
  return { error, state: "", protocolType: "", protocolName: "", members: [] };
}

export function deleteGroup(group: Group): Decision<Status> {
  if (!group.exists) return { reply: "GROUP_ID_NOT_FOUND" };
  if (group.membership.state !== "Empty") return { reply: "NON_EMPTY_GROUP" };
  return { reply: "NONE", write: erasure(group) };
}

export function erasure(group: Group): Write {
  const offsets = group.offsets.topicIds().flatMap((topicId) => group.offsets.tombstones(topicId));
  const pending = group.pending.all().map(dropped);
  const members = group.membership.kind === "classic" ? vacatedSlots(group.membership, 0) : [];
  return {
    records: [...offsets, ...pending, ...members, { type: "group", value: undefined }],
    apply: () => group.erase(),
  };
}
