import { type Clock, waitAtMost } from "../../../base/clock.ts";
import { Latch } from "../../../base/latch.ts";
import type { Gatherer } from "../../columns/gatherer.ts";
import type { Batch, Feed, Stream } from "../../source.ts";
import type { KinesisApi, Page } from "./kinesis-api.ts";
import type { KinesisPosition } from "./position.ts";
import type { ShardFamily } from "./shard-family.ts";
import type { KinesisItem, ShardReader } from "./shard-reader.ts";

/** Bounds memory, as a page may hold 10 MiB. */
const PAGES_AT_ONCE = 8;
const WAIT_MS = 250;
/** The position of an idle stream is stored this often, so that idleness is not later taken for a loss. */
const IDLE_STORE_MS = 10 * 60_000;
/** AWS's time is known to a second, and records are stamped only roughly in order. */
const END_SLACK_MS = 2000;

export interface StreamParts {
  readonly feed: Feed;
  readonly api: KinesisApi;
  readonly families: readonly ShardFamily[];
  readonly rows: Gatherer<KinesisItem>;
  readonly once: boolean;
  readonly maxFetchDurationMs: number;
  /** For a start that would fall elsewhere, and so skip records, if it were looked up again. */
  readonly mustStoreStart: boolean;
  readonly clock: Clock;
}

interface Fetch {
  readonly family: ShardFamily;
  readonly isClosed: boolean;
  outcome?: { readonly page: Page | undefined } | { readonly error: unknown };
}

/** The records of some streams, as the rows of one table. */
export class KinesisStream implements Stream {
  readonly #parts: StreamParts;
  readonly #endMs: number;
  readonly #fetches = new Map<ShardReader, Fetch>();
  /** With `once`, the open shards that have given all that they had at the start. */
  readonly #atEnd = new Set<ShardReader>();
  #arrival = new Latch();
  #mustStoreStart: boolean;
  #takenOutline: string | undefined;
  #firstRowMs: number | undefined;

  constructor(parts: StreamParts) {
    this.#parts = parts;
    this.#endMs = parts.api.nowMs() + END_SLACK_MS;
    this.#mustStoreStart = parts.mustStoreStart;
    this.#takenOutline = outlineOf(parts.feed.position as KinesisPosition | undefined);
  }

  get isCaughtUp(): boolean {
    return this.#open().every(({ reader }) => reader.isCaughtUp);
  }

  async gather(): Promise<"more" | "full" | "ended"> {
    const { api, families, rows, once, clock, maxFetchDurationMs } = this.#parts;
    if (this.#mustStoreStart) return "full";
    for (const family of families) if (family.needsListing) family.update(await api.describe(family.stream));
    const waitMs = this.#startFetches();
    if (once && this.#open().length === 0) return "ended";
    if (![...this.#fetches.values()].some(({ outcome }) => outcome)) {
      this.#arrival = new Latch();
      await waitAtMost(clock, waitMs, this.#arrival.wait());
    }
    this.#acceptPages();

    if (rows.count > 0) this.#firstRowMs ??= clock.nowMs();
    const isDue = clock.nowMs() - (this.#firstRowMs ?? Infinity) >= maxFetchDurationMs;
    return rows.isFull || isDue || this.#open().some(({ reader }) => reader.room <= 0) ? "full" : "more";
  }

  async take(): Promise<Batch[]> {
    const { feed, families, rows } = this.#parts;
    this.#mustStoreStart = false;
    this.#firstRowMs = undefined;
    for (const family of families) family.renewLimits();
    const live = Object.fromEntries(families.map(({ stream, position }) => [stream, position]));
    const outline = outlineOf(live);
    if (outline === this.#takenOutline && rows.count === 0) return [];
    this.#takenOutline = outline;
    return [{ table: feed.table, position: structuredClone(live), ...(await rows.take()) }];
  }

  gauges(): Record<string, number> {
    return { millisBehind: this.#open().reduce((most, { reader }) => Math.max(most, reader.behindMs), 0) };
  }

  close(): Promise<void> {
    return this.#parts.rows.close();
  }

  #open(): { reader: ShardReader; family: ShardFamily; isClosed: boolean }[] {
    return this.#parts.families.flatMap((family) =>
      family.readable.flatMap(({ reader, isClosed }) => (this.#atEnd.has(reader) ? [] : { reader, family, isClosed })),
    );
  }

  /** The shards that have waited longest go first. Returns how long nothing else will be due. */
  #startFetches(): number {
    const nowMs = this.#parts.clock.nowMs();
    const idle = this.#open().filter(({ reader }) => !this.#fetches.has(reader) && reader.room > 0);
    for (const { reader, family, isClosed } of idle.sort((a, b) => a.reader.dueMs - b.reader.dueMs)) {
      if (this.#fetches.size >= PAGES_AT_ONCE) break;
      if (reader.dueMs > nowMs) return Math.min(WAIT_MS, reader.dueMs - nowMs);
      const fetch: Fetch = { family, isClosed };
      const settle = (outcome: Fetch["outcome"]): void => {
        fetch.outcome = outcome;
        this.#arrival.set();
      };
      this.#fetches.set(reader, fetch);
      reader.fetch().then(
        (page) => settle({ page }),
        (error: unknown) => settle({ error }),
      );
    }
    return WAIT_MS;
  }

  #acceptPages(): void {
    const { rows, once } = this.#parts;
    for (const [reader, { family, isClosed, outcome }] of this.#fetches) {
      if (!outcome || rows.isFull) continue;
      this.#fetches.delete(reader);
      if ("error" in outcome) throw outcome.error;
      const { page } = outcome;
      if (!page) continue;
      const isWhole = reader.accept(page, isClosed, (item) => rows.add(item));
      if (reader.cursor.isFinished) family.passOnTimes();
      // An empty page alone proves nothing: Kinesis gives many while it passes through quiet hours.
      const last = page.records.at(-1);
      const isAtEnd = last ? isWhole && last.arrivalMs > this.#endMs : page.behindMs === 0;
      if (once && !isClosed && isAtEnd) this.#atEnd.add(reader);
    }
  }
}

/** Changes when the position is worth a commit of its own. */
function outlineOf(position: KinesisPosition | undefined): string | undefined {
  return JSON.stringify(position, (key, value) => (key === "throughMs" ? Math.floor(value / IDLE_STORE_MS) : value));
}
