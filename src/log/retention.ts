import type { Retention } from "./log-config.ts";
import { endOffsetOf, newestMsOf, type SegmentSummary } from "./segment-summary.ts";

/** A part of a log that retention keeps or drops whole. */
export interface Extent {
  readonly endOffset: number;
  readonly sizeBytes: number;
  /** The time that its age is counted from. */
  readonly newestMs: number;
}

export function extentOf(segment: SegmentSummary): Extent {
  return { endOffset: endOffsetOf(segment), sizeBytes: segment.sizeBytes, newestMs: newestMsOf(segment) };
}

/** The highest offset up to `offset` at which an extent ends, or 0. */
export function lastEndWithin(extents: readonly Extent[], offset: number): number {
  return extents.findLast(({ endOffset }) => endOffset <= offset)?.endOffset ?? 0;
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
export function retainFrom(
  extents: readonly Extent[],
  { retentionMs, retentionBytes }: Retention,
  nowMs: number,
): number {
  let remainingBytes = extents.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  let offset = 0;
  for (const { endOffset, sizeBytes, newestMs } of extents) {
    remainingBytes -= sizeBytes;
    const isTooOld = retentionMs >= 0 && nowMs - newestMs > retentionMs;
    const isSurplus = retentionBytes >= 0 && remainingBytes >= retentionBytes;
    if (!isTooOld && !isSurplus) break;
    offset = Math.max(offset, endOffset);
  }
  return offset;
}
