import { present } from "../../base/assert.ts";
import { MIB } from "../../base/units.ts";
import { readBatchHeader } from "../../records/header.ts";
import { withoutRecords } from "../../records/subset.ts";
import type { Rewrite } from "../../store/rewrite.ts";
import type { Entry } from "../../store/segments.ts";
import { addToSummary, emptySummary, type SegmentSummary } from "../segment-summary.ts";

const WRITE_BYTES = MIB;

/** Gathers the batches that stay into a new segment. Each one's entry also covers the gap before it. */
export class SegmentWriter {
  readonly summary: SegmentSummary = emptySummary();
  readonly #rewrite: Rewrite;
  #endOffset: number;
  #unwritten: Entry[] = [];
  #writtenBytes = 0;
  #lastDropped: Buffer | undefined;

  constructor(rewrite: Rewrite, baseOffset: number) {
    this.#rewrite = rewrite;
    this.#endOffset = baseOffset;
  }

  async keep(batch: Buffer): Promise<void> {
    const header = readBatchHeader(batch);
    const baseOffset = this.#endOffset;
    // A view would keep the whole read that it came from alive.
    this.#unwritten.push({ baseOffset, endOffset: header.endOffset, bytes: Buffer.from(batch) });
    addToSummary(this.summary, { ...header, baseOffset }, 0);
    this.#endOffset = header.endOffset;
    this.#lastDropped = undefined;
    if (this.summary.sizeBytes - this.#writtenBytes >= WRITE_BYTES) await this.#write();
  }

  drop(batch: Buffer): void {
    this.#lastDropped = batch;
  }

  /**
   * The last batch stays, if only as a header, since a consumer's position moves only over batches that it is sent.
   * A marker stays whole: that is hardly larger, and clients look inside a control batch.
   */
  async finish(endOffset: number): Promise<void> {
    if (this.#endOffset < endOffset) {
      const last = present(this.#lastDropped, "the segment's last batch");
      await this.keep(readBatchHeader(last).isControl ? last : withoutRecords(last));
    }
    if (this.#unwritten.length > 0) await this.#write();
  }

  async #write(): Promise<void> {
    await this.#rewrite.append(this.#unwritten);
    this.#unwritten = [];
    this.#writtenBytes = this.summary.sizeBytes;
  }
}
