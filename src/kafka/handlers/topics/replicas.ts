import { type Refusal, refuse } from "../../../base/refusal.ts";

export function checkAssignments(
  assignments: readonly { brokerIds: number[] }[],
  nodeId: number,
): Refusal<"INVALID_REPLICA_ASSIGNMENT"> | undefined {
  if (assignments.every(({ brokerIds }) => brokerIds.length === 1 && brokerIds[0] === nodeId)) return undefined;
  return refuse("INVALID_REPLICA_ASSIGNMENT", `The only broker is ${nodeId}.`);
}
