import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { run } from "../../support/program.ts";
import { mavenJars } from "../tools/install.ts";
import { KAFKA_VERSION, kafkaJars } from "../tools/kafka-server.ts";
import { type Message, messages } from "./declarations.ts";

/** The last line of releases with the message versions that Kafka 4 removed. */
const OLD_KAFKA_VERSION = "3.9.1";
const ORACLE = fileURLToPath(new URL("Oracle.java", import.meta.url));

/** Puts requests to Oracle.java, which documents them, and returns its answers. */
async function ask(jars: string, requests: string[]) {
  const options = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", join(jars, "*")];
  const output = await run("java", [...options, ORACLE], { input: requests.join("\n") });
  const lines = output.trimEnd().split("\n");
  if (lines.length !== requests.length) throw new Error(`${requests.length} requests got ${lines.length} answers`);
  return lines.map((line) => JSON.parse(line));
}

async function release(version: string, jars: string) {
  const texts: string[] = await ask(
    jars,
    messages.map(({ name }) => `definition ${name}`),
  );
  const definitions = texts.map((text) => JSON.parse(text.replace(/^\s*\/\/.*$/gm, "")));
  return {
    version,
    ask: (requests: string[]) => ask(jars, requests),
    definitionOf: (name: string) => definitions.find((definition) => definition?.name === name),
  };
}

export const currentKafka = await release(KAFKA_VERSION, await kafkaJars());
export const oldKafka = await release(
  OLD_KAFKA_VERSION,
  await mavenJars("kafka-clients-3", [`org.apache.kafka:kafka-clients:${OLD_KAFKA_VERSION}`]),
);

/** The ends of one of Kafka's version ranges: "2", "2-5", "2+" or "none". */
export function rangeOf(versions = "none") {
  if (versions === "none") return [Infinity, -Infinity];
  const [first, last = first] = versions.replace("+", "-Infinity").split("-").map(Number);
  return [first, last];
}

export function within(versions: string | undefined, version: number) {
  const [first, last] = rangeOf(versions);
  return first <= version && version <= last;
}

/** The newest release that has this version of a message. */
export function kafkaWith(message: Message, version: number) {
  const kafka = [currentKafka, oldKafka].find((kafka) =>
    within(kafka.definitionOf(message.name)?.validVersions, version),
  );
  if (!kafka) throw new Error(`Kafka has no version ${version} of ${message.name}`);
  return kafka;
}
