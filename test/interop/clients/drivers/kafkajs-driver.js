import { once } from "node:events";
import { text } from "node:stream/consumers";
import kafkajs from "kafkajs";

const { CompressionTypes, Kafka, Partitioners, logLevel } = kafkajs;
const COMPRESSION = { none: CompressionTypes.None, gzip: CompressionTypes.GZIP };

const task = JSON.parse(process.argv[3]);
// KafkaJS would print its warnings and notices among our events.
const logCreator = () => (entry) => console.error(entry.log);
const kafka = new Kafka({ brokers: [task.bootstrap], connectionTimeout: 30_000, logLevel: logLevel.WARN, logCreator });
const report = (kind, fields) => console.log(JSON.stringify({ kind, ...fields }));

async function produce() {
  const lines = (await text(process.stdin)).trimEnd().split("\n");
  const messages = lines.map((line) => line.split(":")).map(([key, value]) => ({ key, value }));
  const producer = kafka.producer({ idempotent: true, createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  await producer.send({ topic: task.topic, messages, compression: COMPRESSION[task.codec] });
  await producer.disconnect();
}

async function consume() {
  const stopping = once(process, "SIGTERM");
  const timing = { heartbeatInterval: 200, maxWaitTimeInMs: 200, sessionTimeout: 60_000 };
  const consumer = kafka.consumer({ groupId: task.group, ...timing });
  let partitions = [];
  consumer.on(consumer.events.REBALANCING, () => report("revoked", { partitions }));
  consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
    partitions = payload.memberAssignment[task.topic] ?? [];
    report("assigned", { partitions });
  });
  await consumer.connect();
  await consumer.subscribe({ topics: [task.topic], fromBeginning: true });
  await consumer.run({
    eachMessage: async ({ partition, message: { offset, key, value } }) =>
      report("record", { partition, offset: Number(offset), key: String(key), value: String(value) }),
  });
  await stopping;
  await consumer.disconnect();
}

await { produce, consume }[process.argv[2]]();
