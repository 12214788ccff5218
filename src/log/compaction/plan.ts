import type { LogConfig } from "../log-config.ts";
import { baseOffsetOf, endOffsetOf, newestMsOf, type SegmentSummary } from "../segment-summary.ts";

/** Below this offset, no key has two records. */
export function cleanOffsetOf(sealed: readonly SegmentSummary[]): number {
  let offset = 0;
  for (const segment of sealed) {
    offset = segment.cleaned?.offset ?? baseOffsetOf(segment);
    if (offset < endOffsetOf(segment)) break;
  }
  return offset;
}

/** Where a clean should end, if Kafka's rules say that one is due. Only whole segments below `stableOffset` count. */
export function planClean(
  sealed: readonly SegmentSummary[],
  stableOffset: number,
  { minDirtyRatio, minCompactionLagMs, maxCompactionLagMs }: LogConfig,
  nowMs: number,
): number | undefined {
  const cleanOffset = cleanOffsetOf(sealed);
  let endOffset = cleanOffset;
  let cleanBytes = 0;
  let dirtyBytes = 0;
  let isOverdue = false;
  for (const segment of sealed) {
    if (endOffsetOf(segment) <= cleanOffset) {
      cleanBytes += segment.sizeBytes;
      continue;
    }
    const isTooNew = minCompactionLagMs > 0 && nowMs - newestMsOf(segment) < minCompactionLagMs;
    if (isTooNew || endOffsetOf(segment) > stableOffset) break;
    endOffset = endOffsetOf(segment);
    dirtyBytes += segment.sizeBytes;
    isOverdue ||= nowMs - segment.firstWriteMs > maxCompactionLagMs;
  }
  // Waiting for the last horizon, not the first, spares a clean for each.
  const horizons = sealed.flatMap(({ cleaned }) => cleaned?.horizons ?? []);
  const hasExpired = horizons.length > 0 && horizons.every(({ atMs }) => atMs <= nowMs);
  return isOverdue || hasExpired || dirtyBytes > minDirtyRatio * (cleanBytes + dirtyBytes) ? endOffset : undefined;
}

/** Whether `next` may join a rewrite that began with `first` and holds `sizeBytes` so far. */
export function canMerge(first: SegmentSummary, sizeBytes: number, next: SegmentSummary, config: LogConfig): boolean {
  // Retention drops whole segments, so one that kept taking in newer records would never grow old.
  const isTooLong = config.retentionMs >= 0 && next.lastWriteMs - first.firstWriteMs > config.segmentMs;
  return !isTooLong && sizeBytes + next.sizeBytes <= config.segmentBytes;
}
