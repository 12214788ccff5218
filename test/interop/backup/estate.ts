// Something of each kind that a backup must hold, and the ways to look at it.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import kafkajs from "kafkajs";
import { expect } from "vitest";
import { type KorvetServer, korvet } from "../../support/korvet-server.ts";
import { kafkaJs } from "../tools/kafkajs.ts";

const { Partitioners, AclResourceTypes, AclOperationTypes, AclPermissionTypes } = kafkajs;

const ACL = {
  resourceType: AclResourceTypes.TOPIC,
  resourceName: "orders",
  resourcePatternType: kafkajs.ResourcePatternTypes.LITERAL,
  principal: "User:analyst",
  host: "*",
  operation: AclOperationTypes.READ,
  permissionType: AclPermissionTypes.ALLOW,
};

const recordsOf = (ids: string[]) => ({ topic: "orders", messages: ids.map((id) => ({ value: `{"id":"${id}"}` })) });
const linesOf = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

export class Estate {
  readonly #server: KorvetServer;
  /** Outside the backup. */
  readonly #folder: string;
  readonly #adminToken: string;
  readonly #kafka: kafkajs.Kafka;
  #analystToken: string;

  constructor(server: KorvetServer, folder: string) {
    this.#server = server;
    this.#folder = folder;
    this.#adminToken = readFileSync(join(server.env.KORVET_DATA_DIR, "admin-token"), "utf8").trim();
    const retry = { initialRetryTime: 20, retries: 10 };
    const sasl = { mechanism: "plain", username: "admin", password: this.#adminToken } as const;
    this.#kafka = kafkaJs(server.bootstrap, { retry, sasl });
  }

  /** Of the records in `orders`, only "committed" is. */
  async create() {
    const admin = this.#kafka.admin();
    const config = { "delta.table": "main.default.orders", "delta.flush.ms": "100" };
    const configEntries = Object.entries(config).map(([name, value]) => ({ name, value }));
    await admin.createTopics({ topics: [{ topic: "orders", configEntries }] });
    const producer = await this.#producer("checkout");
    for (const [id, end] of Object.entries({ committed: "commit", aborted: "abort" })) {
      const transaction = await producer.transaction();
      await transaction.send(recordsOf([id]));
      await transaction[end]();
    }
    await producer.disconnect();

    await this.#call("POST", "users", { name: "analyst" });
    this.#analystToken = JSON.parse(await this.#call("POST", "users/analyst/tokens", {})).token;
    await admin.createAcls({ acl: [ACL] });
    await admin.disconnect();
    await this.#call("POST", "groups/billing/reset", { topics: ["orders"], to: { kind: "offset", offset: 2 } });

    // The text of a pipeline is a stored secret.
    mkdirSync(join(this.#folder, "in"));
    writeFileSync(join(this.#folder, "in/first.json"), '{"n":1}\n');
    const text = "source: {format: files, path: in, minFileAge: 0}\nsink: {path: out, flushInterval: 100ms}\n";
    await this.#call("PUT", "pipelines/drop", { fileName: "drop.yaml", text, folder: this.#folder });

    await this.untilLanded(1);
    const sql = `GRANT USE CATALOG ON CATALOG main TO analyst; GRANT USE SCHEMA, SELECT ON SCHEMA main.default TO analyst`;
    expect(await this.#call("POST", "sql", { sql })).toContain('"end"');
  }

  async produce(ids: string[]) {
    const producer = await this.#producer();
    await producer.send(recordsOf(ids));
    await producer.disconnect();
  }

  async leaveOpen(id: string) {
    const producer = await this.#producer("checkout");
    await (await producer.transaction()).send(recordsOf([id]));
    await producer.disconnect();
  }

  /** The producer starts again, which aborts what it left open. */
  async endOpen() {
    const producer = await this.#producer("checkout");
    await (await producer.transaction()).abort();
    await producer.disconnect();
  }

  /** The committed records, as `{ offset, id }`. */
  async records() {
    const consumer = korvet(["consume", "orders", "--json"], { env: this.#server.env, input: "" });
    expect(await consumer.exited, consumer.stderr).toBe(0);
    return linesOf(consumer.stdout).map(({ offset, value }) => ({ offset, id: JSON.parse(value).id }));
  }

  async untilLanded(rows: number, name = "orders") {
    const report = async () =>
      JSON.parse(await this.#call("GET", "pipelines")).pipelines.find((one) => one.name === name);
    await expect.poll(report).toMatchObject({ rows });
  }

  /** Read as `analyst`, which takes the user, its token and its grants. */
  async idsInTable() {
    const events = linesOf(await this.#call("POST", "sql", { sql: "SELECT id FROM orders" }, this.#analystToken));
    expect(events.at(-1)).toEqual({ type: "end" });
    const ids: string[] = events.flatMap(({ rows = [] }) => rows.flat());
    return ids.sort();
  }

  async expectGroupAclAndSecret() {
    const admin = this.#kafka.admin();
    const [{ partitions }] = await admin.fetchOffsets({ groupId: "billing", topics: ["orders"] });
    const { resources } = await admin.describeAcls(ACL);
    await admin.disconnect();
    expect(partitions).toMatchObject([{ offset: "2" }]);
    expect(resources).toMatchObject([{ resourceName: "orders", acls: [{ principal: "User:analyst" }] }]);
    await this.untilLanded(2, "drop");
  }

  /** For the pipeline to find, which it can only if its text is decrypted. */
  dropFile() {
    writeFileSync(join(this.#folder, "in/second.json"), '{"n":2}\n');
  }

  async #producer(transactionalId?: string) {
    const idempotent = transactionalId !== undefined;
    const producer = this.#kafka.producer({
      transactionalId,
      idempotent,
      createPartitioner: Partitioners.DefaultPartitioner,
    });
    await producer.connect();
    return producer;
  }

  async #call(method: string, path: string, body?: object, token = this.#adminToken) {
    const response = await fetch(`http://127.0.0.1:${this.#server.env.KORVET_HTTP_PORT}/api/v1/${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json", connection: "close" },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    expect(response.ok, text).toBe(true);
    return text;
  }
}
