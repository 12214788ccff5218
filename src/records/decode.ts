import { BatchError } from "./batch-error.ts";
import { type RecordContent, RecordCursor } from "./cursor.ts";
import { BATCH_HEADER_BYTES, type BatchHeader, readBatchHeader } from "./header.ts";
import { AT, hasValidCrc, MAGIC, readInt64, readSizeBytes } from "./layout.ts";

export interface KafkaRecord extends RecordContent {
  offset: number;
  timestampMs: number;
}

export interface StoredBatch {
  header: BatchHeader;
  batch: Buffer;
}

/** Neighbouring records of one batch. */
export interface RecordRun {
  header: BatchHeader;
  /** Where reading goes on after them. */
  endOffset: number;
  records: KafkaRecord[];
}

/** Records and headers. */
const RUN_OBJECTS = 20_000;

/** Decodes whole batches, control batches included. Keys and values can be views of `bytes`. */
export function* decodeBatches(bytes: Buffer): Iterable<{ header: BatchHeader; records: KafkaRecord[] }> {
  for (const stored of splitBatches(bytes)) {
    yield { header: stored.header, records: [...decodeRuns(stored)].flatMap(({ records }) => records) };
  }
}

/** A fetch may end in part of a batch, which is ignored; a damaged batch throws. */
export function* splitBatches(bytes: Buffer): Iterable<StoredBatch> {
  for (let at = 0; at + AT.magic < bytes.length; ) {
    const end = at + readSizeBytes(bytes, at);
    if (end > bytes.length) return;
    const magic = bytes.readUInt8(at + AT.magic);
    const batch = bytes.subarray(at, Math.max(at, end));
    if (magic !== MAGIC || batch.length < BATCH_HEADER_BYTES || !hasValidCrc(batch)) {
      const problem = magic < MAGIC ? `has message format v${magic}, and only v2 is supported` : "is corrupt";
      throw new BatchError("CORRUPT_MESSAGE", `The batch at offset ${readInt64(bytes, at)} ${problem}.`);
    }
    yield { header: readBatchHeader(batch), batch };
    at = end;
  }
}

/** Decodes a batch in runs, as a small one can decompress to millions of records. The last run ends where the batch does. */
export function* decodeRuns({ header, batch }: StoredBatch): Iterable<RecordRun> {
  const cursor = new RecordCursor(batch, header);
  let records: KafkaRecord[] = [];
  let objectCount = 0;
  while (cursor.next()) {
    if (objectCount >= RUN_OBJECTS) {
      yield { header, endOffset: cursor.offset, records };
      [records, objectCount] = [[], 0];
    }
    const { key, value, headers } = cursor.content();
    records.push({ offset: cursor.offset, timestampMs: cursor.timestampMs, key, value, headers });
    objectCount += 1 + headers.length;
  }
  yield { header, endOffset: header.endOffset, records };
}
