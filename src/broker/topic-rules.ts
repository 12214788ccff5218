import { type Refusal, refuse } from "../base/refusal.ts";

export const MAX_NAME_LENGTH = 249;
export const MAX_TOPIC_PARTITIONS = 10_000;
export const MAX_PARTITIONS = 50_000;

export function checkTopicName(name: string): Refusal<"INVALID_TOPIC_EXCEPTION"> | undefined {
  if (name.length <= MAX_NAME_LENGTH && /^[\w.-]+$/.test(name) && name !== "." && name !== "..") return undefined;
  return refuse(
    "INVALID_TOPIC_EXCEPTION",
    `A topic name is 1 to ${MAX_NAME_LENGTH} ASCII letters, digits, dots, underscores or dashes, and not "." or "..".`,
  );
}

/** Kafka keeps apart no two names that differ only in dots and underscores, as their metrics would share a name. */
export const collisionKeyOf = (name: string): string => name.replaceAll(".", "_");

export function checkPartitionLimits(inTopic: number, inAll: number): Refusal<"POLICY_VIOLATION"> | undefined {
  if (inTopic <= MAX_TOPIC_PARTITIONS && inAll <= MAX_PARTITIONS) return undefined;
  return refuse(
    "POLICY_VIOLATION",
    `A topic has at most ${MAX_TOPIC_PARTITIONS} partitions, and all topics together at most ${MAX_PARTITIONS}.`,
  );
}
