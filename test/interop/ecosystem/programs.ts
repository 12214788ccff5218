// Installs and starts the programs of this suite. `drivers/README.md` says how ours behave.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Program, run } from "../../support/program.ts";
import { CLIENTS } from "../clients/clients.ts";
import { goProgram } from "../clients/go-program.ts";
import { forThisTest } from "../clients/topic.ts";
import { cached, confluentPython, mavenJars } from "../tools/install.ts";
import { KAFKA_VERSION, kafkaJars } from "../tools/kafka-server.ts";

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

const LEAN_JVM = [
  "-XX:TieredStopAtLevel=1",
  "-XX:+UseSerialGC",
  "-XX:-UsePerfData",
  "-Xmx256m",
  `-Dlog4j2.configurationFile=${pathOf("../tools/log4j2.properties")}`,
];

const streamsAndConnectJars = () =>
  mavenJars("kafka-ecosystem", [
    ...["kafka-streams", "connect-runtime", "connect-file"].map((name) => `org.apache.kafka:${name}:${KAFKA_VERSION}`),
    "org.apache.logging.log4j:log4j-slf4j-impl:2.25.4",
  ]);

/** The command line, up to its arguments, for a class in `jars`, or in `drivers/java/` if it has no package. */
async function java(jars: string, mainClass: string) {
  const classPath = [join(jars, "*")];
  if (!mainClass.includes(".")) {
    const source = pathOf(`drivers/java/${mainClass}.java`);
    const compile = (folder) => run("javac", ["-proc:none", "-cp", classPath[0], "-d", folder, source]);
    classPath.push(await cached(mainClass, [jars, readFileSync(source, "utf8")], compile));
  }
  return ["java", ...LEAN_JVM, "-cp", classPath.join(":"), mainClass];
}

async function confluent(role: string) {
  const python = await confluentPython();
  return [python, pathOf("drivers/confluent_driver.py"), role];
}

async function franz(role: string) {
  return [await goProgram("go-ecosystem", new URL("drivers/go/", import.meta.url)), role];
}

const kafkaTool = async (name: string) => java(await kafkaJars(), `org.apache.kafka.tools.${name}`);

const PROGRAMS = {
  "Java transactor": async () => java(await kafkaJars(), "Transactor"),
  "Java 3.9 transactor": async () =>
    java(await mavenJars("kafka-clients-3", ["org.apache.kafka:kafka-clients:3.9.1"]), "Transactor"),
  "confluent-kafka transactor": () => confluent("transactor"),
  "franz-go transactor": () => franz("transactor"),
  "Java member": async () => java(await kafkaJars(), "Member"),
  "confluent-kafka member": () => confluent("member"),
  read: () => franz("read"),
  Counter: async () => java(await streamsAndConnectJars(), "Counter"),
  "connect-distributed": async () =>
    java(await streamsAndConnectJars(), "org.apache.kafka.connect.cli.ConnectDistributed"),
  TransactionalMessageCopier: () => kafkaTool("TransactionalMessageCopier"),
  "kafka-transactions": () => kafkaTool("TransactionsCommand"),
  "kafka-consumer-groups": () => kafkaTool("consumer.group.ConsumerGroupCommand"),
};

export type ProgramName = keyof typeof PROGRAMS;

/** As a hook, this keeps a first run's downloads out of the tests' time. */
export async function installPrograms() {
  for (const install of [...Object.values(PROGRAMS), CLIENTS["franz-go"]]) await install();
}

/** Starts a program that ends with the current test. */
export async function start(name: ProgramName, args: string[], env?: Record<string, string>) {
  const [command, ...leading] = await PROGRAMS[name]();
  return forThisTest(new Program(command, [...leading, ...args], { env }));
}

/** Runs a program to its end and returns its stdout. */
export async function outputOf(name: ProgramName, args: string[]) {
  const [command, ...leading] = await PROGRAMS[name]();
  return run(command, [...leading, ...args]);
}
