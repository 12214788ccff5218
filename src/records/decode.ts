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

/** Decodes a run of batches, control batches included. Keys and values can be views of `bytes`. */
export function* decodeBatches(bytes: Buffer): Iterable<{ header: BatchHeader; records: KafkaRecord[] }> {
  for (const { header, batch } of splitBatches(bytes)) yield { header, records: decodeRecords(batch, header) };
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

function decodeRecords(batch: Buffer, header: BatchHeader): KafkaRecord[] {
  const records: KafkaRecord[] = [];
  const cursor = new RecordCursor(batch, header);
  while (cursor.next()) {
    const { key, value, headers } = cursor.content();
    records.push({ offset: cursor.offset, timestampMs: cursor.timestampMs, key, value, headers });
  }
  return records;
}
