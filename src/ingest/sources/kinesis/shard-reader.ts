import type { Clock } from "../../../base/clock.ts";
import type { Logger } from "../../../base/logger.ts";
import { unpacked } from "./aggregates.ts";
import type { KinesisApi, KinesisRecord, Page, ShardStart } from "./kinesis-api.ts";
import type { Pace } from "./kinesis-options.ts";
import type { Cursor } from "./position.ts";

/** One record as its producer wrote it. */
export interface KinesisItem extends KinesisRecord {
  readonly stream: string;
  readonly shardId: string;
  /** Its place in an aggregate, or 0. */
  readonly subSequence: number;
}

export interface ShardParts {
  readonly api: KinesisApi;
  readonly stream: string;
  readonly startMs: number | undefined;
  readonly pace: Pace;
  readonly clock: Clock;
  readonly logger: Logger;
  /** Records that arrived before this time have expired. */
  readonly horizonMs: () => number;
  /** Throws, or warns. */
  readonly onLoss: (shardId: string, sinceMs: number) => void;
}

const IDLE_MS = 1000;
const THROTTLED = { firstWaitMs: 1000, maxWaitMs: 8000, warnAtCount: 6 };
const PROBE_PAGES = 5;
const HEAD_START_MS = 10 * 60_000;

/** Reads one shard, a page at a time. Only `accept` moves the cursor, so a page that is dropped is read again. */
export class ShardReader {
  readonly id: string;
  readonly cursor: Cursor;
  /** When the shard's limits allow the next fetch. */
  dueMs = 0;
  behindMs = 0;
  isCaughtUp = false;
  /** Records since the last commit. */
  count = 0;
  readonly #parts: ShardParts;
  #iterator: string | undefined;
  #throttledCount = 0;
  #hasToldLoss = false;

  constructor(id: string, cursor: Cursor, parts: ShardParts) {
    this.id = id;
    this.cursor = cursor;
    this.#parts = parts;
  }

  get room(): number {
    return this.#parts.pace.recordsPerShardAndCommit - this.count;
  }

  /** `undefined` if the shard must be asked again later. */
  async fetch(): Promise<Page | undefined> {
    const { api, stream, pace, clock } = this.#parts;
    try {
      await this.#checkForLoss();
      this.#iterator ??= await api.iterator(stream, this.id, this.#start());
      const page = await api.page(stream, this.#iterator, Math.min(pace.recordsPerFetch, this.room));
      const bytes = page.records.reduce((sum, { data }) => sum + data.length, 0);
      const idleMs = page.records.length === 0 && page.behindMs === 0 ? IDLE_MS : 0;
      this.dueMs = clock.nowMs() + Math.max(pace.minFetchPeriodMs, idleMs, bytes / pace.bytesPerMs);
      this.#throttledCount = 0;
      return page;
    } catch (error) {
      const name = error instanceof Error ? error.name : "";
      const isExpired = name === "ExpiredIteratorException";
      if (!isExpired && !/ProvisionedThroughputExceeded|Throttling|LimitExceeded/.test(name)) throw error;
      if (isExpired) this.#iterator = undefined;
      this.dueMs = clock.nowMs() + (isExpired ? pace.minFetchPeriodMs : this.#throttled());
      return undefined;
    }
  }

  /** Hands over the page's records, as far as the shard has room in this commit. Returns whether it had for all. */
  accept({ records, next, behindMs }: Page, isClosed: boolean, add: (item: KinesisItem) => void): boolean {
    const { cursor } = this;
    const { api, stream } = this.#parts;
    this.behindMs = behindMs;
    this.isCaughtUp = !isClosed && records.length === 0 && behindMs === 0;
    this.#iterator = undefined;
    let last = cursor.sequence === undefined ? -1n : BigInt(cursor.sequence);
    for (const record of records) {
      const sequence = BigInt(record.sequence);
      if (sequence < last || (sequence === last && cursor.takenInside === undefined)) continue;
      const inside = unpacked(record);
      for (let index = sequence === last ? (cursor.takenInside ?? 0) : 0; index < inside.length; index++) {
        if (this.room <= 0) return false;
        add({ ...record, ...inside[index], stream, shardId: this.id, subSequence: index });
        this.count++;
        cursor.sequence = record.sequence;
        cursor.takenInside = index + 1 < inside.length ? index + 1 : undefined;
        cursor.throughMs = Math.max(cursor.throughMs ?? 0, record.arrivalMs);
      }
      last = sequence;
    }
    this.#iterator = next;
    if (next === undefined) {
      cursor.isFinished = true;
      // Its children inherit this time, and must get to their first records before it counts as expired.
      cursor.throughMs &&= Math.max(cursor.throughMs, this.#parts.horizonMs() + HEAD_START_MS);
    } else if (records.length === 0 && !isClosed) {
      const reachedMs = api.nowMs() - behindMs;
      // A first read passes through time that has expired, and has lost nothing by that.
      if (behindMs === 0 || cursor.throughMs !== undefined)
        cursor.throughMs = Math.max(cursor.throughMs ?? 0, reachedMs);
    }
    return true;
  }

  #start(): ShardStart {
    const { sequence, takenInside } = this.cursor;
    const { startMs } = this.#parts;
    if (sequence !== undefined) return { at: takenInside === undefined ? "after" : "sequence", sequence };
    return startMs === undefined ? { at: "horizon" } : { at: "time", timeMs: startMs };
  }

  /** Kinesis deletes in order, and not on the dot: while it has the last record taken, it has all later ones. */
  async #checkForLoss(): Promise<void> {
    const { api, stream, horizonMs, onLoss } = this.#parts;
    const { sequence, throughMs } = this.cursor;
    if (throughMs === undefined || throughMs >= horizonMs() || this.#hasToldLoss) return;
    let next = sequence && (await api.iterator(stream, this.id, { at: "sequence", sequence }));
    for (let pages = 0; next && pages < PROBE_PAGES; pages++) {
      const page = await api.page(stream, next, 1);
      if (page.records[0]?.sequence === sequence) return;
      next = page.records.length === 0 ? page.next : undefined;
    }
    onLoss(this.id, throughMs);
    this.#hasToldLoss = true;
  }

  /** Returns how long to wait. */
  #throttled(): number {
    const { stream, logger } = this.#parts;
    if (++this.#throttledCount === THROTTLED.warnAtCount) {
      logger.warn({}, `Kinesis keeps throttling ${this.id} of ${stream}: its readers share 5 calls and 2 MB a second.`);
    }
    return (
      Math.min(THROTTLED.firstWaitMs * 2 ** (this.#throttledCount - 1), THROTTLED.maxWaitMs) * (1 + Math.random() / 4)
    );
  }
}
