import { present } from "../base/assert.ts";
import { type Refusal, refuse } from "../base/refusal.ts";
import type { BatchHeader } from "../records/header.ts";

/** Clients keep at most five requests in flight, so a retry is of one of the last five batches. */
const REMEMBERED_BATCHES = 5;
const SEQUENCE_COUNT = 2 ** 31;

interface WrittenBatch {
  readonly baseSequence: number;
  readonly lastSequence: number;
  readonly baseOffset: number;
  readonly maxTimestampMs: number;
}

/** What a partition remembers of one idempotent producer. */
export interface ProducerState {
  readonly epoch: number;
  readonly batches: readonly WrittenBatch[];
  readonly lastWriteMs: number;
}

export type SequenceRefusal = Refusal<"INVALID_PRODUCER_EPOCH" | "OUT_OF_ORDER_SEQUENCE_NUMBER">;
type Verdict = { readonly kind: "next" } | { readonly kind: "duplicate"; readonly of: WrittenBatch } | SequenceRefusal;

const NEXT = { kind: "next" } as const;

function lastSequenceOf({ baseSequence, baseOffset, endOffset }: BatchHeader): number {
  return (baseSequence + (endOffset - baseOffset) - 1) % SEQUENCE_COUNT;
}

/**
 * Kafka's rules for a producer's next batch. A producer that the partition does not know may start anywhere, as it may
 * have expired, unless `owed` is an earlier batch of its that failed and must not be overtaken.
 */
export function checkSequence(state: ProducerState | undefined, header: BatchHeader, owed?: BatchHeader): Verdict {
  const { producerId, producerEpoch, baseSequence } = header;
  let expected: number;
  if (!state) {
    expected = owed?.producerEpoch === producerEpoch ? Math.min(owed.baseSequence, baseSequence) : baseSequence;
  } else if (producerEpoch < state.epoch) {
    return refuse("INVALID_PRODUCER_EPOCH", `Producer ${producerId} has epoch ${state.epoch}, not ${producerEpoch}`);
  } else if (producerEpoch > state.epoch) {
    expected = 0;
  } else {
    const lastSequence = lastSequenceOf(header);
    const of = state.batches.find(
      (batch) => batch.baseSequence === baseSequence && batch.lastSequence === lastSequence,
    );
    if (of) return { kind: "duplicate", of };
    expected = (present(state.batches.at(-1), "a producer's last batch").lastSequence + 1) % SEQUENCE_COUNT;
  }
  if (baseSequence === expected) return NEXT;
  return refuse(
    "OUT_OF_ORDER_SEQUENCE_NUMBER",
    `Producer ${producerId} sent sequence ${baseSequence}, not ${expected}`,
  );
}

export function afterBatch(state: ProducerState | undefined, header: BatchHeader, nowMs: number): ProducerState {
  const { producerEpoch, baseSequence, baseOffset, maxTimestampMs } = header;
  const batches = state?.epoch === producerEpoch ? state.batches.slice(1 - REMEMBERED_BATCHES) : [];
  batches.push({ baseSequence, lastSequence: lastSequenceOf(header), baseOffset, maxTimestampMs });
  return { epoch: producerEpoch, batches, lastWriteMs: nowMs };
}
