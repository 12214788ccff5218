import { randomUUID } from "node:crypto";
import { type Admin } from "kafkajs";
import { expect, onTestFinished } from "vitest";
import type { Program } from "../../support/program.ts";
import { kafkaJs } from "../tools/kafkajs.ts";
import type { Client, Codec, Delivery, Message } from "./client.ts";

export const PARTITIONS = [0, 1, 2, 3];

/** How long a scenario waits for one step. It is shorter than the members' session timeout. */
export const STEP = { timeout: 45_000, interval: 20 };

/** Ends `program` with the current test. */
export function forThisTest(program: Program) {
  onTestFinished(() => program.stop("SIGKILL"));
  return program;
}

/** Closes a producer's input and waits until it has had everything acknowledged. */
export async function finish(producer: Program) {
  producer.child.stdin.end();
  await producer.until("it exited", () => !producer.isRunning, STEP.timeout);
  expect(await producer.exited, producer.stderr).toBe(0);
}

/** A new topic of four partitions, and the messages that a test has sent to it. */
export class Topic {
  readonly topic: string;
  readonly bootstrap: string;
  readonly sent: Message[] = [];

  static async create(bootstrap: string, prefix = "topic") {
    const created = new Topic(bootstrap, `${prefix}-${randomUUID()}`);
    const topics = [{ topic: created.topic, numPartitions: PARTITIONS.length }];
    await created.#administer((admin) => admin.createTopics({ topics, waitForLeaders: false }));
    // Kafka answers CreateTopics before the partitions take writes.
    await expect.poll(() => created.endOffsets(), STEP).toEqual(PARTITIONS.map(() => 0));
    return created;
  }

  constructor(bootstrap: string, topic: string) {
    this.topic = topic;
    this.bootstrap = bootstrap;
  }

  get place() {
    return { bootstrap: this.bootstrap, topic: this.topic };
  }

  /** Writes `count` new messages to a producer. Each value shrinks under any codec, even in a batch of its own. */
  feed(producer: Program, count: number) {
    const keys = Array.from({ length: count }, (_, index) => `key-${this.sent.length + index}`);
    const messages = keys.map((key) => ({ key, value: `value of ${key} `.repeat(20).trim() }));
    producer.child.stdin.write(messages.map(({ key, value }) => `${key}:${value}\n`).join(""));
    this.sent.push(...messages);
    return messages;
  }

  /** Produces enough messages to reach every partition. */
  async produce(client: Client, codec: Codec | "none" = "none") {
    const producer = forThisTest(client.producer(this.place, codec));
    const messages = this.feed(producer, 100);
    await finish(producer);
    return messages;
  }

  async growTo(count: number) {
    await this.#administer((admin) => admin.createPartitions({ topicPartitions: [{ topic: this.topic, count }] }));
    await expect.poll(() => this.endOffsets(), STEP).toHaveLength(count);
  }

  async endOffsets() {
    return byPartition(await this.#administer((admin) => admin.fetchTopicOffsets(this.topic)));
  }

  async committedOffsets(groupId: string) {
    const [{ partitions }] = await this.#administer((admin) => admin.fetchOffsets({ groupId, topics: [this.topic] }));
    return byPartition(partitions);
  }

  /** Holds that `deliveries` are all that was sent: once each, in order, at offsets that count up from 0. */
  async expectWholeLog(deliveries: Delivery[]) {
    expect(inKeyOrder(deliveries)).toEqual(this.sent);
    const logs = PARTITIONS.map((partition) =>
      deliveries.filter((each) => each.partition === partition).sort((a, b) => a.offset - b.offset),
    );
    expect(logs.map((log) => log.length)).toEqual(await this.endOffsets());
    for (const log of logs) {
      expect(log.map(({ offset }) => offset)).toEqual([...log.keys()]);
      expect(log.map(({ key }) => key)).toEqual(inKeyOrder(log).map(({ key }) => key));
    }
  }

  async #administer<T>(work: (admin: Admin) => Promise<T>) {
    const admin = kafkaJs(this.bootstrap).admin();
    await admin.connect();
    return work(admin).finally(() => admin.disconnect());
  }
}

function byPartition(offsets: { partition: number; offset: string }[]) {
  return offsets.toSorted((a, b) => a.partition - b.partition).map(({ offset }) => Number(offset));
}

/** The keys and values alone, in the order in which they were sent. */
export function inKeyOrder(messages: Message[]) {
  const rank = ({ key }: Message) => Number(key.slice("key-".length));
  return messages.map(({ key, value }) => ({ key, value })).sort((a, b) => rank(a) - rank(b));
}
