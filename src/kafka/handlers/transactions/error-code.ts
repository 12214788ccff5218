import { ErrorCode, type ErrorName } from "../../../protocol/error-codes.ts";

/** PRODUCER_FENCED came with KIP-588. Clients from before take INVALID_PRODUCER_EPOCH to mean the same. */
export function errorCodeOf(error: ErrorName, { knowsFenced }: { knowsFenced: boolean }): number {
  return ErrorCode[error === "PRODUCER_FENCED" && !knowsFenced ? "INVALID_PRODUCER_EPOCH" : error];
}
