import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { kcatPath } from "../clients/kcat.ts";
import { confluentPython } from "../tools/install.ts";
import { kafkaClass } from "../tools/kafka-server.ts";

const KAFKA_TOOLS = {
  "kafka-console-producer.sh": "org.apache.kafka.tools.ConsoleProducer",
  "kafka-console-consumer.sh": "org.apache.kafka.tools.consumer.ConsoleConsumer",
  "kafka-acls.sh": "org.apache.kafka.tools.AclCommand",
  "kafka-configs.sh": "kafka.admin.ConfigCommand",
};

/** Fills a folder for the PATH with the programs that the recipe names. `python` has confluent-kafka. */
export async function installPrograms(folder: string) {
  const commands = {
    korvet: [process.execPath, fileURLToPath(new URL("../../../dist/cli/main.js", import.meta.url))],
    kcat: [await kcatPath()],
    python: [await confluentPython()],
  };
  for (const [name, main] of Object.entries(KAFKA_TOOLS)) commands[name] = ["java", ...(await kafkaClass(main))];
  mkdirSync(folder);
  for (const [name, words] of Object.entries(commands)) {
    const script = `#!/bin/sh\nexec ${words.map((word) => `'${word}'`).join(" ")} "$@"\n`;
    writeFileSync(join(folder, name), script, { mode: 0o755 });
  }
}
