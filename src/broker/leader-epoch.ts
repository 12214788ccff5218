import { type Refusal, refuse } from "../base/refusal.ts";
import type { PartitionLog } from "../log/partition-log.ts";

export type EpochRefusal = Refusal<"FENCED_LEADER_EPOCH" | "UNKNOWN_LEADER_EPOCH">;

/** A client that names a leader epoch is served only under that one, so that it notices a change (KIP-320). */
export function checkLeaderEpoch({ epoch }: PartitionLog, clientEpoch: number): EpochRefusal | undefined {
  if (clientEpoch === -1 || clientEpoch === epoch) return undefined;
  return refuse(clientEpoch < epoch ? "FENCED_LEADER_EPOCH" : "UNKNOWN_LEADER_EPOCH", `The leader epoch is ${epoch}.`);
}
