import { RecordCursor } from "./cursor.ts";
import { readBatchHeader } from "./header.ts";
import { NO_TIMESTAMP } from "./layout.ts";

/** The first record of a stored batch that is at or above `minOffset` and not older than `timestampMs`. */
export function findTimestamp(
  batch: Buffer,
  timestampMs: number,
  minOffset: number,
): { offset: number; timestampMs: number } | undefined {
  const header = readBatchHeader(batch);
  if (header.maxTimestampMs < timestampMs || header.endOffset <= minOffset) return undefined;
  for (const cursor = new RecordCursor(batch, header); cursor.next(); ) {
    const { offset, timestampMs: recordMs } = cursor;
    if (offset >= minOffset && recordMs >= timestampMs) return { offset, timestampMs: recordMs };
  }
  return undefined;
}

/** The latest timestamp of a stored batch's records at or above `minOffset`, or -1. */
export function latestTimestamp(batch: Buffer, minOffset: number): number {
  const header = readBatchHeader(batch);
  if (header.baseOffset >= minOffset) return header.maxTimestampMs;
  let latestMs = NO_TIMESTAMP;
  for (const cursor = new RecordCursor(batch, header); cursor.next(); ) {
    if (cursor.offset >= minOffset) latestMs = Math.max(latestMs, cursor.timestampMs);
  }
  return latestMs;
}
