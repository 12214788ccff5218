import type { Unavailable } from "../store/shards.ts";
import type { Producer, Transaction } from "./transaction.ts";

/** Kafka's name for an error, as the newest clients know it. */
export type TransactionError =
  | Unavailable
  | "CONCURRENT_TRANSACTIONS"
  | "INVALID_PRODUCER_ID_MAPPING"
  | "INVALID_REQUEST"
  | "INVALID_TRANSACTION_TIMEOUT"
  | "INVALID_TXN_STATE"
  | "POLICY_VIOLATION"
  | "PRODUCER_FENCED"
  | "TRANSACTION_ABORTABLE"
  | "TRANSACTIONAL_ID_NOT_FOUND";

export type Status = "NONE" | TransactionError;

export interface Decision {
  /** On success, who the producer is from here on. */
  readonly reply: Producer | TransactionError;
  /** Replaces the transaction, and is durable before the reply is sent. `null` forgets the id. */
  readonly next?: Transaction | null;
  /** Set where a restart that finds the earlier record comes to `next` again, so that storing it can wait. */
  readonly isRecoverable?: boolean;
}

/** A decision that needs a producer id that was never used is a function of that id. */
export type Proposal = Decision | ((freshProducerId: number) => Decision);

/** Changes nothing itself. `current` is missing when the id is unknown. */
export type Command = (current: Transaction | undefined, nowMs: number) => Proposal;
