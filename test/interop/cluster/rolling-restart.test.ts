// Each of three brokers in turn gets SIGTERM and starts again, while our own client feeds a Spark job that copies a topic.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Cluster } from "../../../src/client/cluster.ts";
import { Producer } from "../../../src/client/producer.ts";
import { readTopic } from "../../../src/client/reader.ts";
import { Topic } from "../../../src/client/topic.ts";
import { Metadata } from "../../../src/protocol/messages/metadata.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { wireTo } from "../../support/wire.ts";
import { type PythonSession, startSpark } from "../tools/python-session.ts";
import { threeBrokers } from "./three-brokers.ts";

const PARTITION_COUNT = 12;

const COPY = `
  servers = {"kafka.bootstrap.servers": bootstrap}
  source = spark.readStream.format("kafka").options(**servers, subscribe="input", startingOffsets="earliest").load()
  sink = source.select("key", "value").writeStream.format("kafka").options(**servers, topic="output")
  query = sink.option("checkpointLocation", checkpoint).start()
  None`;

let starting: Promise<PythonSession>;
beforeAll(() => {
  // With Spark's own limit of one try for each task, any failure that reaches it ends the query.
  starting = startSpark({ conf: { "spark.sql.streaming.pollingDelay": "50ms" } });
});
afterAll(async () => (await starting).stop());

test.each(["direct addresses", "HAProxy"] as const)("with %s, Spark loses and repeats nothing", async (reach) => {
  const [{ cluster, bootstrap, port, remove }, spark] = await Promise.all([threeBrokers(reach), starting]);
  onTestFinished(remove);
  const checkpoint = scratchFolder();
  onTestFinished(checkpoint.remove);
  const admin = await wireTo(port);
  for (const name of ["input", "output"]) await admin.create(name, PARTITION_COUNT);
  const { brokers } = await admin.send(Metadata, { topics: [] });
  expect(brokers.map(({ nodeId }) => nodeId)).toEqual(reach === "HAProxy" ? [1] : [1, 2, 3]);

  const addresses = bootstrap.split(",").map((address) => ({ host: "127.0.0.1", port: Number(address.split(":")[1]) }));
  const [writing, reading] = [new Cluster(addresses), new Cluster(addresses)];
  for (const client of [writing, reading]) onTestFinished(() => client.close());
  const producer = await Producer.open(await Topic.open(writing, "input"), { codec: "none", maxBatchBytes: 100_000 });
  const copied: number[] = [];
  let failure: unknown;
  let sentCount = 0;
  let isFeeding = true;
  const feed = async () => {
    while (isFeeding) {
      const numbers = Array.from({ length: 20 }, () => Buffer.from(String(sentCount++)));
      await producer.send(numbers.map((value) => ({ key: value, value, timestampMs: Date.now() })));
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  };
  const follow = async () => {
    const batches = readTopic(await Topic.open(reading, "output"), { from: { kind: "earliest" }, follow: true });
    for await (const { records } of batches) copied.push(...records.map(({ value }) => Number(value)));
  };
  const feeding = feed().catch((error) => (failure ??= error));
  follow().catch((error) => (failure ??= error));
  await spark.eval(COPY, { bootstrap, checkpoint: checkpoint.path });
  onTestFinished(() => spark.eval("query.stop()"));

  const untilCopied = async (count: number) => {
    const isOver = async () => copied.length >= count || failure !== undefined || !(await spark.eval("query.isActive"));
    await expect.poll(isOver).toBe(true);
    expect([failure, await spark.eval("str(query.exception())")]).toEqual([undefined, "None"]);
  };
  await untilCopied(sentCount);
  for (const index of cluster.servers.keys()) {
    await cluster.restart(index);
    await untilCopied(sentCount);
  }
  isFeeding = false;
  await feeding;
  await untilCopied(sentCount);
  await spark.eval("query.processAllAvailable()");

  const stored: number[] = [];
  for await (const { records } of readTopic(await Topic.open(reading, "output"), {
    from: { kind: "earliest" },
    follow: false,
  })) {
    stored.push(...records.map(({ value }) => Number(value)));
  }
  const all = [...Array(sentCount).keys()];
  for (const numbers of [stored, copied]) expect(numbers.toSorted((a, b) => a - b)).toEqual(all);
});
