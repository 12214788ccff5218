import { type Refusal, refuse } from "../base/refusal.ts";
import type { InflateAllowance } from "../records/allowance.ts";
import type { BatchErrorName, RecordFault } from "../records/batch-error.ts";
import { checkBatch } from "../records/check.ts";
import { batchRules } from "./batch-rules.ts";
import type { Topic } from "./topic.ts";
import type { TransactionalAppends, TransactionalOutcome } from "./transactional-appends.ts";

type ProduceRefusal = Refusal<
  BatchErrorName | "KAFKA_STORAGE_ERROR" | "UNKNOWN_TOPIC_OR_PARTITION" | "TRANSACTIONAL_ID_AUTHORIZATION_FAILED"
>;
export type ProduceOutcome = TransactionalOutcome | ProduceRefusal;

/** What some refusals tell besides their error. */
export interface RefusalDetail {
  readonly logStartOffset?: number;
  readonly faults?: readonly RecordFault[];
}

/** What the batches of one request share. */
export interface ProduceTerms {
  readonly nowMs: number;
  readonly allowance: InflateAllowance;
  readonly allowsZstd: boolean;
  readonly transactionalId: string | null;
  /** Whether a transactional batch itself adds its partition to the transaction (KIP-890). */
  readonly addsPartition: boolean;
  /** Whether the sender may use any transactional id. */
  readonly isTrusted: boolean;
  readonly transactionalAppends: TransactionalAppends;
}

/** Checks a batch and gives it its place before returning: a producer's batches reach a partition in the order of the calls. */
export function produceBatch(
  topic: Topic,
  index: number,
  bytes: Buffer,
  { nowMs, allowance, allowsZstd, transactionalId, addsPartition, isTrusted, transactionalAppends }: ProduceTerms,
): ProduceRefusal | Promise<ProduceOutcome> {
  const partition = topic.partition(index);
  if (!partition) return refuse("UNKNOWN_TOPIC_OR_PARTITION", `Topic ${topic.name} has no partition ${index}.`);
  const { maxMessageBytes } = topic.config;
  if (bytes.length > maxMessageBytes) {
    const limit = `max.message.bytes of ${topic.name} is ${maxMessageBytes}`;
    return refuse("MESSAGE_TOO_LARGE", `The batch has ${bytes.length} bytes, and ${limit}.`);
  }

  const check = checkBatch(bytes, { refusesZstd: !allowsZstd, ...batchRules(topic.config, nowMs) }, allowance);
  if (check.kind === "invalid") {
    const { error, message, isWhole, faults } = check;
    const refusal = refuse(error, message);
    if (!isWhole || (error !== "INVALID_RECORD" && error !== "INVALID_TIMESTAMP")) return refusal;
    return partition
      .use(({ startOffset }) => startOffset)
      .then((start) => ({ ...refusal, faults, logStartOffset: typeof start === "number" ? start : -1 }));
  }
  const { header } = check;
  if (topic.hold.refusal) {
    partition.expectAgain(header);
    return topic.hold.refusal;
  }
  if (!header.isTransactional) return partition.append({ bytes, header });
  if (transactionalId === null) {
    return refuse(
      "TRANSACTIONAL_ID_AUTHORIZATION_FAILED",
      "The batch is transactional, and the request has no transactional id.",
    );
  }
  return transactionalAppends.append(partition, {
    transactionalId,
    topicId: topic.id,
    index,
    bytes,
    header,
    addsPartition,
    isTrusted,
  });
}
