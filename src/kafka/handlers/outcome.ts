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

/** The keys that more than one item has. Kafka refuses each such item, as the request contradicts itself. */
export function repeatedKeys<T>(items: readonly T[], keyOf: (item: T) => string): Set<string> {
  const seen = new Set<string>();
  return new Set(items.map(keyOf).filter((key) => seen.has(key) || !seen.add(key)));
}

/** One item for each key, in the order of first mention. */
export function distinctBy<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}
