import { Kafka, logLevel } from "kafkajs";
import { expect, onTestFinished, test } from "vitest";
import { encodeBatch } from "../../src/records/encode.ts";
import { BATCH_HEADER_BYTES } from "../../src/records/header.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { until } from "../support/until.ts";
import { EAGER } from "./wire-topic.ts";

test("KafkaJS, whose position moves only over records, gets past a segment that ends in an empty batch", async () => {
  const { broker, client, port } = await embeddedBroker();
  await client.create("t", 1, { "cleanup.policy": "compact", "segment.bytes": 2 ** 20 });
  // Three fill a segment, and the second "c" empties the last batch of the first.
  for (const key of "abccdefg") {
    await client.produce(
      "t",
      encodeBatch([{ timestampMs: 1000, key: Buffer.from(key), value: Buffer.alloc(340_000) }]),
    );
  }
  await broker.topics
    .byName("t")
    .partition(0)
    .compact(() => false);

  const kafka = new Kafka({ brokers: [`127.0.0.1:${port}`], logLevel: logLevel.NOTHING });
  const consumer = kafka.consumer({ groupId: "g", maxWaitTimeInMs: 0 });
  onTestFinished(() => consumer.disconnect());
  await consumer.subscribe({ topic: "t", fromBeginning: true });
  const offsets = [];
  await consumer.run({ eachMessage: async ({ message }) => void offsets.push(Number(message.offset)) });
  await until(() => offsets.includes(7));
  expect(offsets).toEqual([0, 1, 3, 4, 5, 6, 7]);
});

test("a fetch that finds only an empty batch at the end of the log waits, so that KafkaJS does not spin", async () => {
  const { broker, client, clock, watchers } = await embeddedBroker();
  await client.create("t", 1, EAGER);
  await client.produce("t", encodeBatch([{ timestampMs: 1000, key: Buffer.from("k"), value: null }]));
  const partition = broker.topics.byName("t").partition(0);
  for (let round = 0; round < 2; round++) {
    await clock.advance(10);
    await partition.log.applyRetention();
    await partition.compact(() => false);
  }

  const fetching = client.fetch("t", 0, { minBytes: 1, maxWaitMs: 500 });
  await until(() => watchers("t") === 1);
  await clock.advance(499);
  expect(watchers("t")).toBe(1);
  await clock.advance(1);
  expect((await fetching).records).toHaveLength(BATCH_HEADER_BYTES);
});
