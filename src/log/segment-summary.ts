import { MIB } from "../base/units.ts";
import type { BatchHeader } from "../records/header.ts";

/** A lookup by time reads about this much. */
export const STRETCH_BYTES = MIB;

/** A run of a segment's batches. */
export interface Stretch {
  readonly baseOffset: number;
  endOffset: number;
  sizeBytes: number;
  maxTimestampMs: number;
}

/** What retention and lookups by time need to know of a segment. Stored as JSON when the segment is sealed. */
export interface SegmentSummary {
  sizeBytes: number;
  maxTimestampMs: number;
  firstWriteMs: number;
  lastWriteMs: number;
  readonly stretches: Stretch[];
}

export function emptySummary(): SegmentSummary {
  return { sizeBytes: 0, maxTimestampMs: -1, firstWriteMs: 0, lastWriteMs: 0, stretches: [] };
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
  summary.maxTimestampMs = Math.max(summary.maxTimestampMs, maxTimestampMs);
  summary.lastWriteMs = nowMs;
}

export function endOffsetOf(summary: SegmentSummary): number {
  return summary.stretches.at(-1)?.endOffset ?? 0;
}
