import type { TimestampRules } from "../records/check.ts";
import type { TopicConfig } from "./topic-config.ts";

/** What a topic's config asks of each produced batch. */
export function batchRules(config: TopicConfig, nowMs: number): TimestampRules {
  if (config.usesLogAppendTime) return { minTimestampMs: -Infinity, maxTimestampMs: Infinity };
  return { minTimestampMs: nowMs - config.maxTimestampLagMs, maxTimestampMs: nowMs + config.maxTimestampLeadMs };
}
