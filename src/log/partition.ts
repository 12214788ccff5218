import type { Logger } from "../base/logger.ts";
import { type Refusal, refuse } from "../base/refusal.ts";
import { ObjectError } from "../objects/object-store.ts";
import type { BatchHeader } from "../records/header.ts";
import { sizeOfEntries } from "../store/entries.ts";
import { MAX_RESERVE_ENTRIES } from "../store/segments.ts";
import type { Store } from "../store/store.ts";
import { StoreError } from "../store/store-error.ts";
import { AppendQueue, type Queued } from "./append-queue.ts";
import type { Appended, CheckedBatch } from "./group-commit.ts";
import { OwedBatches } from "./owed-batches.ts";
import { type LogEnvironment, PartitionLog } from "./partition-log.ts";
import type { ProducerRefusal } from "./producers.ts";
import { type Guard, HeldError } from "./witness.ts";

/** All three tell a client to try again. REQUEST_TIMED_OUT alone leaves open whether a write landed. */
export type StoreRefusal = Refusal<"KAFKA_STORAGE_ERROR" | "NOT_LEADER_OR_FOLLOWER" | "REQUEST_TIMED_OUT">;
export type AppendOutcome = Appended | ProducerRefusal | StoreRefusal;

/** Told how many bytes have become readable, and how many as committed. Infinity says to look for oneself. */
export type Watcher = (addedBytes: number, committedBytes: number) => void;

export interface PartitionOptions extends Omit<LogEnvironment, "maxSegmentBytes" | "room"> {
  /** Topic and index, for people. */
  readonly label: string;
  readonly logName: string;
  readonly store: Store;
  readonly logger: Logger;
  readonly guard: Guard;
  /** Of the cluster's members, as this broker knows them now. */
  readonly revision: () => number;
  /** Called when the store has refused an append for lack of room. */
  readonly onFull: () => void;
  /** Told of each write: what producers sent in it, and how long the store took. */
  readonly onAppend?: (recordCount: number, sizeBytes: number, tookMs: number) => void;
}

/** A partition across leader epochs: it claims its log on first use, and again after the store has lost track of it. */
export class Partition {
  readonly watchers = new Set<Watcher>();
  readonly #options: PartitionOptions;
  readonly #queue: AppendQueue<AppendOutcome>;
  readonly #owed = new OwedBatches();
  #opening: Promise<PartitionLog> | undefined;
  #log: PartitionLog | undefined;
  #damage: StoreError | undefined;
  #lastFailure: string | undefined;
  #confirmedRevision = -1;
  #isClosed = false;

  constructor(options: PartitionOptions) {
    this.#options = options;
    this.#queue = new AppendQueue({
      commit: (group) => this.#commit(group),
      onCrash: () => this.#forgetLog(),
      maxGroupBytes: () => Math.min(options.store.segmentBytes / 16, options.config().segmentBytes),
    });
  }

  /** The log, if it is open now. */
  get log(): PartitionLog | undefined {
    return this.#log;
  }

  /** Why the partition is offline, if it is. */
  get problem(): string | undefined {
    return this.#damage && `Partition ${this.#options.label} is offline: ${this.#damage.message}`;
  }

  /** Runs `work` on the open log, and words a failure of the store as Kafka would. */
  async use<T>(work: (log: PartitionLog) => T | Promise<T>): Promise<T | StoreRefusal> {
    let log = this.#log;
    try {
      log ??= await this.#open();
      return await work(log);
    } catch (error) {
      // The cold tier and the guard log their own failures, and they leave the log as it is.
      if (error instanceof ObjectError || error instanceof HeldError)
        return refuse("KAFKA_STORAGE_ERROR", error.message);
      if (!(error instanceof StoreError)) throw error;
      return this.#refusalFor(error, log);
    }
  }

  /**
   * Batches take effect in the order of the calls. Those that arrive during a write share the next. No view of the
   * bytes outlasts the answer.
   */
  append(batch: CheckedBatch): Promise<AppendOutcome> {
    return this.#queue.add(batch);
  }

  /** Notes a batch that was refused for now, so that its producer's later batches do not overtake it. */
  expectAgain(header: BatchHeader): void {
    this.#owed.refused(header);
  }

  /** Compacts the log if that is due. It ends early at `isStopped`, a close, or a change of the topic's policy. */
  async compact(isStopped: () => boolean): Promise<void> {
    await this.use((log) => log.compact({ isStopped: () => isStopped() || log !== this.#log || !log.config.compacts }));
  }

  isConfirmedAt(revision: number): boolean {
    return this.#confirmedRevision >= revision;
  }

  /**
   * Makes sure that an open log is still this broker's, unless that was done at this revision of the cluster's members.
   * One that is not is forgotten, so that the next use claims it or is refused.
   */
  async confirmAt(revision: number): Promise<StoreRefusal | undefined> {
    if (this.isConfirmedAt(revision) || !(this.#log ?? this.#opening)) return undefined;
    const refusal = await this.use((log) => log.confirm());
    if (refusal) return refusal;
    this.#confirmedRevision = Math.max(this.#confirmedRevision, revision);
    return undefined;
  }

  /** Seals the log after the write under way, and lets go of it for another broker. A later use claims it anew. */
  async release(): Promise<void> {
    await this.#opening?.catch(() => {});
    const log = this.#log;
    this.#damage = undefined;
    if (!log) return;
    this.#forgetLog();
    // The next owner may have claimed it already, and then replays what is not sealed.
    await log.close().catch((error: unknown) => {
      if (!(error instanceof StoreError)) throw error;
    });
  }

  /** Claims the log of a held partition for its repair, and serves nobody from it. Rejects as the store does. */
  async claimHeld({ minEpoch, createsLog }: { minEpoch: number; createsLog: boolean }): Promise<PartitionLog> {
    await this.release();
    if (createsLog) await this.#options.store.createLog(this.#options.logName);
    return this.#claim(minEpoch);
  }

  /** Lets the appends under way end and refuses all else. With `seal`, leaves nothing for the next owner to replay. */
  async close({ seal }: { seal: boolean }): Promise<void> {
    await this.#queue.draining;
    this.#isClosed = true;
    await this.#opening?.catch(() => {});
    if (seal && this.#log) await this.use((log) => log.close());
    this.#forgetLog();
  }

  async #commit(group: readonly Queued<AppendOutcome>[], useReserve = false): Promise<void> {
    const stableBefore = this.#log?.stableOffset;
    const plan = await this.use(async (log) => {
      const startMs = performance.now();
      const stored = await log.append(group, this.#owed.byProducer, { useReserve });
      this.#count(stored.written, performance.now() - startMs);
      this.#options.guard.saw({ epoch: log.epoch, endOffset: log.endOffset });
      return stored;
    });
    if ("kind" in plan) {
      // A full store still takes markers, or an open transaction would hold up readers of committed records for good.
      const isFull = this.#lastFailure === "full" && !useReserve;
      if (isFull) this.#options.onFull();
      const markers = isFull ? group.filter(({ marker }) => marker) : [];
      for (const { header, marker, settle } of group) {
        if (isFull && marker) continue;
        this.expectAgain(header);
        settle(plan);
      }
      while (markers.length > 0) await this.#commit(markers.splice(0, MAX_RESERVE_ENTRIES), true);
      return;
    }
    if (!useReserve) this.#lastFailure = undefined;
    group.forEach(({ header: { producerId } }, at) => {
      const outcome = plan.outcomes[at];
      if (outcome?.kind === "appended") this.#owed.written(producerId);
      else if (outcome?.error === "NOT_LEADER_OR_FOLLOWER") this.#owed.turnedAway(producerId);
    });
    const addedBytes = sizeOfEntries(plan.entries);
    const hasMarker = plan.written.some(({ marker }) => marker);
    const committedBytes = this.#log?.stableOffset === stableBefore ? 0 : hasMarker ? Infinity : addedBytes;
    for (const watcher of this.watchers) watcher(addedBytes, committedBytes);
    plan.outcomes.forEach((outcome, at) => group[at]?.settle(outcome));
  }

  #count(written: readonly Pick<CheckedBatch, "header">[], tookMs: number): void {
    let recordCount = 0;
    let sizeBytes = 0;
    for (const { header } of written) {
      if (header.isControl) continue;
      recordCount += header.recordCount;
      sizeBytes += header.sizeBytes;
    }
    if (written.length > 0) this.#options.onAppend?.(recordCount, sizeBytes, tookMs);
  }

  #open(): Promise<PartitionLog> {
    if (this.#damage) throw this.#damage;
    if (this.#isClosed) throw new StoreError("fenced", "The partition is closed");
    this.#opening ??= this.#admit().finally(() => (this.#opening = undefined));
    return this.#opening;
  }

  async #admit(): Promise<PartitionLog> {
    const revision = this.#options.revision();
    this.#log = await this.#options.guard.admit((minEpoch) => this.#claim(minEpoch));
    // A claim shows all that a confirmation would.
    this.#confirmedRevision = revision;
    return this.#log;
  }

  async #claim(minEpoch: number): Promise<PartitionLog> {
    const { store, logName } = this.#options;
    const handle = await store.claimLog(logName);
    const environment = { maxSegmentBytes: store.segmentBytes, room: () => store.room(), ...this.#options };
    return PartitionLog.recover(handle, environment, minEpoch);
  }

  #forgetLog(): void {
    this.#log = undefined;
    for (const watcher of this.watchers) watcher(Infinity, Infinity);
  }

  /** `log` is missing when it was the claim that failed. */
  #refusalFor(error: StoreError, log: PartitionLog | undefined): StoreRefusal {
    const { failure, message } = error;
    if (this.#isClosed || failure === "elsewhere") return refuse("NOT_LEADER_OR_FOLLOWER", message);
    if (failure !== this.#lastFailure) {
      const level = failure === "damaged" ? "error" : "warn";
      const what =
        failure === "damaged" ? "A partition is offline; its bytes are kept" : "The store failed a partition";
      this.#options.logger[level]({ partition: this.#options.label, failure, reason: message }, what);
    }
    this.#lastFailure = failure;
    if (failure === "damaged") this.#damage = error;
    const isSpent = failure === "unknown" || failure === "fenced";
    if (failure === "damaged" || (isSpent && log && log === this.#log)) this.#forgetLog();

    if (failure === "full" || failure === "damaged") return refuse("KAFKA_STORAGE_ERROR", message);
    return refuse(failure === "unknown" && log ? "REQUEST_TIMED_OUT" : "NOT_LEADER_OR_FOLLOWER", message);
  }
}
