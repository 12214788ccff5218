import { type BatchHeader, stampAppendTime, stampBatch } from "../records/header.ts";
import type { Marker } from "../records/marker.ts";
import type { Entry } from "../store/segments.ts";
import {
  afterBatch,
  checkMarker,
  checkSequence,
  checkTransaction,
  type ProducerRefusal,
  type ProducerState,
  type Verdict,
} from "./producers.ts";

/** A client's batch that has passed `checkBatch`, or a marker of ours. */
export interface CheckedBatch {
  readonly bytes: Buffer;
  readonly header: BatchHeader;
  readonly marker?: Marker;
  /** Where the log ended when the coordinator was asked about this batch's transaction, if it was and agreed. */
  readonly verifiedAtOffset?: number;
}

export interface Appended {
  readonly kind: "appended";
  readonly baseOffset: number;
  /** -1 unless the topic uses LogAppendTime. */
  readonly appendTimeMs: number;
  readonly logStartOffset: number;
}

export interface LogPosition {
  readonly startOffset: number;
  readonly endOffset: number;
  readonly epoch: number;
}

export interface CommitPlan {
  readonly entries: Entry[];
  /** The batches in the entries, as stamped. */
  readonly written: CheckedBatch[];
  /** One for each batch. They hold once the entries are stored. */
  readonly outcomes: (Appended | (ProducerRefusal & { logStartOffset: number }))[];
}

/** Decides which of the batches that arrived together go in the log, and stamps those. It changes no state. */
export function planCommit(
  batches: readonly CheckedBatch[],
  log: LogPosition,
  producers: ReadonlyMap<number, ProducerState>,
  owed: ReadonlyMap<number, BatchHeader>,
  appendTimeMs: number,
): CommitPlan {
  const plan: CommitPlan = { entries: [], written: [], outcomes: [] };
  const staged = new Map<number, ProducerState>();
  const appended = (baseOffset: number, timestampMs: number): Appended => {
    return {
      kind: "appended",
      baseOffset,
      appendTimeMs: appendTimeMs < 0 ? -1 : timestampMs,
      logStartOffset: log.startOffset,
    };
  };
  let baseOffset = log.endOffset;

  for (const batch of batches) {
    const { bytes, header: sent, marker } = batch;
    const { producerId } = sent;
    const producer = staged.get(producerId) ?? producers.get(producerId);
    const verdict = producerId < 0 ? undefined : judge(batch, producer, owed.get(producerId));
    if (verdict && verdict.kind !== "next") {
      plan.outcomes.push(
        verdict.kind === "duplicate"
          ? appended(verdict.of.baseOffset, verdict.of.maxTimestampMs)
          : { ...verdict, logStartOffset: log.startOffset },
      );
      continue;
    }

    const endOffset = baseOffset + sent.recordCount;
    stampBatch(bytes, baseOffset, log.epoch);
    if (appendTimeMs >= 0) stampAppendTime(bytes, appendTimeMs);
    const maxTimestampMs = appendTimeMs >= 0 ? appendTimeMs : sent.maxTimestampMs;
    const header = { ...sent, baseOffset, endOffset, maxTimestampMs };
    if (producerId >= 0) staged.set(producerId, afterBatch(producer, header, marker, 0));
    plan.entries.push({ baseOffset, endOffset, bytes });
    plan.written.push({ bytes, header, marker });
    plan.outcomes.push(appended(baseOffset, appendTimeMs));
    baseOffset = endOffset;
  }
  return plan;
}

function judge(
  { header, marker, verifiedAtOffset }: CheckedBatch,
  producer?: ProducerState,
  owed?: BatchHeader,
): Verdict {
  if (marker) return checkMarker(producer, marker);
  const verdict = checkSequence(producer, header, owed);
  return verdict.kind === "next" ? (checkTransaction(producer, header, verifiedAtOffset) ?? verdict) : verdict;
}
