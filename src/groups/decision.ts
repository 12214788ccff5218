import type { Unavailable } from "../store/shards.ts";
import type { GroupRecord } from "./records.ts";

export type { Unavailable };

/** Kafka's name for an error. */
export type GroupError =
  | Unavailable
  | "FENCED_INSTANCE_ID"
  | "FENCED_MEMBER_EPOCH"
  | "GROUP_ID_NOT_FOUND"
  | "GROUP_MAX_SIZE_REACHED"
  | "GROUP_SUBSCRIBED_TO_TOPIC"
  | "ILLEGAL_GENERATION"
  | "INCONSISTENT_GROUP_PROTOCOL"
  | "INVALID_GROUP_ID"
  | "INVALID_REGULAR_EXPRESSION"
  | "INVALID_REQUEST"
  | "INVALID_SESSION_TIMEOUT"
  | "INVALID_TXN_STATE"
  | "MEMBER_ID_REQUIRED"
  | "MESSAGE_TOO_LARGE"
  | "NON_EMPTY_GROUP"
  | "OFFSET_METADATA_TOO_LARGE"
  | "POLICY_VIOLATION"
  | "REBALANCE_IN_PROGRESS"
  | "STALE_MEMBER_EPOCH"
  | "UNKNOWN_MEMBER_ID"
  | "UNKNOWN_TOPIC_ID"
  | "UNKNOWN_TOPIC_OR_PARTITION"
  | "UNRELEASED_INSTANCE_ID"
  | "UNSTABLE_OFFSET_COMMIT"
  | "UNSUPPORTED_ASSIGNOR"
  | "UNSUPPORTED_VERSION";

export type Status = "NONE" | GroupError;

/** A change that must be durable before it takes effect. Its records are stored all together or not at all. */
export interface Write {
  readonly records: readonly GroupRecord[];
  /** Runs once the records are stored. */
  apply(): void;
  /** Runs instead if they could not be. */
  abandon?(error: Unavailable): void;
}

/**
 * What a command makes of a group. The command itself changes only what a restart may forget: timers, parked requests
 * and a rebalance under way. The reply is sent after the write. A promise parks it, while the group takes other commands.
 */
export interface Decision<Reply> {
  readonly reply: Reply | Promise<Reply>;
  readonly write?: Write | undefined;
}
