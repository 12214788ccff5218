import { refuse } from "../../../base/refusal.ts";
import type { AnyRefusal } from "../outcome.ts";

export function checkAssignments(
  assignments: readonly { brokerIds: number[] }[],
  nodeId: number,
): AnyRefusal | undefined {
  if (assignments.every(({ brokerIds }) => brokerIds.length === 1 && brokerIds[0] === nodeId)) return undefined;
  return refuse("INVALID_REPLICA_ASSIGNMENT", `The only broker is ${nodeId}.`);
}
