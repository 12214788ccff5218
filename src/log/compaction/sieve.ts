import { partitionPoint } from "../../base/search.ts";
import { RecordCursor } from "../../records/cursor.ts";
import type { BatchHeader } from "../../records/header.ts";
import { NO_TIMESTAMP } from "../../records/layout.ts";
import { withRecords } from "../../records/subset.ts";
import type { Horizon } from "../segment-summary.ts";
import type { KeyMap } from "./key-map.ts";
import type { Pacer } from "./pacer.ts";

/** What one pass over the log knows. */
export interface Pass {
  readonly nowMs: number;
  readonly startOffset: number;
  /** The keys of the committed records from where the last pass ended up to `endOffset`. */
  readonly keys: KeyMap;
  readonly endOffset: number;
  /** In order. The last is for the offsets that this pass is the first to clean. */
  readonly horizons: readonly Horizon[];
  readonly isAborted: (header: BatchHeader) => boolean;
}

/** Decides what stays of each batch. It must be shown all of a log's batches, in order. */
export class Sieve {
  readonly #pass: Pass;
  readonly #pacer: Pacer;
  /** The producers that have records left in the transaction that their next marker ends. */
  readonly #awaitingMarker = new Set<number>();
  readonly #awaited = new Set<Horizon>();

  constructor(pass: Pass, pacer: Pacer) {
    this.#pass = pass;
    this.#pacer = pacer;
  }

  /** The batch itself, a smaller one, or nothing. */
  async sift(batch: Buffer, header: BatchHeader): Promise<Buffer | undefined> {
    const { producerId, baseOffset, endOffset } = header;
    if (endOffset <= this.#pass.startOffset) return undefined;
    if (header.isControl) {
      const hasRecords = this.#awaitingMarker.delete(producerId);
      return this.#waits(baseOffset) || hasRecords ? batch : undefined;
    }
    if (header.recordCount === 0 || this.#pass.isAborted(header)) return undefined;
    const kept = baseOffset >= this.#pass.endOffset ? batch : await this.#siftRecords(batch, header);
    if (kept && header.isTransactional) this.#awaitingMarker.add(producerId);
    return kept;
  }

  /** The horizons that tombstones and markers have been kept for since the last call, in order. */
  takeHorizons(): Horizon[] {
    const horizons = [...this.#awaited];
    this.#awaited.clear();
    return horizons;
  }

  async #siftRecords(batch: Buffer, header: BatchHeader): Promise<Buffer | undefined> {
    const cursor = new RecordCursor(batch, header);
    const plain = Buffer.allocUnsafe(cursor.plainBytes);
    let sizeBytes = 0;
    let recordCount = 0;
    let maxCreateTimeMs = NO_TIMESTAMP;
    while (cursor.next()) {
      if (this.#pacer.isDue) await this.#pacer.pause();
      if (!this.#keeps(cursor)) continue;
      sizeBytes += cursor.copyRecord(plain, sizeBytes);
      recordCount++;
      maxCreateTimeMs = Math.max(maxCreateTimeMs, cursor.createTimeMs);
    }
    if (recordCount === 0) return undefined;
    if (recordCount === header.recordCount) return batch;
    return withRecords(batch, header, { plain: plain.subarray(0, sizeBytes), recordCount, maxCreateTimeMs });
  }

  #keeps(cursor: RecordCursor): boolean {
    const { offset } = cursor;
    if (offset >= this.#pass.endOffset) return true;
    const key = cursor.key();
    // A record without a key is from before the topic was compacted. Kafka drops it too.
    if (!key || this.#pass.keys.get(key) > offset) return false;
    return cursor.hasValue || this.#waits(offset);
  }

  /** Whether the tombstone or marker at `offset` has yet to reach its horizon. The pass that sets one never reaches it. */
  #waits(offset: number): boolean {
    const { horizons, endOffset, nowMs } = this.#pass;
    if (offset >= endOffset) return true;
    const horizon = horizons[partitionPoint(horizons, (each) => each.endOffset <= offset)];
    if (!horizon || offset < horizon.baseOffset) return false;
    if (horizon.atMs <= nowMs && horizon !== horizons.at(-1)) return false;
    this.#awaited.add(horizon);
    return true;
  }
}
