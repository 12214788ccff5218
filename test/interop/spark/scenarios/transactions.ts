import { randomUUID } from "node:crypto";
import kafkajs from "kafkajs";
import { expect, onTestFinished, test } from "vitest";
import { kafkaJs } from "../../tools/kafkajs.ts";
import type { Rig } from "../rig.ts";
import { entries } from "../rows.ts";
import { type Topic } from "../topic.ts";

// A reader that cannot get past a marker fails when this runs out.
const READ_COMMITTED = { "kafka.isolation.level": "read_committed", "kafkaConsumer.pollTimeoutMs": 30_000 };

/** Opens a transaction of a new producer and writes `values`. The function returned ends it. */
async function open(topic: Topic, ...values: string[]) {
  const kafka = kafkaJs(topic.bootstrap);
  const producer = kafka.producer({
    transactionalId: randomUUID(),
    transactionTimeout: 300_000,
    createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
  });
  onTestFinished(() => producer.disconnect());
  await producer.connect();
  const transaction = await producer.transaction();
  await transaction.send({ topic: topic.name, messages: values.map((value) => ({ value })) });
  return (outcome: "commit" | "abort") => transaction[outcome]();
}

export function transactions(rig: Rig) {
  test("read_committed skips aborted records, stops at an open transaction, and passes a last marker", async () => {
    const [topic, checkpoint] = [await rig.topic().create(), rig.spark.newPath()];
    // KafkaJS asks for the last stable offset. A broker may answer EndTxn before it has written the marker.
    const untilStableAt = (offset: number) => expect.poll(() => topic.bounds()).toEqual([[0, offset]]);
    const batch = async (options = {}) => entries(await rig.spark.read(topic.source(options)));

    await (await open(topic, "a", "b"))("commit");
    await untilStableAt(3);
    await (await open(topic, "aborted", "aborted"))("abort");
    await untilStableAt(6);
    const endOpen = await open(topic, "c");
    await topic.append(["d"]);

    const stable = [
      [0, "a"],
      [1, "b"],
    ];
    const held = [
      [6, "c"],
      [7, "d"],
    ];
    expect(await batch(READ_COMMITTED)).toEqual(stable);
    expect(await batch()).toEqual([...stable, [3, "aborted"], [4, "aborted"], ...held]);
    // Two offsets to a micro-batch, so that some hold only markers and aborted records.
    const stream = await rig.spark.stream(topic.source({ ...READ_COMMITTED, maxOffsetsPerTrigger: 2 }), { checkpoint });
    expect(entries(await stream.drain())).toEqual(stable);

    await endOpen("commit");
    await untilStableAt(9);
    expect(entries(await stream.drain())).toEqual([...stable, ...held]);
    await stream.stop();

    await (await open(topic, "e"))("commit");
    await untilStableAt(11);
    await (await open(topic, "aborted"))("abort");
    await untilStableAt(13);
    const resumed = await rig.spark.stream(topic.source(READ_COMMITTED), { checkpoint, availableNow: true });
    expect(entries(await resumed.finish())).toEqual([[9, "e"]]);
    expect(await batch({ ...READ_COMMITTED, minPartitions: 4 })).toEqual([...stable, ...held, [9, "e"]]);
    expect((await batch()).map(([offset]) => offset)).toEqual([0, 1, 3, 4, 6, 7, 9, 11]);
  });
}
