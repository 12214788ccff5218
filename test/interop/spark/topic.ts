import { randomBytes } from "node:crypto";
import type { Admin } from "kafkajs";
import { expect, vi } from "vitest";
import { kafkaJs } from "../tools/kafkajs.ts";
import { PATIENTLY } from "../tools/patience.ts";
import { type Batch, produce } from "./produce.ts";
import type { Options } from "./spark-driver.ts";

/** The whole numbers from `from` up to, but without, `to`. */
export const range = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => from + index);

/** A topic, set up and inspected without Spark. */
export class Topic {
  readonly name: string;
  readonly #port: number;

  constructor(port: number, prefix = "topic") {
    this.#port = port;
    this.name = `${prefix}-${randomBytes(4).toString("hex")}`;
  }

  get bootstrap() {
    return `127.0.0.1:${this.#port}`;
  }

  /** Spark's options for reading this topic from its start. */
  source(options: Options = {}) {
    const start = "startingTimestamp" in options || "startingOffsetsByTimestamp" in options;
    return {
      "kafka.bootstrap.servers": this.bootstrap,
      subscribe: this.name,
      ...(!start && { startingOffsets: "earliest" }),
      ...options,
    };
  }

  /** Spark's options for writing to this topic. */
  sink(options: Options = {}) {
    return { "kafka.bootstrap.servers": this.bootstrap, topic: this.name, ...options };
  }

  async create(numPartitions = 1) {
    const topics = [{ topic: this.name, numPartitions, replicationFactor: 1 }];
    expect(await this.#admin((admin) => admin.createTopics({ topics, waitForLeaders: false }))).toBe(true);
    await this.#untilServed(numPartitions);
    return this;
  }

  async growTo(count: number) {
    await this.#admin((admin) => admin.createPartitions({ topicPartitions: [{ topic: this.name, count }] }));
    await this.#untilServed(count);
  }

  async delete() {
    await this.#admin((admin) => admin.deleteTopics({ topics: [this.name] }));
    await expect.poll(() => this.exists()).toBe(false);
  }

  async exists() {
    return (await this.#admin((admin) => admin.listTopics())).includes(this.name);
  }

  /** Moves the log start up to `offset`. */
  async trim(offset: number, partition = 0) {
    const partitions = [{ partition, offset: String(offset) }];
    await this.#admin(async (admin) => {
      // KafkaJS does not look the topic up for this call.
      await admin.fetchTopicMetadata({ topics: [this.name] });
      await admin.deleteTopicRecords({ topic: this.name, partitions });
    });
  }

  /** The log start and the end offset of each partition. */
  async bounds() {
    const partitions = await this.#admin((admin) => admin.fetchTopicOffsets(this.name));
    return partitions.sort((a, b) => a.partition - b.partition).map(({ low, high }) => [Number(low), Number(high)]);
  }

  produce(batch: Batch) {
    return produce(this.#port, this.name, batch);
  }

  /** Appends one batch with a record for each value. */
  append(values: (string | number)[], partition = 0) {
    return this.produce({ partition, records: values.map((value) => ({ value: String(value) })) });
  }

  #untilServed(partitions: number) {
    return vi.waitFor(async () => expect(await this.bounds()).toHaveLength(partitions), PATIENTLY);
  }

  // A new client each time, so that no answer comes from cached metadata.
  async #admin<T>(action: (admin: Admin) => Promise<T>) {
    const admin = kafkaJs(this.bootstrap, { retry: { retries: 0 } }).admin();
    try {
      await admin.connect();
      return await action(admin);
    } finally {
      await admin.disconnect();
    }
  }
}
