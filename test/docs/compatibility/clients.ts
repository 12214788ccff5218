import { readFileSync } from "node:fs";

/** Every version that a file pins, by the pattern's first group. */
function pinned(path: string, pattern: RegExp) {
  const text = readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");
  const versions = [...new Set([...text.matchAll(new RegExp(pattern, "g"))].map((match) => match[1]))];
  if (versions.length === 0) throw new Error(`${path} no longer matches ${pattern}`);
  return versions.join(" and ");
}

const inSuites = (path: string, pattern: RegExp) => pinned(`test/interop/${path}`, pattern);

export const KAFKA_VERSION = inSuites("tools/kafka-server.ts", /KAFKA_VERSION = "([\d.]+)"/);

/** Client, version, suites. */
export const CLIENT_ROWS = [
  ["Java client and console tools", KAFKA_VERSION, "`clients`, `ecosystem`"],
  ["Java transactional producer", inSuites("ecosystem/programs.ts", /kafka-clients:([\d.]+)/), "`ecosystem`"],
  ["Kafka Streams and Kafka Connect", KAFKA_VERSION, "`ecosystem`"],
  ["Spark Structured Streaming", inSuites("spark/spark.test.ts", /describeSpark\("([\d.]+)"/), "`spark`"],
  [
    "confluent-kafka (librdkafka)",
    inSuites("clients/clients.ts", /confluent-kafka==([\d.]+)/),
    "`clients`; the first also `ecosystem`",
  ],
  [
    "kcat",
    `${inSuites("clients/kcat.ts", /kafkacat=([\d.]+)/)}, on librdkafka ${inSuites("clients/kcat.ts", /librdkafka=([\d.]+)/)}`,
    "`clients`",
  ],
  ["kafka-python", inSuites("clients/clients.ts", /kafka-python==([\d.]+)/), "`clients`"],
  ["KafkaJS", pinned("package-lock.json", /"node_modules\/kafkajs": \{\s+"version": "([\d.]+)"/), "`clients`"],
  ["franz-go", inSuites("clients/drivers/go/go.mod", /franz-go v([\d.]+)/), "`clients`, `ecosystem`"],
  [
    "sarama",
    `${inSuites("clients/drivers/go/go.mod", /sarama v([\d.]+)/)}, set to Kafka ${inSuites("clients/clients.ts", /sarama as Kafka ([\d.]+)/)}`,
    "`clients`",
  ],
];
