import { ErrorCode, type ErrorName, errorNameOf, isRetriable } from "../protocol/error-codes.ts";
import { type Address, formatAddress } from "./address.ts";

/** A broker could not be reached or stopped answering. A request that was under way may have taken effect. */
export class ConnectionError extends Error {
  override readonly name = "ConnectionError";

  constructor(address: Address, reason: string, options?: ErrorOptions) {
    super(`No answer from ${formatAddress(address)}: ${reason}.`, options);
  }
}

/** A broker's refusal. */
export class KafkaError extends Error {
  override readonly name = "KafkaError";
  readonly error: ErrorName;
  isRetriable: boolean;

  /** `action` completes "Cannot ...". */
  constructor(code: number, action: string, explanation?: string | null, canRetry = isRetriable(code)) {
    const error = errorNameOf(code);
    const reason = explanation?.replace(/\.$/, "") || error.toLowerCase().replaceAll("_", " ");
    super(`Cannot ${action}: ${reason} (${error}).`);
    this.error = error;
    this.isRetriable = canRetry;
  }

  /** For a caller that knows how to get past it. */
  asRetriable(): this {
    this.isRetriable = true;
    return this;
  }
}

interface Outcome {
  readonly errorCode: number;
  readonly errorMessage?: string | null;
}

/** Returns a part of a response, unless it is missing or holds an error. */
export function accepted<T extends Outcome>(outcome: T | undefined, action: string): T {
  if (outcome === undefined) throw new KafkaError(ErrorCode.UNKNOWN_SERVER_ERROR, action, "the broker left it out");
  if (outcome.errorCode !== ErrorCode.NONE) throw new KafkaError(outcome.errorCode, action, outcome.errorMessage);
  return outcome;
}
