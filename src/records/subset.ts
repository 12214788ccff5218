import { compress } from "./compression.ts";
import { BATCH_HEADER_BYTES, type BatchHeader } from "./header.ts";
import { AT, ATTRIBUTE, NO_TIMESTAMP, PREFIX_BYTES, writeCrc, writeInt64 } from "./layout.ts";

/** Some of a batch's records, as they were encoded, in order. */
export interface Subset {
  readonly plain: Buffer;
  readonly recordCount: number;
  readonly maxCreateTimeMs: number;
}

/** The batch with only these records. It spans the same offsets and sequences, and their deltas keep their bases. */
export function withRecords(
  batch: Buffer,
  header: BatchHeader,
  { plain, recordCount, maxCreateTimeMs }: Subset,
): Buffer {
  const result = Buffer.concat([batch.subarray(0, BATCH_HEADER_BYTES), compress(header.codec, plain)]);
  return finish(result, recordCount, header.isLogAppendTime ? header.maxTimestampMs : maxCreateTimeMs);
}

/** The batch's header alone, which moves a consumer past its offsets. As in Kafka, it names no codec. */
export function withoutRecords(batch: Buffer): Buffer {
  const result = Buffer.from(batch.subarray(0, BATCH_HEADER_BYTES));
  result.writeUInt16BE(result.readUInt16BE(AT.attributes) & ~ATTRIBUTE.codec, AT.attributes);
  writeInt64(result, AT.baseTimestamp, NO_TIMESTAMP);
  return finish(result, 0, NO_TIMESTAMP);
}

function finish(batch: Buffer, recordCount: number, maxTimestampMs: number): Buffer {
  batch.writeInt32BE(batch.length - PREFIX_BYTES, AT.length);
  batch.writeInt32BE(recordCount, AT.recordCount);
  writeInt64(batch, AT.maxTimestamp, maxTimestampMs);
  writeCrc(batch);
  return batch;
}
