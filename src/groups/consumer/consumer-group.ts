import { assert } from "../../base/assert.ts";
import { type Refusal, refuse } from "../../base/refusal.ts";
import type { GroupContext } from "../context.ts";
import { CONSUMER_SESSION_TIMEOUT_MS } from "../limits.ts";
import type { StoredConsumerGroup } from "../records.ts";
import type { Timers } from "../timers.ts";
import { bytesOf, isReconciled, type Member } from "./member.ts";
import type { PartitionKey } from "./partitions.ts";

export type ConsumerState = "Empty" | "Assigning" | "Reconciling" | "Stable";

/** The members of a group whose work the server assigns (KIP-848), with the tallies that keep a heartbeat cheap. */
export class ConsumerGroup {
  readonly kind = "consumer";
  readonly protocolType = "consumer";
  readonly id: string;
  readonly context: GroupContext;
  readonly timers: Timers;

  /** The revision of the catalog that the header's `topicsHash` is known to hold for. */
  checkedRevision: number | undefined;
  assignedAtMs = 0;

  // Epochs start at 1, since a member's epoch of 0 means that it is joining.
  #header: StoredConsumerGroup = { kind: "consumer", epoch: 1, assignmentEpoch: 1, topicsHash: "", sinceMs: 0 };
  readonly #bySlot = new Map<number, Member>();
  readonly #byId = new Map<string, Member>();
  readonly #byInstanceId = new Map<string, Member>();
  readonly #owned = new Set<PartitionKey>();
  readonly #unreconciledSlots = new Set<number>();
  #memberBytes = 0;
  #nextSlot = 0;

  constructor(id: string, context: GroupContext, timers: Timers) {
    this.id = id;
    this.context = context;
    this.timers = timers;
  }

  get header(): StoredConsumerGroup {
    return this.#header;
  }

  get sinceMs(): number {
    return this.#header.sinceMs;
  }

  get state(): ConsumerState {
    if (this.#bySlot.size === 0) return "Empty";
    if (this.#header.epoch > this.#header.assignmentEpoch) return "Assigning";
    return this.#unreconciledSlots.size > 0 ? "Reconciling" : "Stable";
  }

  get isInUse(): boolean {
    return this.#bySlot.size > 0;
  }

  get members(): ReadonlyMap<string, Member> {
    return this.#byId;
  }

  get memberBytes(): number {
    return this.#memberBytes;
  }

  get ownedCount(): number {
    return this.#owned.size;
  }

  get nextSlot(): number {
    return this.#nextSlot;
  }

  staticMember(instanceId: string | null): Member | undefined {
    return instanceId === null ? undefined : this.#byInstanceId.get(instanceId);
  }

  /** The member that a request speaks for, or why it speaks for none. */
  identify(memberId: string, instanceId: string | null): Member | Refusal<"UNKNOWN_MEMBER_ID" | "FENCED_INSTANCE_ID"> {
    if (instanceId === null) {
      const member = this.#byId.get(memberId);
      return member ?? refuse("UNKNOWN_MEMBER_ID", `Member ${memberId} is not a member of group ${this.id}.`);
    }
    const member = this.#byInstanceId.get(instanceId);
    if (!member) return refuse("UNKNOWN_MEMBER_ID", `Instance id ${instanceId} is unknown.`);
    if (member.profile.id === memberId) return member;
    return refuse("FENCED_INSTANCE_ID", `Instance id ${instanceId} now belongs to member ${member.profile.id}.`);
  }

  isOwned(partition: PartitionKey): boolean {
    return this.#owned.has(partition);
  }

  setHeader(header: StoredConsumerGroup): void {
    const isNewAssignment = header.assignmentEpoch !== this.#header.assignmentEpoch;
    this.#header = header;
    if (isNewAssignment) for (const slot of this.#bySlot.keys()) this.#unreconciledSlots.add(slot);
  }

  /** Adds a member, or replaces the one in its slot. */
  put(member: Member): void {
    const { slot, profile, revoking } = member;
    const previous = this.#bySlot.get(slot);
    const isSameMember = previous?.profile.id === profile.id;
    if (previous && isSameMember) this.#uncount(previous);
    else if (previous) this.remove(previous);

    this.#bySlot.set(slot, member);
    this.#byId.set(profile.id, member);
    if (profile.instanceId !== null) this.#byInstanceId.set(profile.instanceId, member);
    for (const partition of [...member.assigned.keys(), ...revoking.keys()]) {
      assert(!this.#owned.has(partition), "a partition has one owner");
      this.#owned.add(partition);
    }
    if (!isReconciled(member, this.#header.assignmentEpoch)) this.#unreconciledSlots.add(slot);
    this.#memberBytes += bytesOf(profile);
    this.#nextSlot = Math.max(this.#nextSlot, slot + 1);

    if (!isSameMember) this.renewSession(profile.id);
    const revocation = { kind: "revocation", memberId: profile.id } as const;
    if (revoking.size === 0) this.timers.cancel(revocation);
    else if (!isSameMember || revoking !== previous?.revoking) this.timers.set(revocation, profile.rebalanceTimeoutMs);
  }

  remove(member: Member): void {
    const memberId = member.profile.id;
    this.timers.cancel({ kind: "session", memberId });
    this.timers.cancel({ kind: "revocation", memberId });
    this.#bySlot.delete(member.slot);
    this.#byId.delete(memberId);
    this.#uncount(member);
  }

  renewSession(memberId: string): void {
    this.timers.set(
      { kind: "session", memberId },
      this.context.consumerSessionTimeoutMs ?? CONSUMER_SESSION_TIMEOUT_MS,
    );
  }

  #uncount({ slot, profile, assigned, revoking }: Member): void {
    if (profile.instanceId !== null) this.#byInstanceId.delete(profile.instanceId);
    for (const partition of [...assigned.keys(), ...revoking.keys()]) this.#owned.delete(partition);
    this.#unreconciledSlots.delete(slot);
    this.#memberBytes -= bytesOf(profile);
  }
}
