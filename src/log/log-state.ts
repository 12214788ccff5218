import { DAY_MS } from "../base/units.ts";
import type { BatchHeader } from "../records/header.ts";
import type { Marker } from "../records/marker.ts";
import type { SegmentLog } from "../store/segments.ts";
import type { AbortedTransaction } from "./aborted.ts";
import type { LeaderEpochs } from "./leader-epochs.ts";
import { afterBatch, type ProducerState } from "./producers.ts";
import { addToSummary, baseOffsetOf, emptySummary, endOffsetOf, type SegmentSummary } from "./segment-summary.ts";

/** A partition forgets a producer that has been silent this long, as Kafka does, or the longest silent past this many. */
export const PRODUCER_EXPIRY_MS = DAY_MS;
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
  /** Of any batch that the log has held since it was claimed. */
  maxBatchBytes: number;
  /** In the order of their markers. Items are added in place; dropping any makes a new array. */
  aborted: AbortedTransaction[];
  #sealed: SegmentSummary[];
  /** Where each open transaction began, by producer id, the earliest first. */
  readonly #transactions = new Map<number, number>();

  constructor(log: SegmentLog) {
    const snapshot = log.snapshot === undefined ? undefined : (JSON.parse(log.snapshot) as Snapshot);
    this.producers = new Map(snapshot?.producers);
    this.epochs = snapshot?.epochs ?? [];
    this.#sealed = log.sealed.map(({ summary }) => JSON.parse(summary) as SegmentSummary);
    this.maxBatchBytes = this.#sealed.reduce((max, { maxBatchBytes }) => Math.max(max, maxBatchBytes), 0);
    this.aborted = this.#sealed.flatMap(({ aborted }) => aborted);
    const open = [...this.producers].flatMap(([id, { transactionOffset: offset }]) =>
      offset === undefined ? [] : { id, offset },
    );
    for (const { id, offset } of open.sort((a, b) => a.offset - b.offset)) this.#transactions.set(id, offset);
  }

  get sealed(): readonly SegmentSummary[] {
    return this.#sealed;
  }

  get segments(): readonly SegmentSummary[] {
    return [...this.#sealed, this.open];
  }

  /** Where the earliest open transaction began. */
  get firstUnstableOffset(): number | undefined {
    return this.#transactions.values().next().value;
  }

  /** `marker` is what the batch holds, if it is a control batch. */
  apply(header: BatchHeader, marker: Marker | undefined, nowMs: number): void {
    const { producerId, baseOffset, endOffset } = header;
    addToSummary(this.open, header, nowMs);
    this.maxBatchBytes = Math.max(this.maxBatchBytes, header.sizeBytes);
    if (producerId < 0) return;
    const before = this.producers.get(producerId);
    const after = afterBatch(before, header, marker, nowMs);
    this.producers.delete(producerId);
    this.producers.set(producerId, after);
    if (after.transactionOffset === undefined) this.#transactions.delete(producerId);
    else this.#transactions.set(producerId, after.transactionOffset);

    if (marker?.outcome === "abort" && before?.transactionOffset !== undefined) {
      const stableOffset = this.firstUnstableOffset ?? endOffset;
      const aborted = { producerId, firstOffset: before.transactionOffset, markerOffset: baseOffset, stableOffset };
      this.open.aborted.push(aborted);
      this.aborted.push(aborted);
    }
    if (this.producers.size > MAX_PRODUCERS) this.expireProducers(nowMs);
  }

  expireProducers(nowMs: number): void {
    for (const [id, { lastWriteMs }] of this.producers) {
      if (this.producers.size <= MAX_PRODUCERS && nowMs - lastWriteMs < PRODUCER_EXPIRY_MS) break;
      if (!this.#transactions.has(id)) this.producers.delete(id);
    }
  }

  snapshot(): string {
    return JSON.stringify({ producers: [...this.producers], epochs: this.epochs } satisfies Snapshot);
  }

  rolled(): void {
    if (this.open.sizeBytes > 0) this.#sealed.push(this.open);
    this.open = emptySummary();
  }

  /** Compaction has put `summary` in place of the segments with its offsets. */
  replaced(summary: SegmentSummary): void {
    const [baseOffset, endOffset] = [baseOffsetOf(summary), endOffsetOf(summary)];
    const before = this.#sealed.filter((segment) => endOffsetOf(segment) <= baseOffset);
    this.#sealed = [...before, summary, ...this.#sealed.filter((segment) => endOffsetOf(segment) > endOffset)];
    this.aborted = this.aborted.filter(({ markerOffset }) => markerOffset >= endOffset);
  }

  trimmed(startOffset: number): void {
    this.#sealed = this.#sealed.filter((segment) => endOffsetOf(segment) > startOffset);
    this.aborted = this.aborted.filter(({ markerOffset }) => markerOffset >= startOffset);
  }
}
