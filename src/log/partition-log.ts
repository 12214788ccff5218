import { type Allocate, allocateNew } from "../base/buffer-pool.ts";
import { Serial } from "../base/serial.ts";
import { type BatchHeader, readBatchHeader } from "../records/header.ts";
import { decodeMarker } from "../records/marker.ts";
import { sizeOfEntries } from "../store/entries.ts";
import type { Rewrite } from "../store/rewrite.ts";
import type { AppendOptions, Entry, SegmentLog } from "../store/segments.ts";
import { type AbortedTransaction, abortedBetween } from "./aborted.ts";
import { type CleanOptions, clean } from "./compaction/cleaner.ts";
import { cleanOffsetOf } from "./compaction/plan.ts";
import { entriesBetween } from "./entries-between.ts";
import { gapEntries } from "./gap.ts";
import { type CheckedBatch, type CommitPlan, planCommit } from "./group-commit.ts";
import { beginEpoch, type LeaderEpochs } from "./leader-epochs.ts";
import type { LogConfig } from "./log-config.ts";
import { LogState } from "./log-state.ts";
import type { ProducerState } from "./producers.ts";
import { endOffsetOf, type SegmentSummary } from "./segment-summary.ts";
import { readTail, type Tail, type TailCache } from "./tail-cache.ts";
import { tieredSegmentBytes } from "./tiering/local-retention.ts";
import { Offload } from "./tiering/offload.ts";
import { type ColdHome, TieredLog } from "./tiering/tiered-log.ts";
import { firstAtOrAfter, latestByTime, type Stretches, type TimedOffset } from "./time-lookup.ts";
import { type TrimEnvironment, Trimmer } from "./trimmer.ts";

/** Appends are cached while some consumer has been at the end of the log this recently. */
const FOLLOWER_MEMORY_MS = 10_000;

export interface LogEnvironment extends TrimEnvironment {
  readonly tails: TailCache;
  readonly maxSegmentBytes: number;
  readonly cold: ColdHome;
  readonly onRoll: (isTiered: boolean) => void;
}

/** A partition's log for the length of one leader epoch. Its methods reject as the store's do, or with an ObjectError. */
export class PartitionLog {
  /** Moves only when a batch is acknowledged, together with the state that the batch implies. */
  endOffset: number;
  readonly offload: Offload;
  readonly #log: SegmentLog;
  readonly #tiers: TieredLog;
  readonly #trimmer: Trimmer;
  readonly #environment: LogEnvironment;
  readonly #state: LogState;
  readonly #writes = new Serial();
  readonly #tail: Tail = [];
  readonly #reads = new Set<Promise<Entry[]>>();
  #isFrozen = true;
  #rest: { config: LogConfig; endOffset: number; untilMs: number } | undefined;
  #replaceCount = 0;
  #tieredSegmentBytes: number | undefined;
  #followedAtMs = Number.NEGATIVE_INFINITY;

  /**
   * Replays what came after the last snapshot, then begins the claim's epoch. The roll that stores it waits for
   * the first append, so that thousands of partitions are soon readable. An epoch without records is no loss.
   * `minEpoch` keeps the leader epoch rising where a rollback has lowered the store's.
   */
  static async recover(log: SegmentLog, environment: LogEnvironment, minEpoch: number): Promise<PartitionLog> {
    const partition = new PartitionLog(log, environment);
    const state = partition.#state;
    const nowMs = environment.clock.nowMs();
    for await (const { bytes } of entriesBetween(log, log.openOffset, log.endOffset)) {
      const header = readBatchHeader(bytes);
      state.apply(header, header.isControl ? decodeMarker(bytes) : undefined, nowMs);
    }
    state.epochs = beginEpoch(state.epochs, Math.max(log.epoch, minEpoch), log.endOffset, partition.startOffset);
    // The cold tier and the cleaner take only what is sealed.
    if (partition.isTiered || partition.config.compacts) await partition.#roll();
    return partition;
  }

  private constructor(log: SegmentLog, environment: LogEnvironment) {
    this.#log = log;
    this.#environment = environment;
    this.#state = new LogState(log);
    this.#tiers = new TieredLog(log, environment.cold);
    this.#trimmer = new Trimmer(this.#tiers, this.#state, environment, () => this.#roll());
    this.offload = new Offload({
      log: this.#tiers,
      state: this.#state,
      config: environment.config,
      write: (task) => this.#writes.run(task),
    });
    this.endOffset = log.endOffset;
  }

  get startOffset(): number {
    return this.#tiers.startOffset;
  }

  /** Below this, records are in the cold tier alone. */
  get localStartOffset(): number {
    return this.#log.startOffset;
  }

  /** Below this, records are in the cold tier. */
  get copiedOffset(): number {
    return this.#tiers.copiedOffset;
  }

  /** Whether the log uses the cold tier, or once did. */
  get isTiered(): boolean {
    return this.config.tiering !== undefined || this.#tiers.manifest !== undefined;
  }

  /** Below this, every transaction has ended. */
  get stableOffset(): number {
    return Math.max(this.#state.firstUnstableOffset ?? this.endOffset, this.startOffset);
  }

  /**
   * Call this before a read of committed records. What it returns gives the aborted transactions among the offsets that
   * the read covered, even if compaction or the cold tier has taken them from the store meanwhile.
   */
  abortedFinder(): (offset: number, endOffset: number) => Promise<AbortedTransaction[]> {
    const { aborted } = this.#state;
    const { localStartOffset } = this;
    return async (offset, endOffset) => {
      const isCold = endOffset <= localStartOffset && this.#tiers.manifest;
      const all = isCold ? await this.#tiers.reader.abortedAround(endOffset - 1) : aborted;
      return abortedBetween(all, offset, endOffset);
    };
  }

  get producers(): ReadonlyMap<number, ProducerState> {
    return this.#state.producers;
  }

  /** In the store. */
  get sizeBytes(): number {
    return this.#state.segments.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  }

  get landedOffset(): number {
    return this.#environment.landedOffset();
  }

  /** What the store keeps only for the topic's table. */
  get heldBytes(): number {
    return this.#trimmer.heldBytes(this.stableOffset);
  }

  get maxBatchBytes(): number {
    return Math.max(this.#state.maxBatchBytes, this.#tiers.manifest?.maxBatchBytes ?? 0);
  }

  get config(): LogConfig {
    return this.#environment.config();
  }

  get epoch(): number {
    return this.#state.epochs.at(-1)?.epoch ?? this.#log.epoch;
  }

  get epochs(): LeaderEpochs {
    return this.#state.epochs;
  }

  confirm(): Promise<void> {
    return this.#log.confirm();
  }

  /** Decides, persists, applies. */
  append(
    batches: readonly CheckedBatch[],
    owed: ReadonlyMap<number, BatchHeader>,
    options: Pick<AppendOptions, "useReserve">,
  ): Promise<CommitPlan> {
    return this.#writes.run(async () => {
      const { clock, config, tails } = this.#environment;
      const nowMs = clock.nowMs();
      const plan = planCommit(batches, this, this.#state.producers, owed, config().usesLogAppendTime ? nowMs : -1);
      // No write is there to be fenced, and a duplicate or a gap is judged from memory.
      if (plan.entries.length === 0) return this.#log.confirm().then(() => plan);
      if (this.#isDueToRoll(sizeOfEntries(plan.entries))) await this.#roll();
      // The coordinator notes that a marker is written, and would never write a lost one again.
      await this.#log.append(plan.entries, { precedesCommit: plan.written.some(({ marker }) => marker), ...options });

      for (const { header, marker } of plan.written) this.#state.apply(header, marker, nowMs);
      this.endOffset = this.#log.endOffset;
      if (nowMs - this.#followedAtMs < FOLLOWER_MEMORY_MS) tails.add(this.#tail, plan.entries);
      return plan;
    });
  }

  /** Takes up the offsets of lost records, so that no other record gets them, and lets their producers go on. */
  skipTo(offset: number): Promise<void> {
    return this.#writes.run(async () => {
      await this.#roll();
      const entries = gapEntries(this.endOffset, offset, this.epoch);
      if (entries.length > 0) await this.#log.append(entries, { useReserve: true, precedesCommit: true });
      for (const { bytes } of entries)
        this.#state.apply(readBatchHeader(bytes), undefined, this.#environment.clock.nowMs());
      this.endOffset = this.#log.endOffset;
      for (const [id, state] of this.#state.producers) this.#state.producers.set(id, { ...state, mayJump: true });
      await this.#roll();
    });
  }

  /** Notes that a consumer has caught up. */
  follow(): void {
    this.#followedAtMs = this.#environment.clock.nowMs();
  }

  /** Whole batches from the one that holds `offset`, which is below the end. None, if a trim has taken that one. */
  async read(offset: number, maxBytes: number, allocate = allocateNew): Promise<Entry[]> {
    // The aborted transactions of a cold read are known for one segment only, and the tail may span several.
    const cached = offset >= this.localStartOffset ? readTail(this.#tail, offset, maxBytes, allocate) : undefined;
    const entries = cached ?? (await this.#readStored(offset, maxBytes, allocate));
    if (entries.at(-1)?.endOffset === this.endOffset) this.follow();
    return entries;
  }

  firstAtOrAfter(timestampMs: number): Promise<TimedOffset | undefined> {
    return firstAtOrAfter(this.#tiers, this.#stretches, timestampMs);
  }

  async latestByTime(): Promise<TimedOffset | undefined> {
    const replaceCount = this.#replaceCount;
    const found = await latestByTime(this.#tiers, this.#stretches);
    // Compaction may have removed the record that the summaries spoke of.
    return found || replaceCount === this.#replaceCount ? found : this.latestByTime();
  }

  deleteBefore(offset: number): Promise<void> {
    return this.#writes.run(() => this.#trimmer.deleteBefore(offset));
  }

  applyRetention(): Promise<void> {
    return this.#writes.run(async () => {
      this.#state.expireProducers(this.#environment.clock.nowMs());
      if (this.#isDueToRoll(0)) await this.#roll();
      await this.#trimmer.applyRetention();
      this.#rest = { config: this.config, endOffset: this.endOffset, untilMs: this.#trimmer.restsUntilMs() };
    });
  }

  /** Whether `applyRetention` is sure to do nothing, as nothing has changed since it ran and nothing has aged enough. */
  isResting(config: LogConfig, nowMs: number): boolean {
    const rest = this.#rest;
    return rest?.config === config && rest.endOffset === this.endOffset && nowMs < rest.untilMs;
  }

  shed(): Promise<void> {
    return this.#writes.run(() => this.#trimmer.shed());
  }

  /** Compacts the log if that is due, beside appends and reads. The caller runs one at a time. */
  async compact(options: CleanOptions): Promise<void> {
    const { clock, maxSegmentBytes } = this.#environment;
    const { config, landedOffset } = this;
    // A clean goes over all that was cleaned before, and would drop tombstones that the table has yet to see.
    if (landedOffset < cleanOffsetOf(this.#state.sealed)) return;
    // Nor may it drop tombstones whose records are in a cold tier that has only just been turned off.
    if (this.copiedOffset > this.startOffset) return;
    return clean(
      {
        log: this.#log,
        state: this.#state,
        stableOffset: Math.min(this.stableOffset, landedOffset),
        config: { ...config, segmentBytes: Math.min(config.segmentBytes, maxSegmentBytes) },
        nowMs: () => clock.nowMs(),
        commit: (rewrite, summary) => this.#replace(rewrite, summary),
      },
      options,
    );
  }

  /** Seals what is open, so that the next owner has nothing to replay. */
  close(): Promise<void> {
    return this.#writes.run(async () => {
      if (this.#state.open.sizeBytes > 0) await this.#roll();
    });
  }

  readonly #stretches: Stretches = (opens) => this.#tiers.stretches(this.#state.segments, opens);

  #readStored(offset: number, maxBytes: number, allocate: Allocate): Promise<Entry[]> {
    const reading = this.#tiers.read(offset, maxBytes, allocate);
    this.#reads.add(reading);
    return reading.finally(() => this.#reads.delete(reading));
  }

  async #replace(rewrite: Rewrite, summary: SegmentSummary): Promise<"replaced" | "stale"> {
    // An abort leaves `aborted` in one replace, and its marker leaves the log in a later one. A read that spanned both
    // would report the abort without its end, and the consumer would skip that producer's committed records.
    await Promise.allSettled(this.#reads);
    return this.#writes.run(async () => {
      // The topic has been given another table, or a cold tier, since the clean began.
      if ((summary.cleaned?.offset ?? 0) > this.landedOffset || this.config.tiering) return "stale";
      if ((await rewrite.commit(JSON.stringify(summary))) === "stale") return "stale";
      this.#state.replaced(summary);
      this.#environment.tails.dropBelow(this.#tail, endOffsetOf(summary));
      this.#replaceCount++;
      return "replaced";
    });
  }

  #isDueToRoll(addedBytes: number): boolean {
    const { clock, config, maxSegmentBytes, room } = this.#environment;
    const { sizeBytes, firstWriteMs } = this.#state.open;
    const { segmentBytes, segmentMs, compacts, maxCompactionLagMs, tiering } = config();
    const tieredBytes = tiering ? (this.#tieredSegmentBytes ??= tieredSegmentBytes(room())) : Infinity;
    const maxAgeMs = compacts ? Math.min(segmentMs, maxCompactionLagMs) : segmentMs;
    const isFull = sizeBytes + addedBytes > Math.min(segmentBytes, maxSegmentBytes, tieredBytes);
    // The age of a replayed segment is unknown.
    if (this.#isFrozen) return sizeBytes + addedBytes > 0;
    return sizeBytes > 0 && (isFull || clock.nowMs() - firstWriteMs > maxAgeMs);
  }

  async #roll(): Promise<void> {
    await this.#log.roll(JSON.stringify(this.#state.open), this.#state.snapshot());
    this.#isFrozen = false;
    this.#state.rolled();
    this.#environment.onRoll(this.isTiered);
  }
}
