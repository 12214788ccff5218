import type { Refusal } from "../../base/refusal.ts";
import { ErrorCode, type ErrorName } from "../../protocol/error-codes.ts";

export type AnyRefusal = Refusal<ErrorName>;

export function errorOf({ error, message }: AnyRefusal): { errorCode: number; errorMessage: string } {
  return { errorCode: ErrorCode[error], errorMessage: message };
}

/** The error fields for an outcome that carries nothing else. */
export function statusOf(outcome: { kind: "done" } | AnyRefusal): { errorCode: number; errorMessage: string | null } {
  return outcome.kind === "refused" ? errorOf(outcome) : { errorCode: ErrorCode.NONE, errorMessage: null };
}
