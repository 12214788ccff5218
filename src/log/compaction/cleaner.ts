import { present } from "../../base/assert.ts";
import { RecordCursor } from "../../records/cursor.ts";
import { type BatchHeader, readBatchHeader } from "../../records/header.ts";
import type { Rewrite } from "../../store/rewrite.ts";
import type { SegmentLog } from "../../store/segments.ts";
import type { LogConfig } from "../log-config.ts";
import type { LogState } from "../log-state.ts";
import { baseOffsetOf, endOffsetOf, type SegmentSummary, STRETCH_BYTES } from "../segment-summary.ts";
import { abortedBatches } from "./aborted-batches.ts";
import { KeyMap, MAX_KEYS } from "./key-map.ts";
import { Interrupted, Pacer } from "./pacer.ts";
import { canMerge, cleanOffsetOf, planClean } from "./plan.ts";
import { SegmentWriter } from "./segment-writer.ts";
import { type Pass, Sieve } from "./sieve.ts";

/** Bounds the commit, which holds up appends. */
const MAX_MERGED_SEGMENTS = 256;

export interface CleanOptions {
  /** Asked between records. */
  readonly isStopped: () => boolean;
  readonly maxKeys?: number;
}

/** The partition, as a clean sees it. */
export interface Cleanable {
  readonly log: SegmentLog;
  readonly state: LogState;
  readonly stableOffset: number;
  readonly config: LogConfig;
  readonly nowMs: () => number;
  readonly commit: (rewrite: Rewrite, summary: SegmentSummary) => Promise<"replaced" | "stale">;
}

/**
 * Compacts a log, if that is due. Each pass maps as many keys as fit, from where the last one ended, and rewrites the
 * segments up to there, oldest first. That order is what makes it safe to stop after any segment: a tombstone or an
 * abort is never taken as applied before the older records that it cancels are gone.
 */
export async function clean(target: Cleanable, { isStopped, maxKeys = MAX_KEYS }: CleanOptions): Promise<void> {
  const { state, stableOffset, config, nowMs } = target;
  const endOffset = planClean(state.sealed, stableOffset, config, nowMs());
  if (endOffset === undefined) return;
  const keys = new KeyMap(Math.max(1, Math.min(maxKeys, endOffset - cleanOffsetOf(state.sealed))));
  const cleaner = new Cleaner(target, keys, new Pacer(isStopped));
  try {
    for (let isDone = false; !isDone; ) isDone = (await cleaner.pass(endOffset)) >= endOffset;
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
  }
}

class Cleaner {
  readonly #target: Cleanable;
  readonly #keys: KeyMap;
  readonly #pacer: Pacer;

  constructor(target: Cleanable, keys: KeyMap, pacer: Pacer) {
    this.#target = target;
    this.#keys = keys;
    this.#pacer = pacer;
  }

  /** Cleans towards `goalOffset`, and returns how far it came. */
  async pass(goalOffset: number): Promise<number> {
    const { log, state, config } = this.#target;
    const { startOffset } = log;
    const sealed = [...state.sealed];
    const isAborted = abortedBatches(state.aborted);
    const baseOffset = cleanOffsetOf(sealed);
    const endOffset = await this.#mapKeys(Math.max(baseOffset, startOffset), goalOffset, isAborted);

    const nowMs = this.#target.nowMs();
    const horizons = sealed.flatMap(({ cleaned }) => cleaned?.horizons ?? []);
    horizons.push({ baseOffset, endOffset, atMs: nowMs + config.deleteRetentionMs });
    const sieve = new Sieve({ nowMs, startOffset, keys: this.#keys, endOffset, horizons, isAborted }, this.#pacer);
    const waiting = sealed.filter((segment) => baseOffsetOf(segment) < endOffset);
    while (waiting.length > 0) await this.#rewriteRun(waiting, sieve, endOffset);
    return endOffset;
  }

  /** Returns the offset of the first key that did not fit, or else `endOffset`. */
  async #mapKeys(baseOffset: number, endOffset: number, isAborted: Pass["isAborted"]): Promise<number> {
    this.#keys.clear();
    for await (const { bytes, header } of this.#batches(baseOffset, endOffset)) {
      if (header.isControl || isAborted(header)) continue;
      for (const cursor = new RecordCursor(bytes, header); cursor.next(); ) {
        if (this.#pacer.isDue) await this.#pacer.pause();
        const { offset } = cursor;
        const key = offset >= baseOffset && cursor.key();
        if (key && !this.#keys.put(key, offset)) return offset;
      }
    }
    return endOffset;
  }

  /** Takes segments from the front of `waiting`, as many as make one, and replaces them. */
  async #rewriteRun(waiting: SegmentSummary[], sieve: Sieve, cleanOffset: number): Promise<void> {
    const { log, config, commit } = this.#target;
    const first = present(waiting[0], "a segment to rewrite");
    const baseOffset = baseOffsetOf(first);
    const rewrite = log.rewrite(baseOffset);
    try {
      const writer = new SegmentWriter(rewrite, baseOffset);
      let last = first;
      for (const segment of waiting.slice(0, MAX_MERGED_SEGMENTS)) {
        if (segment !== first && !canMerge(first, writer.summary.sizeBytes, segment, config)) break;
        for await (const { bytes, header } of this.#batches(baseOffsetOf(segment), endOffsetOf(segment))) {
          const kept = await sieve.sift(bytes, header);
          if (kept) await writer.keep(kept);
          else writer.drop(bytes);
        }
        last = segment;
        waiting.shift();
      }
      const endOffset = endOffsetOf(last);
      await writer.finish(endOffset);

      const horizons = sieve.takeHorizons().map((horizon) => ({
        baseOffset: Math.max(horizon.baseOffset, baseOffset),
        endOffset: Math.min(horizon.endOffset, endOffset),
        atMs: horizon.atMs,
      }));
      const cleaned = { offset: Math.min(cleanOffset, endOffset), horizons };
      const summary = { ...writer.summary, firstWriteMs: first.firstWriteMs, lastWriteMs: last.lastWriteMs, cleaned };
      if ((await commit(rewrite, summary)) === "stale") throw new Interrupted();
    } finally {
      await rewrite.close();
    }
  }

  async *#batches(offset: number, endOffset: number): AsyncIterable<{ bytes: Buffer; header: BatchHeader }> {
    while (offset < endOffset) {
      await this.#pacer.pause();
      const entries = await this.#target.log.read(offset, STRETCH_BYTES);
      // A trim has overtaken the clean.
      if (entries.length === 0) throw new Interrupted();
      for (const entry of entries) {
        if (entry.baseOffset >= endOffset) return;
        if (this.#pacer.isDue) await this.#pacer.pause();
        offset = entry.endOffset;
        yield { bytes: entry.bytes, header: readBatchHeader(entry.bytes) };
      }
    }
  }
}
