import { HOUR_MS } from "../../../base/units.ts";
import { UserError } from "../../../base/user-error.ts";
import type { SourceContext } from "../../source.ts";
import type { KinesisApi, ShardFacts, StreamFacts } from "./kinesis-api.ts";
import type { KinesisSettings } from "./kinesis-options.ts";
import type { StreamPosition } from "./position.ts";
import { ShardReader } from "./shard-reader.ts";

const RELIST_MS = 1000;

type Context = Pick<SourceContext, "clock" | "logger">;

/** The position of a pipeline that has none yet. `latest` becomes a time, which means the same after a restart. */
export function firstPosition(
  { createdMs, shards }: StreamFacts,
  start: KinesisSettings["start"],
  nowMs: number,
): StreamPosition {
  if (start === "earliest") return { createdMs, shards: {} };
  if (start === "latest") {
    const cursors = shards.map(({ id }) => [id, { throughMs: nowMs }] as const);
    return { createdMs, startMs: nowMs, shards: Object.fromEntries(cursors) };
  }
  if (start <= nowMs + RELIST_MS) return { createdMs, startMs: Math.min(start, nowMs), shards: {} };
  const problem = `initialPosition is ${new Date(start).toISOString()}, which is in the future.`;
  throw new UserError(problem, "Check its time zone, or use latest.");
}

/** One stream's shards as they split, merge and expire, and which of them may be read now. */
export class ShardFamily {
  readonly stream: string;
  readonly position: StreamPosition;
  readonly #api: KinesisApi;
  readonly #settings: KinesisSettings;
  readonly #context: Context;
  #shards = new Map<string, ShardFacts & { readonly reader: ShardReader }>();
  #retentionMs = 0;
  #listedMs = 0;

  constructor(stream: string, position: StreamPosition, api: KinesisApi, settings: KinesisSettings, context: Context) {
    this.stream = stream;
    this.position = position;
    this.#api = api;
    this.#settings = settings;
    this.#context = context;
  }

  /** The shards that are unfinished, and whose parents are finished. So each key's records come in their order. */
  get readable(): { readonly reader: ShardReader; readonly isClosed: boolean }[] {
    const isOver = (id: string): boolean => this.#shards.get(id)?.reader.cursor.isFinished ?? !this.#shards.has(id);
    return [...this.#shards.values()].filter(({ id, parents }) => !isOver(id) && parents.every(isOver));
  }

  /** Whether a shard has ended, and those that follow it are not known yet. */
  get lacksChildren(): boolean {
    const parents = new Set([...this.#shards.values()].flatMap((shard) => shard.parents));
    return [...this.#shards.values()].some(({ id, reader }) => reader.cursor.isFinished && !parents.has(id));
  }

  get needsListing(): boolean {
    const ageMs = this.#context.clock.nowMs() - this.#listedMs;
    return ageMs >= this.#settings.pace.listEveryMs || (ageMs >= RELIST_MS && this.lacksChildren);
  }

  update({ createdMs, retentionMs, shards }: StreamFacts): void {
    if (createdMs !== this.position.createdMs) {
      throw new UserError(
        `Stream ${this.stream} is not the one that the stored position is in: it has been deleted and made anew, or is another account's.`,
        'Run with --full-refresh to read it in place of the table\'s rows. To keep them, give the pipeline a new "name:".',
      );
    }
    this.#retentionMs = retentionMs;
    this.#listedMs = this.#context.clock.nowMs();
    const before = this.#shards;
    this.#shards = new Map(
      shards.map((shard) => [shard.id, { ...shard, reader: before.get(shard.id)?.reader ?? this.#readerOf(shard.id) }]),
    );
    this.passOnTimes();
    for (const [id, { isFinished, throughMs }] of Object.entries(this.position.shards)) {
      if (this.#shards.has(id)) continue;
      if (!isFinished && throughMs !== undefined) this.#lost(id, throughMs);
      // One that is missing too early may be listed again, and must not then be read again.
      if (!isFinished || (throughMs ?? 0) < this.#horizonMs()) delete this.position.shards[id];
    }
  }

  /** A child has no record from before its parents ended, so a loss in it can be told before it has been read. */
  passOnTimes(): void {
    for (const { parents, reader } of this.#shards.values()) {
      const cursors = parents.flatMap((id) => this.position.shards[id] ?? []);
      if (reader.cursor.sequence !== undefined || !cursors.every(({ isFinished }) => isFinished)) continue;
      const times = [reader.cursor, ...cursors].flatMap(({ throughMs }) => throughMs ?? []);
      if (times.length > 0) reader.cursor.throughMs = Math.max(...times);
    }
  }

  renewLimits(): void {
    for (const { reader } of this.#shards.values()) reader.count = 0;
  }

  #horizonMs(): number {
    return this.#api.nowMs() - this.#retentionMs;
  }

  #readerOf(id: string): ShardReader {
    const cursor = this.position.shards[id] ?? {};
    this.position.shards[id] = cursor;
    return new ShardReader(id, cursor, {
      ...this.#context,
      api: this.#api,
      stream: this.stream,
      startMs: this.position.startMs,
      pace: this.#settings.pace,
      horizonMs: () => this.#horizonMs(),
      onLoss: (shardId, sinceMs) => this.#lost(shardId, sinceMs),
    });
  }

  #lost(shardId: string, sinceMs: number): void {
    const [since, hours] = [new Date(sinceMs).toISOString(), this.#retentionMs / HOUR_MS];
    const problem = `Stream ${this.stream} keeps records for ${hours} hours, and ${shardId} was read only up to ${since}. Any record of it from then to ${new Date(this.#horizonMs()).toISOString()} has expired unread.`;
    if (!this.#settings.failOnDataLoss) return this.#context.logger.warn({}, problem);
    throw new UserError(problem, 'Run once with "failOnDataLoss: false" to go on from the oldest record that is left.');
  }
}
