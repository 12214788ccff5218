import { fileURLToPath } from "node:url";
import { Partitioners } from "kafkajs";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { EAGER, wireTopic } from "../../compaction/wire-topic.ts";
import { KorvetServer } from "../../support/korvet-server.ts";
import { Program } from "../../support/program.ts";
import { CODECS } from "../clients/client.ts";
import { finish, forThisTest, STEP } from "../clients/topic.ts";
import { confluentPython, pythonWith } from "../tools/install.ts";
import { kafkaClass } from "../tools/kafka-server.ts";
import { kafkaJs } from "../tools/kafkajs.ts";
import { RedisServer } from "../tools/redis-server.ts";

const pathOf = (file: string) => fileURLToPath(new URL(file, import.meta.url));
const line = (offset: number, key: string) => `${offset} ${key} value of ${key}`;

let readers: Record<string, string[]>;
beforeAll(async () => {
  const codecs = ["lz4==4.4.5", "python-snappy==0.7.3", "cramjam==2.15.1", "zstandard==0.26.0"];
  const kafkaPython = await pythonWith("kafka-python-3.0.13", ["kafka-python==3.0.13", ...codecs]);
  const confluent = await confluentPython();
  readers = {
    Java: ["java", ...(await kafkaClass(pathOf("ReadToEnd.java")))],
    librdkafka: [confluent, pathOf("read_to_end.py"), "librdkafka"],
    "kafka-python": [kafkaPython, pathOf("read_to_end.py"), "kafka-python"],
  };
});

/** In each codec, a batch that has lost its first, middle and last records, then an empty batch. */
async function withEmptyBatches({ port }: KorvetServer) {
  // Under `delete`, segments that span more than segment.ms do not merge, so each keeps its last batch.
  const topic = await wireTopic(port, { ...EAGER, "cleanup.policy": "compact,delete" });
  const lines = [];
  for (const [at, codec] of (["none", ...CODECS] as const).entries()) {
    await topic.produce(["gone", codec, "gone", `${codec}-2`, "gone"], codec);
    await expect.poll(async () => (await topic.batches()).at(-1), STEP).toHaveLength(3);
    await topic.produce(["-gone"], codec);
    await expect.poll(async () => (await topic.batches()).at(-1), STEP).toEqual([]);
    lines.push(line(6 * at + 1, codec), line(6 * at + 3, `${codec}-2`));
  }
  expect((await topic.batches()).map(({ length }) => length)).toEqual([2, 0, 2, 0, 2, 0, 2, 0, 2, 0]);
  return { name: topic.name, lines: [...lines, "end 30"] };
}

/** One producer's transactions of two records each. Offsets 0 to 5 go, and the log ends in an abort's marker alone. */
async function withTransactions({ port, bootstrap }: KorvetServer) {
  const topic = await wireTopic(port, EAGER);
  const producer = kafkaJs(bootstrap).producer({
    transactionalId: topic.name,
    createPartitioner: Partitioners.DefaultPartitioner,
  });
  await producer.connect();
  for (const outcome of ["commit", "abort", "commit", "abort"]) {
    const transaction = await producer.transaction();
    await transaction.send({
      topic: topic.name,
      messages: ["a", "b"].map((key) => ({ key, value: `value of ${key}` })),
    });
    await transaction[outcome]();
  }
  await producer.disconnect();
  await expect.poll(() => topic.batches(), STEP).toEqual([[6, 7], [8], [11]]);
  return { name: topic.name, lines: [line(6, "a"), line(7, "b"), "end 12"] };
}

test.for(["disk", "redis"])(
  "on %s, Java, librdkafka and kafka-python read compacted topics to the end",
  async (store) => {
    const redis = store === "redis" ? await RedisServer.start() : undefined;
    onTestFinished(() => redis?.remove());
    const server = await KorvetServer.start({ KORVET_TOPICS_RETENTION_CHECK_MS: "20", KORVET_REDIS_URI: redis?.uri });
    onTestFinished(() => server.remove());
    const topics = [await withEmptyBatches(server)];
    await server.kill();
    await server.start();
    // After the restart, since a new coordinator may write the last marker again and so move the end.
    topics.push(await withTransactions(server));

    for (const [name, [command, ...args]] of Object.entries(readers)) {
      const reader = forThisTest(new Program(command, [...args, server.bootstrap, ...topics.map(({ name }) => name)]));
      await finish(reader);
      expect(reader.stdout.trim().split("\n"), name).toEqual(topics.flatMap(({ lines }) => lines));
    }
  },
);
