import { ClassicGroup } from "./classic/classic-group.ts";
import { restore as restoreClassic } from "./classic/storage.ts";
import { subscriptionTest as classicSubscriptionTest } from "./classic/subscription.ts";
import { CommittedOffsets } from "./committed-offsets.ts";
import { ConsumerGroup } from "./consumer/consumer-group.ts";
import { subscriptionTest as consumerSubscriptionTest } from "./consumer/offset-rules.ts";
import { restore as restoreConsumers } from "./consumer/storage.ts";
import type { GroupContext } from "./context.ts";
import { IDLE_GROUP_TIMEOUT_MS } from "./limits.ts";
import { PendingOffsets } from "./pending-offsets.ts";
import type { GroupRecord } from "./records.ts";
import type { Timers } from "./timers.ts";

/** Everything under one group id. Offsets stand apart from membership, as they outlive it, whatever its protocol. */
export class Group {
  readonly id: string;
  readonly context: GroupContext;
  readonly timers: Timers;
  readonly offsets = new CommittedOffsets();
  readonly pending = new PendingOffsets();
  membership: ClassicGroup | ConsumerGroup;
  /** False for an id that has only been asked about, and once the group is deleted. */
  exists = false;

  constructor(id: string, context: GroupContext, timers: Timers) {
    this.id = id;
    this.context = context;
    this.timers = timers;
    this.membership = new ClassicGroup(id, context, timers);
  }

  load(records: readonly GroupRecord[]): void {
    this.applyOffsets(records);
    const stored = records.find((record) => record.type === "group")?.value;
    if (stored?.kind === "consumer") {
      this.membership = new ConsumerGroup(this.id, this.context, this.timers);
      restoreConsumers(this.membership, stored, records);
    } else if (stored) {
      this.membership = new ClassicGroup(this.id, this.context, this.timers);
      restoreClassic(this.membership, stored, records);
    }
    this.exists = true;
    this.settle();
  }

  applyOffsets(records: readonly GroupRecord[]): void {
    for (const record of records) {
      if (record.type === "offset") this.offsets.apply(record);
      else if (record.type === "pending") this.pending.apply(record);
    }
  }

  /** Tells whether the members may be reading a topic. `undefined` if they are not consumers. */
  subscriptionTest(): ((topic: string) => boolean) | undefined {
    const { membership } = this;
    return membership.kind === "classic" ? classicSubscriptionTest(membership) : consumerSubscriptionTest(membership);
  }

  /** Follows every command. A group comes to exist by being used, and one that is no longer used starts to expire. */
  settle(): void {
    if (this.membership.isInUse || !this.offsets.isEmpty || !this.pending.isEmpty) {
      this.exists = true;
      this.timers.cancel({ kind: "idle" });
    } else if (this.exists && !this.timers.has({ kind: "idle" })) {
      this.timers.set({ kind: "idle" }, IDLE_GROUP_TIMEOUT_MS);
    }
  }

  /** Forgets a group whose records have been deleted. */
  erase(): void {
    this.timers.cancelAll();
    this.offsets.clear();
    this.pending.clear();
    this.membership = new ClassicGroup(this.id, this.context, this.timers);
    this.exists = false;
  }
}
