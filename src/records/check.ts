// What a producer may append. Each refusal carries the error that Kafka gives for the same fault.
import { type Allocate, allocateNew } from "../base/buffer-pool.ts";
import { MIB } from "../base/units.ts";
import type { InflateAllowance } from "./allowance.ts";
import { BatchError, type BatchErrorName, type RecordFault } from "./batch-error.ts";
import { widenWindows } from "./codecs/zstd.ts";
import { RecordCursor } from "./cursor.ts";
import { BATCH_HEADER_BYTES, type BatchHeader, readBatchHeader } from "./header.ts";
import {
  AT,
  ATTRIBUTE,
  CODECS,
  hasValidCrc,
  MAGIC,
  NO_TIMESTAMP,
  PREFIX_BYTES,
  readInt64,
  readSizeBytes,
  writeCrc,
  writeMaxTimestamp,
} from "./layout.ts";

export interface BatchRules {
  /** Both bounds are inclusive, and may be infinite. */
  minTimestampMs: number;
  maxTimestampMs: number;
  needsKeys?: boolean;
  refusesZstd?: boolean;
}

export type BatchCheck =
  | { kind: "valid"; header: BatchHeader }
  | {
      kind: "invalid";
      error: BatchErrorName;
      message: string;
      /** Whether the bytes were one whole batch with a good CRC. */
      isWhole: boolean;
      faults: readonly RecordFault[];
    };

/** A refusal names no more records than this. */
export const MAX_RECORD_FAULTS = 1000;

/** An empty message of magic 0. */
const MIN_ANY_MAGIC_BYTES = 26;

/** A check never waits and keeps no record, so all can decompress into one buffer. */
const scratch = Buffer.allocUnsafeSlow(4 * MIB);
const inScratch: Allocate = (sizeBytes) =>
  sizeBytes <= scratch.length ? scratch.subarray(0, sizeBytes) : allocateNew(sizeBytes);

/**
 * Checks the `records` of one partition of a Produce request. No bytes make it throw. A valid batch is left with
 * CreateTime and its true max timestamp, repaired in place if need be: sarama used to leave that field unset.
 */
export function checkBatch(bytes: Buffer, rules: BatchRules, allowance: InflateAllowance): BatchCheck {
  const faults: RecordFault[] = [];
  let isWhole = false;
  try {
    checkFraming(bytes, rules);
    isWhole = true;
    const header = readBatchHeader(bytes);
    checkHeader(header);
    checkTimestampIsExact(readInt64(bytes, AT.baseTimestamp));
    const cursor = new RecordCursor(bytes, header, allowance, inScratch);
    const maxTimestampMs = checkRecords(cursor, rules, faults);
    const fault = faults.find(({ error }) => error === "INVALID_TIMESTAMP") ?? faults[0];
    if (fault) return { kind: "invalid", error: fault.error, message: fault.message, isWhole, faults };
    if (header.codec === "zstd" && widenWindows(bytes.subarray(AT.records), cursor.plainBytes)) writeCrc(bytes);
    if (header.maxTimestampMs === maxTimestampMs && !header.isLogAppendTime) return { kind: "valid", header };
    writeMaxTimestamp(bytes, "CreateTime", maxTimestampMs);
    return { kind: "valid", header: readBatchHeader(bytes) };
  } catch (error) {
    if (!(error instanceof BatchError)) throw error;
    return { kind: "invalid", error: error.error, message: error.message, isWhole, faults: [] };
  }
}

function checkFraming(bytes: Buffer, { refusesZstd }: BatchRules): void {
  const noWholeBatch = "The records do not hold a whole batch.";
  if (bytes.length < PREFIX_BYTES) throw invalid(noWholeBatch);
  const sizeBytes = readSizeBytes(bytes);
  if (sizeBytes < MIN_ANY_MAGIC_BYTES) throw corrupt(`A batch cannot be ${sizeBytes} bytes long.`);
  if (bytes.length <= AT.magic) throw invalid(noWholeBatch);
  const magic = bytes.readUInt8(AT.magic);
  if (magic > MAGIC) throw corrupt(`The magic byte ${magic} is unknown.`);
  if (sizeBytes > bytes.length) throw invalid(noWholeBatch);
  if (magic < MAGIC) throw invalid(`Message format v${magic} is not supported: use a client for Kafka 0.11 or later.`);
  if (
    refusesZstd &&
    sizeBytes >= BATCH_HEADER_BYTES &&
    CODECS[bytes.readUInt16BE(AT.attributes) & ATTRIBUTE.codec] === "zstd"
  ) {
    throw new BatchError("UNSUPPORTED_COMPRESSION_TYPE", "zstd needs version 7 or later of Produce.");
  }
  if (sizeBytes < bytes.length) throw invalid("The records of a partition must be exactly one batch.");
  if (sizeBytes < BATCH_HEADER_BYTES) throw corrupt(`A batch cannot be ${sizeBytes} bytes long.`);
  if (!hasValidCrc(bytes)) throw corrupt("The batch does not match its CRC.");
}

function checkHeader({ baseOffset, endOffset, recordCount, isControl, producerId, baseSequence }: BatchHeader): void {
  if (baseOffset !== 0) throw invalid(`The base offset of a produced batch must be 0, not ${baseOffset}.`);
  if (recordCount <= 0) throw invalid(`A batch cannot have ${recordCount} records.`);
  if (recordCount !== endOffset) throw invalid(`The batch has ${recordCount} records but spans ${endOffset} offsets.`);
  if (isControl) throw invalid("Clients may not write control batches.");
  if (!Number.isSafeInteger(producerId)) throw invalid("The producer id is not one that this server gave out.");
  if (producerId >= 0 && baseSequence < 0) {
    throw invalid(`The batch of producer ${producerId} has the negative sequence ${baseSequence}.`);
  }
}

/** Returns the max timestamp, and adds to `faults` the records that break the rules. */
function checkRecords(cursor: RecordCursor, rules: BatchRules, faults: RecordFault[]): number {
  const { minTimestampMs, maxTimestampMs, needsKeys } = rules;
  let latestMs = NO_TIMESTAMP;
  while (faults.length < MAX_RECORD_FAULTS && cursor.next()) {
    const { index, offsetDelta, createTimeMs } = cursor;
    if (offsetDelta !== index) throw invalid(`Record ${index} of the batch has the offset delta ${offsetDelta}.`);
    if (needsKeys && !cursor.hasKey) {
      const message = `Record ${index} of the batch has no key, and the topic is compacted.`;
      faults.push({ index, error: "INVALID_RECORD", message });
    } else if (createTimeMs !== NO_TIMESTAMP && (createTimeMs < minTimestampMs || createTimeMs > maxTimestampMs)) {
      const message = `The timestamp ${createTimeMs} of record ${index} is outside [${minTimestampMs}, ${maxTimestampMs}].`;
      faults.push({ index, error: "INVALID_TIMESTAMP", message });
    } else {
      checkTimestampIsExact(createTimeMs);
    }
    if (createTimeMs > latestMs) latestMs = createTimeMs;
  }
  return latestMs;
}

function checkTimestampIsExact(timestampMs: number): void {
  if (Math.abs(timestampMs) <= Number.MAX_SAFE_INTEGER) return;
  throw new BatchError("INVALID_TIMESTAMP", `The timestamp ${timestampMs} is beyond 2^53. Is it in milliseconds?`);
}

function invalid(message: string): BatchError {
  return new BatchError("INVALID_RECORD", message);
}

function corrupt(message: string): BatchError {
  return new BatchError("CORRUPT_MESSAGE", message);
}
