// `korvet ingest` against a real Apache Kafka.
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { stringify } from "yaml";
import { systemClock } from "../../../src/base/clock.ts";
import { Cluster } from "../../../src/client/cluster.ts";
import { offsetRanges } from "../../../src/client/offsets.ts";
import { Producer } from "../../../src/client/producer.ts";
import { Topic } from "../../../src/client/topic.ts";
import { createTopic, deleteRecords, deleteTopic } from "../../../src/client/topic-admin.ts";
import { connectionOf } from "../../../src/ingest/sources/topics/connection-options.ts";
import { FindCoordinator } from "../../../src/protocol/messages/find-coordinator.ts";
import { korvet } from "../../support/korvet-server.ts";
import { run } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { countRows, queryTable } from "../../support/tables.ts";
import { optionsOf } from "../../support/workshop.ts";
import { Client, eventually } from "../../transactions/client.ts";
import { kafkaClass } from "../tools/kafka-server.ts";
import { PATIENTLY } from "../tools/patience.ts";
import { FULL } from "../tools/tier.ts";
import { makeCertificates, STORE_PASSWORD } from "./certificates.ts";
import { CONNECTION_STRING, SCRAM_PASSWORD, SESSION_MS, securedKafka } from "./secured-kafka.ts";

const folder = scratchFolder();
const file = await makeCertificates(folder.path);
const { server, hubs, scram, mutual } = await securedKafka(file);
const cluster = new Cluster([{ host: "127.0.0.1", port: server.port }]);
afterAll(async () => {
  await cluster.close();
  await server.remove();
  folder.remove();
});

const at = (address: string, protocol?: string) => ({
  "kafka.bootstrap.servers": address,
  "kafka.security.protocol": protocol,
});
const store = (kind: string, name: string, password = STORE_PASSWORD) => ({
  [`kafka.ssl.${kind}.location`]: file(name),
  [`kafka.ssl.${kind}.password`]: password,
});
const jaas = (module: string, mechanism: string, name: string, password: string) => ({
  "kafka.sasl.mechanism": mechanism,
  "kafka.sasl.jaas.config": `kafkashaded.org.apache.kafka.common.security.${module}LoginModule required username="${name}" password="${password}";`,
});
const PLAIN = at(server.bootstrap);
const TRUST = store("truststore", "ca.pem");
const HUBS = { ...at(hubs), ...TRUST, connectionString: CONNECTION_STRING };
const MUTUAL = { ...at(mutual, "SSL"), ...TRUST };
const scramAs = (mechanism: string, password = SCRAM_PASSWORD) => ({
  ...at(scram, "SASL_PLAINTEXT"),
  ...jaas("scram.Scram", mechanism, "loader", password),
});

/** Writes `{"n": N}` for N from `from` up to `to`, keyed by N. */
async function write(topic: Topic, from: number, to: number, { codec = "lz4" as const, padding = "" } = {}) {
  const records = Array.from({ length: to - from }, (_, index) => ({
    key: Buffer.from(String(from + index)),
    value: Buffer.from(JSON.stringify({ n: from + index, padding })),
    timestampMs: Date.now(),
  }));
  await (await Producer.open(topic, { codec, maxBatchBytes: 100_000 })).send(records);
}

async function newTopic(partitions = 1, name: string = randomUUID()) {
  await createTopic(cluster, name, partitions, []);
  // Kafka's broker learns of the topic a moment after its controller has replied.
  return vi.waitUntil(() => Topic.find(cluster, name), PATIENTLY);
}

function pipeline(source: object, sink?: object) {
  const table = join(folder.path, randomUUID());
  const start = (changes: object, ...flags: string[]) => {
    const sections = {
      source: { format: "kafka", ...source, ...changes },
      sink: sink ?? { format: "delta", path: table, flushInterval: "200ms" },
    };
    writeFileSync(`${table}.yaml`, stringify(sections));
    const program = korvet(["ingest", `${table}.yaml`, ...flags], { cwd: folder.path });
    onTestFinished(() => void program.stop("SIGKILL"));
    return program;
  };
  return {
    table,
    start,
    /** What it printed if it failed, or else "". */
    async once(changes = {}, ...flags: string[]) {
      const program = start(changes, "--once", ...flags);
      return (await program.exited) === 0 ? "" : `Failed: ${program.stderr}`;
    },
    numbers: async () => (await queryTable(table, "SELECT n::INT AS n FROM t ORDER BY n")).map(({ n }) => n),
  };
}

const upTo = (count: number) => [...Array(count).keys()];

describe("a connection", () => {
  const connect = async (options: object) => {
    const opened = await connectionOf(optionsOf(options)).open({
      clock: systemClock,
      signal: new AbortController().signal,
    });
    onTestFinished(() => opened.close());
    return opened;
  };
  const oneLine = (name: string) => readFileSync(file(name), "utf8").replaceAll("\n", " ");
  const byName = { ...HUBS, ...at(hubs.replace("127.0.0.1", "localhost")) };

  test.each(
    Object.entries({
      "Event Hubs' JAAS entry": {
        ...at(hubs, "SASL_SSL"),
        ...TRUST,
        ...jaas("plain.Plain", "PLAIN", "$ConnectionString", CONNECTION_STRING),
      },
      "SCRAM-SHA-256": scramAs("SCRAM-SHA-256"),
      "SCRAM-SHA-512": scramAs("SCRAM-SHA-512"),
      "JKS stores": { ...MUTUAL, ...store("truststore", "trust.jks"), ...store("keystore", "client.jks") },
      "a JKS truststore without its password": {
        ...HUBS,
        ...store("truststore", "trust.jks"),
        "kafka.ssl.truststore.password": undefined,
      },
      "PKCS12 stores": { ...MUTUAL, ...store("truststore", "trust.p12"), ...store("keystore", "client.p12") },
      "PEM on one line": {
        ...at(mutual, "SSL"),
        "kafka.ssl.truststore.certificates": oneLine("ca.pem"),
        "kafka.ssl.keystore.certificate.chain": oneLine("client.crt"),
        "kafka.ssl.keystore.key": oneLine("client.key"),
        "kafka.ssl.key.password": STORE_PASSWORD,
      },
      "another host name, unchecked": { ...byName, "kafka.ssl.endpoint.identification.algorithm": "" },
    }),
  )("works with %s", async (_, options) => {
    expect((await (await connect(options)).metadata({ topics: [] })).brokers).toHaveLength(1);
  });

  test.each([
    ["refused the PLAIN login", { ...HUBS, connectionString: CONNECTION_STRING.replace("a+b", "s3cret") }],
    ["refused the SCRAM-SHA-512 login", scramAs("SCRAM-SHA-512", "s3cret")],
    ["takes no PLAIN login. Choose a mechanism that it has: SCRAM", scramAs("PLAIN")],
    ["takes no SASL login", { ...scramAs("PLAIN"), ...at(server.bootstrap, "SASL_PLAINTEXT") }],
    ["seems to want a login", at(scram)],
    ["is not trusted: unable to verify", { ...at(hubs), connectionString: CONNECTION_STRING }],
    ["Connect by a name that the certificate has", byName],
    ["wants a client certificate", MUTUAL],
    ["plaintext protocol, but TLS", at(mutual)],
    ["as a port without TLS does", at(server.bootstrap, "SSL")],
    ["Cannot use kafka.ssl.keystore.location", { ...MUTUAL, ...store("keystore", "client.p12", "s3cret") }],
    ["Cannot use kafka.ssl.truststore.location", { ...MUTUAL, ...store("truststore", "trust.p12", "s3cret") }],
    ["holds no certificate", { ...MUTUAL, ...store("truststore", "ca.key") }],
  ])("fails with a line and no secret: %s", async (words, options) => {
    const { message, fix } = await connect(options).catch((error) => error);
    expect(`${message} ${fix}`).toContain(words);
    expect(message).toMatch(/^test\.yaml:\d+: /);
    expect(message + fix).not.toMatch(/s3cret|a\+b/);
  });

  test("outlasts its session without a failed request", async () => {
    const opened = await connect(scramAs("SCRAM-SHA-256"));
    await sleep(SESSION_MS + 200);
    expect((await opened.metadata({ topics: [] })).brokers).toHaveLength(1);
  });
});

describe("korvet ingest", () => {
  test("reads an event hub from its connection string, and a second run goes on", async () => {
    const topic = await newTopic(4, "hub");
    const hub = pipeline({ ...HUBS, maxOffsetsPerTrigger: 4000 });
    for (const count of [10_000, 11_000]) {
      await write(topic, await countRows(hub.table), count);
      expect(await hub.once()).toBe("");
      expect(await hub.numbers()).toEqual(upTo(count));
    }
  });

  test("lands committed records alone", async () => {
    const client = await Client.open(server.port);
    onTestFinished(() => client.connection.close());
    let producer = await eventually(async () => {
      await client.connection.send(FindCoordinator, { keyType: 1, coordinatorKeys: [client.transactionalId] });
      const found = await client.init();
      expect(found).toHaveProperty("producerId");
      return found;
    });
    for (const [n, outcome] of (["commit", "abort", "commit", undefined] as const).entries()) {
      await client.produce(producer, `{"n":${n}}`);
      if (outcome) producer = await client.end(producer, outcome);
    }
    const committed = pipeline({ ...PLAIN, subscribe: client.topic });
    expect(await committed.once()).toBe("");
    expect(await committed.numbers()).toEqual([0, 2]);
  });

  test("stops at removed records and at a topic made anew, and goes on as it is told", async () => {
    const topic = await newTopic();
    const lossy = pipeline({ ...PLAIN, subscribe: topic.name });
    await write(topic, 0, 2);
    expect(await lossy.once()).toBe("");
    await write(topic, 2, 6);
    await deleteRecords(topic, [{ partition: 0, offset: 5 }]);
    expect(await lossy.once()).toMatch(/Offsets 2 to 4 of partition 0 .* were removed[^]*--full-refresh/);
    expect(await lossy.once({ failOnDataLoss: false })).toBe("");
    expect(await lossy.numbers()).toEqual([0, 1, 5]);

    await deleteTopic(cluster, topic.name);
    await expect.poll(() => Topic.find(cluster, topic.name)).toBeUndefined();
    await write(await newTopic(1, topic.name), 0, 8);
    expect(await lossy.once()).toContain("was deleted and created again");
    expect(await lossy.once({}, "--full-refresh")).toBe("");
    expect(await lossy.numbers()).toEqual(upTo(8));
  });

  test("writes to an event hub within its request size, once, as Kafka's own consumer reads it", async () => {
    const [from, to] = [await newTopic(), await newTopic(4)];
    await write(from, 0, 500, { padding: "x".repeat(10_000) });
    const copy = pipeline(
      { ...PLAIN, subscribe: from.name },
      { format: "kafka", ...HUBS, topic: to.name, mergeKeys: ["n"] },
    );
    expect([await copy.once(), await copy.once()]).toEqual(["", ""]);
    expect((await offsetRanges(to, to.partitions)).reduce((sum, { endOffset }) => sum + endOffset, 0)).toBe(500);

    const consumer = await kafkaClass("org.apache.kafka.tools.consumer.ConsoleConsumer");
    const words = `--bootstrap-server ${server.bootstrap} --topic ${to.name} --from-beginning --max-messages 500 --formatter-property print.key=true`;
    const lines = (await run("java", [...consumer, ...words.split(" ")])).trim().split("\n");
    const pairs = lines.map((line) => line.split("\t").map((json) => JSON.parse(json).n));
    expect(pairs.sort(([a], [b]) => a - b)).toEqual(upTo(500).map((n) => [n, n]));
  });

  if (!FULL) return;

  test("follows from latest, through kills of itself and of the broker, and lands each record once", async () => {
    const topic = await newTopic(3);
    await write(topic, -5, 0);
    const follower = pipeline({ ...scramAs("SCRAM-SHA-512"), subscribe: topic.name, startingOffsets: "latest" });
    const first = follower.start({});
    await first.until("its start was stored", () => queryTable(follower.table));
    await first.stop("SIGKILL");
    await write(topic, 0, 100);
    const second = follower.start({});
    await second.until("it caught up", async () => (await countRows(follower.table)) >= 100);
    await server.kill();
    await server.start();
    await write(topic, 100, 200);
    await second.until("it caught up again", async () => (await countRows(follower.table)) >= 200, 120_000);
    expect(await follower.numbers()).toEqual(upTo(200));
  });
});
