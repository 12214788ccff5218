import { MIB } from "../base/units.ts";
import type { BatchHeader } from "../records/header.ts";
import type { AbortedTransaction } from "./aborted.ts";

/** A lookup by time reads about this much. */
export const STRETCH_BYTES = MIB;

/** A run of a segment's batches. */
export interface Stretch {
  readonly baseOffset: number;
  endOffset: number;
  sizeBytes: number;
  maxTimestampMs: number;
}

/** The tombstones and markers among these offsets stay until `atMs`. */
export interface Horizon {
  readonly baseOffset: number;
  readonly endOffset: number;
  readonly atMs: number;
}

/** What retention, lookups by time and committed reads need to know of a segment. Stored as JSON when the segment is sealed. */
export interface SegmentSummary {
  sizeBytes: number;
  maxBatchBytes: number;
  maxTimestampMs: number;
  firstWriteMs: number;
  lastWriteMs: number;
  readonly stretches: Stretch[];
  /** The transactions whose abort markers lie in the segment. */
  readonly aborted: AbortedTransaction[];
  /**
   * Set by compaction, which has come as far as `offset`. Tombstones and markers below that have passed their horizon
   * unless it is listed. The records of the segment's aborted transactions are gone, so it lists none.
   */
  readonly cleaned?: { readonly offset: number; readonly horizons: readonly Horizon[] };
}

export function emptySummary(): SegmentSummary {
  return {
    sizeBytes: 0,
    maxBatchBytes: 0,
    maxTimestampMs: -1,
    firstWriteMs: 0,
    lastWriteMs: 0,
    stretches: [],
    aborted: [],
  };
}

export function addToSummary(summary: SegmentSummary, header: BatchHeader, nowMs: number): void {
  const { baseOffset, endOffset, sizeBytes, maxTimestampMs } = header;
  const last = summary.stretches.at(-1);
  if (!last) summary.firstWriteMs = nowMs;
  if (!last || last.sizeBytes >= STRETCH_BYTES) {
    summary.stretches.push({ baseOffset, endOffset, sizeBytes, maxTimestampMs });
  } else {
    last.endOffset = endOffset;
    last.sizeBytes += sizeBytes;
    last.maxTimestampMs = Math.max(last.maxTimestampMs, maxTimestampMs);
  }
  summary.sizeBytes += sizeBytes;
  summary.maxBatchBytes = Math.max(summary.maxBatchBytes, sizeBytes);
  summary.maxTimestampMs = Math.max(summary.maxTimestampMs, maxTimestampMs);
  summary.lastWriteMs = nowMs;
}

/** The time that a segment's age is counted from. */
export function newestMsOf({
  maxTimestampMs,
  lastWriteMs,
}: Pick<SegmentSummary, "maxTimestampMs" | "lastWriteMs">): number {
  return maxTimestampMs >= 0 ? maxTimestampMs : lastWriteMs;
}

export function baseOffsetOf(summary: SegmentSummary): number {
  return summary.stretches[0]?.baseOffset ?? 0;
}

export function endOffsetOf(summary: SegmentSummary): number {
  return summary.stretches.at(-1)?.endOffset ?? 0;
}
