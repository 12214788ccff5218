import type { BatchRules } from "../records/check.ts";
import type { TopicConfig } from "./topic-config.ts";

/** What a topic's config asks of each produced batch. */
export function batchRules(config: TopicConfig, nowMs: number): BatchRules {
  const { usesLogAppendTime, maxTimestampLagMs, maxTimestampLeadMs, compacts } = config;
  return {
    minTimestampMs: usesLogAppendTime ? -Infinity : nowMs - maxTimestampLagMs,
    maxTimestampMs: usesLogAppendTime ? Infinity : nowMs + maxTimestampLeadMs,
    needsKeys: compacts,
  };
}
