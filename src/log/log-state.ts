import type { BatchHeader } from "../records/header.ts";
import type { SegmentLog } from "../store/segments.ts";
import type { LeaderEpochs } from "./leader-epochs.ts";
import { afterBatch, type ProducerState } from "./producers.ts";
import { addToSummary, emptySummary, endOffsetOf, type SegmentSummary } from "./segment-summary.ts";

/** A partition forgets a producer that has been silent this long, as Kafka does, or the longest silent past this many. */
const PRODUCER_EXPIRY_MS = 24 * 60 * 60 * 1000;
export const MAX_PRODUCERS = 10_000;

interface Snapshot {
  readonly producers: [number, ProducerState][];
  readonly epochs: LeaderEpochs;
}

/** What a partition's batches add up to. It starts from the last roll's snapshot, and only batches move it on. */
export class LogState {
  /** The longest silent first. */
  readonly producers: Map<number, ProducerState>;
  epochs: LeaderEpochs;
  open = emptySummary();
  #sealed: SegmentSummary[];

  constructor(log: SegmentLog) {
    const snapshot = log.snapshot === undefined ? undefined : (JSON.parse(log.snapshot) as Snapshot);
    this.producers = new Map(snapshot?.producers);
    this.epochs = snapshot?.epochs ?? [];
    this.#sealed = log.sealed.map(({ summary }) => JSON.parse(summary) as SegmentSummary);
  }

  get segments(): readonly SegmentSummary[] {
    return [...this.#sealed, this.open];
  }

  apply(header: BatchHeader, nowMs: number): void {
    addToSummary(this.open, header, nowMs);
    if (header.producerId < 0) return;
    const state = afterBatch(this.producers.get(header.producerId), header, nowMs);
    this.producers.delete(header.producerId);
    this.producers.set(header.producerId, state);
    if (this.producers.size > MAX_PRODUCERS) this.expireProducers(nowMs);
  }

  expireProducers(nowMs: number): void {
    for (const [id, { lastWriteMs }] of this.producers) {
      if (this.producers.size <= MAX_PRODUCERS && nowMs - lastWriteMs < PRODUCER_EXPIRY_MS) break;
      this.producers.delete(id);
    }
  }

  snapshot(): string {
    return JSON.stringify({ producers: [...this.producers], epochs: this.epochs } satisfies Snapshot);
  }

  rolled(): void {
    if (this.open.sizeBytes > 0) this.#sealed.push(this.open);
    this.open = emptySummary();
  }

  trimmed(startOffset: number): void {
    this.#sealed = this.#sealed.filter((segment) => endOffsetOf(segment) > startOffset);
  }
}
