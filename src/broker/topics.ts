import { inBatches } from "../base/in-batches.ts";
import type { Partition } from "../log/partition.ts";
import type { Store } from "../store/store.ts";
import { StoreError } from "../store/store-error.ts";
import type { Change, Table } from "../store/tables.ts";
import { logNameOf, Topic, type TopicRecord } from "./topic.ts";
import { collisionKeyOf } from "./topic-rules.ts";

/** `topic/<name>` holds a TopicRecord. */
const TOPIC = "topic/";
/** `logs/<topic id>` holds how many logs may exist. It is written before them and outlives them, so that none leaks. */
const LOGS = "logs/";
const LOGS_AT_ONCE = 64;

/** The topics, as stored and as mirrored in memory. The caller makes one change at a time. */
export class Topics {
  /** Whether a change has failed in a way that leaves the mirror in doubt until the next `load`. */
  isStale = true;
  /** Rises whenever the mirror changes. */
  revision = 0;
  readonly #store: Store;
  readonly #table: Table;
  readonly #newPartition: (topic: Topic, index: number) => Partition;
  readonly #byId = new Map<string, Topic>();
  readonly #byName = new Map<string, Topic>();
  readonly #byCollisionKey = new Map<string, Topic>();
  readonly #stored = new Map<string, string>();
  /** Ids of topics that are gone or never came to be, and may have logs. */
  readonly #abandoned = new Set<string>();
  #partitionCount = 0;

  constructor(store: Store, newPartition: (topic: Topic, index: number) => Partition) {
    this.#store = store;
    this.#table = store.table("topics");
    this.#newPartition = newPartition;
  }

  /** Of all topics together. */
  get partitionCount(): number {
    return this.#partitionCount;
  }

  all(): Topic[] {
    return [...this.#byId.values()];
  }

  byId(id: string): Topic | undefined {
    return this.#byId.get(id);
  }

  byName(name: string): Topic | undefined {
    return this.#byName.get(name);
  }

  collidingWith(name: string): Topic | undefined {
    return this.#byCollisionKey.get(collisionKeyOf(name));
  }

  async load(): Promise<void> {
    const stored = await this.#table.list();
    const records = new Map<string, TopicRecord>();
    for (const [key, value] of stored)
      if (key.startsWith(TOPIC)) records.set(key.slice(TOPIC.length), JSON.parse(value));
    for (const topic of this.all()) if (records.get(topic.name)?.id !== topic.id) await this.#forget(topic);
    for (const [name, record] of records) this.#mirror(name, record);
    this.#stored.clear();
    this.#abandoned.clear();
    for (const [key, value] of stored) {
      this.#stored.set(key, value);
      if (key.startsWith(LOGS) && !this.#byId.has(key.slice(LOGS.length))) this.#abandoned.add(key.slice(LOGS.length));
    }
    this.isStale = false;
  }

  /** Creates or changes a topic. Its logs exist before it names them. */
  async put(name: string, record: TopicRecord): Promise<Topic> {
    const { id, partitionCount } = record;
    const existingCount = this.#byId.get(id)?.partitionCount ?? 0;
    if (partitionCount > this.#logCount(id)) await this.#commit({ key: LOGS + id, value: String(partitionCount) });
    if (existingCount === 0) this.#abandoned.add(id);
    await inBatches(logNames(id, partitionCount).slice(existingCount), LOGS_AT_ONCE, (log) =>
      this.#store.createLog(log),
    );
    await this.#commit({ key: TOPIC + name, value: JSON.stringify(record) });
    this.#abandoned.delete(id);
    return this.#mirror(name, record);
  }

  /** Deletes a topic. Its logs go at the next `sweep`. */
  async remove(topic: Topic): Promise<void> {
    await this.#commit({ key: TOPIC + topic.name, value: undefined });
    this.#abandoned.add(topic.id);
    await this.#forget(topic);
  }

  /** Deletes the logs that no topic names, and tells `onGone` whose they were. */
  async sweep(onGone: (topicId: string) => Promise<void>): Promise<void> {
    for (const id of this.#abandoned) {
      await inBatches(logNames(id, this.#logCount(id)), LOGS_AT_ONCE, (log) => this.#store.deleteLog(log));
      await onGone(id);
      await this.#commit({ key: LOGS + id, value: undefined });
      this.#abandoned.delete(id);
    }
  }

  #logCount(id: string): number {
    return Number(this.#stored.get(LOGS + id) ?? 0);
  }

  async #commit({ key, value }: Change): Promise<void> {
    this.isStale = true;
    if ((await this.#table.commit([{ key, value }], [{ key, value: this.#stored.get(key) }])) === "conflict") {
      throw new StoreError("unavailable", "Another change to the topic came first");
    }
    if (value === undefined) this.#stored.delete(key);
    else this.#stored.set(key, value);
    this.isStale = false;
  }

  #mirror(name: string, record: TopicRecord): Topic {
    const topic = this.#byId.get(record.id) ?? new Topic(name, record.id, this.#newPartition);
    this.#partitionCount += record.partitionCount - topic.partitionCount;
    topic.update(record);
    this.revision++;
    this.#byName.set(name, topic);
    this.#byId.set(topic.id, topic);
    this.#byCollisionKey.set(collisionKeyOf(name), topic);
    return topic;
  }

  #forget(topic: Topic): Promise<void> {
    this.#partitionCount -= topic.partitionCount;
    this.revision++;
    this.#byName.delete(topic.name);
    this.#byId.delete(topic.id);
    this.#byCollisionKey.delete(collisionKeyOf(topic.name));
    return topic.close({ seal: false });
  }
}

function logNames(topicId: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => logNameOf(topicId, index));
}
