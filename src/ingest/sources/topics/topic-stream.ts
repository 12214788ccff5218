import { setImmediate as nextTurn } from "node:timers/promises";
import type { Clock } from "../../../base/clock.ts";
import type { Gatherer } from "../../columns/gatherer.ts";
import type { KafkaItem } from "../../columns/kafka-rows.ts";
import type { RegistryDecoder } from "../../registry/registry-decoder.ts";
import type { Batch, Feed, Stream } from "../../source.ts";
import type { TopicReader, TopicRecords } from "./topic-reader.ts";

/** A commit is dozens of small steps, each of which waits for a turn of the event loop. A fetch takes 50 ms to gather. */
const RECORDS_PER_TURN = 500;

/** How long a batch whose records lack their schemas goes on growing before the user is told. */
const DOUBT_MS = 5000;

interface Registry {
  readonly decoder: RegistryDecoder;
  /** Whether a tombstone's key may have to be decoded. */
  readonly readsKeys: boolean;
  readonly clock: Clock;
}

/** The records of some topics, as the rows of one table. */
export class TopicStream implements Stream {
  readonly #table: string;
  readonly #reader: TopicReader;
  readonly #rows: Gatherer<KafkaItem>;
  #takenPosition: string | undefined;
  #mustStoreStart: boolean;
  readonly #registry: Registry | undefined;
  #doubtsUntilMs: number | undefined;

  /** `mustStoreStart` is for a start that would fall elsewhere, and so skip records, if it were looked up again. */
  constructor(
    feed: Feed,
    reader: TopicReader,
    rows: Gatherer<KafkaItem>,
    mustStoreStart: boolean,
    registry?: Registry,
  ) {
    this.#registry = registry;
    this.#table = feed.table;
    this.#reader = reader;
    this.#rows = rows;
    this.#takenPosition = JSON.stringify(feed.position);
    this.#mustStoreStart = mustStoreStart;
  }

  get isCaughtUp(): boolean {
    return this.#reader.recordsBehind === 0;
  }

  async gather(): Promise<"more" | "full" | "ended"> {
    if (this.#mustStoreStart) return "full";
    const rows = this.#rows;
    const registry = this.#registry;
    let turnAt = rows.count;
    for (const batch of await this.#reader.read()) {
      if (registry) await this.#addDecoded(batch, registry);
      else this.#add(batch);
      if (rows.isFull) break;
      if (rows.count - turnAt < RECORDS_PER_TURN) continue;
      turnAt = rows.count;
      await nextTurn();
    }
    if (this.#reader.hasEnded) return "ended";
    return rows.isFull || this.#reader.isAtLimit ? "full" : "more";
  }

  async take(): Promise<Batch[]> {
    this.#mustStoreStart = false;
    this.#reader.renewLimit();
    if (this.#registry && (await this.#isInDoubt(this.#registry))) return [];
    const { position } = this.#reader;
    const text = JSON.stringify(position);
    if (text === this.#takenPosition && this.#rows.count === 0) return [];
    this.#takenPosition = text;
    return [{ table: this.#table, position, ...(await this.#rows.take()) }];
  }

  gauges(): Record<string, number> {
    return { recordsBehind: this.#reader.recordsBehind };
  }

  close(): Promise<void> {
    return this.#rows.close();
  }

  #add({ topic, partition, isLogAppendTime, records }: TopicRecords): void {
    for (const record of records) this.#rows.add({ topic, partition, isLogAppendTime, record });
  }

  async #addDecoded(
    { topic, partition, isLogAppendTime, records }: TopicRecords,
    { decoder, readsKeys }: Registry,
  ): Promise<void> {
    for (const record of records) {
      const preparing = decoder.prepare(record.value ?? (readsKeys ? record.key : null));
      if (preparing) await preparing;
      this.#rows.add({ topic, partition, isLogAppendTime, record });
    }
  }

  async #isInDoubt({ decoder, clock }: Registry): Promise<boolean> {
    const doubt = await decoder.settle();
    this.#doubtsUntilMs = doubt && (this.#doubtsUntilMs ?? clock.nowMs() + DOUBT_MS);
    const isOverdue = clock.nowMs() >= (this.#doubtsUntilMs ?? Infinity) && this.isCaughtUp;
    if (doubt && (isOverdue || this.#rows.isFull || this.#reader.hasEnded)) throw doubt;
    return doubt !== undefined;
  }
}
