import type { LogConfig } from "./log-config.ts";
import { endOffsetOf, newestMsOf, type SegmentSummary } from "./segment-summary.ts";

/** The highest offset up to `offset` at which a segment ends, or 0. */
export function segmentEndWithin(segments: readonly SegmentSummary[], offset: number): number {
  const last = segments.findLast((segment) => segment.sizeBytes > 0 && endOffsetOf(segment) <= offset);
  return last ? endOffsetOf(last) : 0;
}

/** The size of the segments that end above `offset` and at or below `endOffset`. */
export function bytesBetween(segments: readonly SegmentSummary[], offset: number, endOffset: number): number {
  const within = segments.filter((segment) => endOffsetOf(segment) > offset && endOffsetOf(segment) <= endOffset);
  return within.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
}

/**
 * The offset below which retention lets records go, or 0. As in Kafka, whole segments go, oldest first: one whose
 * newest record is too old, or one without which the partition is still at its size limit.
 */
export function retainFrom(segments: readonly SegmentSummary[], config: LogConfig, nowMs: number): number {
  let remainingBytes = segments.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  let offset = 0;
  for (const segment of segments) {
    remainingBytes -= segment.sizeBytes;
    const isTooOld = config.retentionMs >= 0 && nowMs - newestMsOf(segment) > config.retentionMs;
    const isSurplus = config.retentionBytes >= 0 && remainingBytes >= config.retentionBytes;
    if (!isTooOld && !isSurplus) break;
    offset = Math.max(offset, endOffsetOf(segment));
  }
  return offset;
}
