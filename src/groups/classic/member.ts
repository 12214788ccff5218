export const NO_BYTES = Buffer.alloc(0);

export interface Protocol {
  readonly name: string;
  readonly metadata: Buffer;
}

/** What a client says of itself when it joins. */
export interface MemberProfile {
  /** Set for a static member (KIP-345). */
  readonly instanceId: string | null;
  readonly clientId: string;
  readonly clientHost: string;
  readonly sessionTimeoutMs: number;
  readonly rebalanceTimeoutMs: number;
  /** In order of preference. */
  readonly protocols: readonly Protocol[];
}

export interface Member extends MemberProfile {
  readonly id: string;
  assignment: Buffer;
  /** Its place in the stored generation; `undefined` until it has been in one. */
  slot: number | undefined;
  /** Its first join has not been answered yet. */
  isNew: boolean;
}

export function newMember(id: string, profile: MemberProfile): Member {
  const { instanceId, clientId, clientHost, sessionTimeoutMs, rebalanceTimeoutMs } = profile;
  const protocols = profile.protocols.map(({ name, metadata }) => ({ name, metadata: ownCopy(metadata) }));
  const kept = { instanceId, clientId, clientHost, sessionTimeoutMs, rebalanceTimeoutMs, protocols };
  return { ...kept, id, assignment: NO_BYTES, slot: undefined, isNew: true };
}

/** The member that a later join makes of `previous`. */
export function successor(previous: Member, id: string, profile: MemberProfile): Member {
  const { instanceId, assignment, slot, isNew } = previous;
  return { ...newMember(id, profile), instanceId, assignment, slot, isNew };
}

/** Bytes in memory of their own. A view keeps the whole request alive, and `Buffer.from` a slab of the shared pool. */
export function ownCopy(bytes: Buffer): Buffer {
  const copy = Buffer.alloc(bytes.length);
  bytes.copy(copy);
  return copy;
}

export function metadataOf(member: Member, protocolName: string | null): Buffer | undefined {
  return member.protocols.find(({ name }) => name === protocolName)?.metadata;
}

export function bytesOf({ instanceId, clientId, protocols }: MemberProfile): number {
  const idBytes = Buffer.byteLength(instanceId ?? "") + Buffer.byteLength(clientId);
  return protocols.reduce((sum, { name, metadata }) => sum + Buffer.byteLength(name) + metadata.length, idBytes);
}
