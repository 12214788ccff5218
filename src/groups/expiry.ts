import type { Write } from "./decision.ts";
import type { Group } from "./group.ts";
import { OFFSET_RETENTION_MS } from "./limits.ts";
import { offsetWrite } from "./offsets.ts";
import type { OffsetRecord, StoredOffset } from "./records.ts";

/**
 * Deletes the offsets of topics that are gone, and those that have outlived their retention (KIP-211, KIP-496). That
 * runs from the commit, or from when the last member left if that is later. An offset stays while a member subscribes
 * to its topic or a transaction has another pending.
 */
export function expireOffsets(group: Group): Write | undefined {
  const { membership, offsets, pending, context } = group;
  const nowMs = context.clock.nowMs();
  const emptiedAtMs = membership.state === "Empty" ? membership.sinceMs : 0;
  const isDue = ({ committedAtMs, retentionMs }: StoredOffset): boolean =>
    nowMs >=
    (retentionMs === undefined
      ? Math.max(committedAtMs, emptiedAtMs) + OFFSET_RETENTION_MS
      : committedAtMs + retentionMs);

  // Worked out only for a group that has something due.
  let isSubscribed: ((topic: string) => boolean) | undefined;
  const records = offsets.topicIds().flatMap((topicId): OffsetRecord[] => {
    const topic = context.topics.byId(topicId);
    if (!topic) return offsets.tombstones(topicId);
    const due = [...offsets.ofTopic(topicId)].filter(
      ([partition, offset]) => isDue(offset) && pending.at(topicId, partition).length === 0,
    );
    if (due.length === 0) return [];
    isSubscribed ??= readingTest(group);
    return isSubscribed(topic.name)
      ? []
      : due.map(([partition]) => ({ type: "offset", topicId, partition, value: undefined }));
  });
  return offsetWrite(group, records);
}

/** Members that are no consumers, or are in the midst of a classic rebalance, may be reading anything. */
function readingTest(group: Group): (topic: string) => boolean {
  const { state } = group.membership;
  const isRebalancing = state === "PreparingRebalance" || state === "CompletingRebalance";
  return (!isRebalancing && group.subscriptionTest()) || (() => true);
}
