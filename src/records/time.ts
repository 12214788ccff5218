import { RecordCursor } from "./cursor.ts";
import { readBatchHeader } from "./header.ts";

/** The first record of a stored batch that is at or above `minOffset` and not older than `timestampMs`. */
export function findTimestamp(
  batch: Buffer,
  timestampMs: number,
  minOffset: number,
): { offset: number; timestampMs: number } | undefined {
  const header = readBatchHeader(batch);
  if (header.maxTimestampMs < timestampMs || header.endOffset <= minOffset) return undefined;
  const cursor = new RecordCursor(batch, header);
  while (cursor.next()) {
    const offset = header.baseOffset + cursor.offsetDelta;
    const recordMs = header.isLogAppendTime ? header.maxTimestampMs : cursor.createTimeMs;
    if (offset >= minOffset && recordMs >= timestampMs) return { offset, timestampMs: recordMs };
  }
  return undefined;
}
