import { ClassicGroup } from "./classic/classic-group.ts";
import { restore } from "./classic/storage.ts";
import { CommittedOffsets } from "./committed-offsets.ts";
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
  membership: ClassicGroup;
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
    restore(this.membership, records);
    this.exists = true;
    this.settle();
  }

  applyOffsets(records: readonly GroupRecord[]): void {
    for (const record of records) {
      if (record.type === "offset") this.offsets.apply(record);
      else if (record.type === "pending") this.pending.apply(record);
    }
  }

  /** Follows every command. A group comes to exist by being used, and one that is no longer used starts to expire. */
  settle(): void {
    const { state, pendingIds } = this.membership;
    if (state !== "Empty" || pendingIds.size > 0 || !this.offsets.isEmpty || !this.pending.isEmpty) {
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
