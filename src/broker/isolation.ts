import type { PartitionLog } from "../log/partition-log.ts";

export type Isolation = "uncommitted" | "committed";

/** Where the log ends for a reader. One that wants committed records stops at the first open transaction. */
export function readableEnd(log: PartitionLog, isolation: Isolation): number {
  return isolation === "committed" ? log.stableOffset : log.endOffset;
}
