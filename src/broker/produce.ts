import { type Refusal, refuse } from "../base/refusal.ts";
import type { AppendOutcome } from "../log/partition.ts";
import type { BatchErrorName } from "../records/batch-error.ts";
import { checkBatch, type InflateAllowance } from "../records/check.ts";
import { batchRules } from "./batch-rules.ts";
import type { Topic } from "./topic.ts";

type ProduceRefusal = Refusal<BatchErrorName | "UNKNOWN_TOPIC_OR_PARTITION" | "INVALID_TXN_STATE">;
export type ProduceOutcome = AppendOutcome | ProduceRefusal;

/** What the batches of one request share. */
export interface ProduceTerms {
  readonly nowMs: number;
  readonly allowance: InflateAllowance;
  readonly allowsZstd: boolean;
}

/** Checks a batch and queues it, before returning: batches reach a partition in the order of the calls. */
export function produceBatch(
  topic: Topic,
  index: number,
  bytes: Buffer,
  { nowMs, allowance, allowsZstd }: ProduceTerms,
): ProduceRefusal | Promise<AppendOutcome> {
  const partition = topic.partition(index);
  if (!partition) return refuse("UNKNOWN_TOPIC_OR_PARTITION", `Topic ${topic.name} has no partition ${index}.`);
  const { maxMessageBytes } = topic.config;
  if (bytes.length > maxMessageBytes) {
    const limit = `max.message.bytes of ${topic.name} is ${maxMessageBytes}`;
    return refuse("MESSAGE_TOO_LARGE", `The batch has ${bytes.length} bytes, and ${limit}.`);
  }

  const check = checkBatch(bytes, batchRules(topic.config, nowMs), allowance);
  if (check.kind === "invalid") return refuse(check.error, check.message);
  const { header } = check;
  if (header.codec === "zstd" && !allowsZstd) {
    return refuse("UNSUPPORTED_COMPRESSION_TYPE", "zstd needs version 7 or later of Produce.");
  }
  if (header.isTransactional) return refuse("INVALID_TXN_STATE", "This server has no transactions.");
  return partition.append({ bytes, header });
}
