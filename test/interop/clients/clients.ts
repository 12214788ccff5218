import { fileURLToPath } from "node:url";
import { pythonWith } from "../tools/install.ts";
import { type Client, CODECS, driver } from "./client.ts";
import { goProgram } from "./go-program.ts";
import { java } from "./java.ts";
import { kafkajs } from "./kafkajs.ts";
import { kcat } from "./kcat.ts";

const PYTHON_CODECS = ["lz4==4.4.5", "python-snappy==0.7.3", "cramjam==2.15.1", "zstandard==0.26.0"];

async function python(script: string, requirements: string[]) {
  const interpreter = await pythonWith(requirements[0].replace("==", "-"), requirements);
  return driver(interpreter, [fileURLToPath(new URL(`drivers/${script}`, import.meta.url))], CODECS);
}

export function goDrivers() {
  return goProgram("go-drivers", new URL("drivers/go/", import.meta.url));
}

/**
 * Each client under test, by the function that installs it. `drivers/go/go.mod` pins the Go clients.
 * The two 2.0.2 releases need Python 3.11 or older.
 */
export const CLIENTS = {
  Java: java,
  "confluent-kafka": () => python("librdkafka_driver.py", ["confluent-kafka==2.16.2"]),
  "confluent-kafka 2.0.2": () => python("librdkafka_driver.py", ["confluent-kafka==2.0.2"]),
  kcat,
  "kafka-python": () => python("kafka_python_driver.py", ["kafka-python==3.0.13", ...PYTHON_CODECS]),
  "kafka-python 2.0.2": () => python("kafka_python_driver.py", ["kafka-python==2.0.2", ...PYTHON_CODECS]),
  KafkaJS: async () => kafkajs,
  "franz-go": async () => driver(await goDrivers(), ["franz-go"], CODECS),
  "sarama as Kafka 2.1": async () => driver(await goDrivers(), ["sarama"], CODECS),
} satisfies Record<string, () => Promise<Client>>;

export type ClientName = keyof typeof CLIENTS;

export const CLIENT_NAMES = Object.keys(CLIENTS) as ClientName[];

/** Installs every client. As a hook, this keeps a first run's downloads out of the tests' time. */
export async function installClients() {
  for (const install of Object.values(CLIENTS)) await install();
}
