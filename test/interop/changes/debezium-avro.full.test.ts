// Real Debezium with Apicurio's Avro converter, writing Confluent's wire format with ids from Korvet's registry.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import { KorvetServer } from "../../support/korvet-server.ts";
import { freePort } from "../../support/ports.ts";
import { queryTable } from "../../support/tables.ts";
import { allTypes } from "./all-types.ts";
import { avroConverter, Debezium } from "./debezium.ts";
import { Pipeline, usePostgres } from "./rig.ts";

const LOOKED_UP = ["numeric(5, -2)", "numeric(50, 4)", "timetz", "interval", "bit(3)", "int4range"];
const KINDS = { kinds: allTypes("kinds", LOOKED_UP), odd: allTypes("odd") };
const postgres = usePostgres({ max_wal_senders: "20" });
const sql = (statements: string) => postgres().sql(statements);
let broker: KorvetServer;
let debezium: Debezium;
const registryUrl = () => `http://127.0.0.1:${broker.env.KORVET_HTTP_PORT}`;

// The converter registers through Apicurio's own API, so that one call is passed on in Confluent's.
const adapter = createServer((request, response) => void register(request, response));
async function register(request, response) {
  const id = String(request.headers["x-registry-artifactid"]);
  const reply = await fetch(`${registryUrl()}/subjects/${id}/versions`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ schema: await text(request) }),
  });
  const body = await reply.json();
  response.writeHead(reply.status, { "Content-Type": "application/json" });
  response.end(
    JSON.stringify(reply.ok ? { id, version: "1", type: "AVRO", globalId: body.id, contentId: body.id } : body),
  );
}

beforeAll(async () => {
  await sql(
    `${KINDS.kinds.create}; ${KINDS.odd.create}; CREATE TABLE defaults (id int PRIMARY KEY, status text DEFAULT 'new')`,
  );
  broker = await KorvetServer.start();
  const port = await freePort();
  adapter.listen(port, "127.0.0.1");
  const avro = { "table.include.list": "public.(kinds|odd|defaults)", ...avroConverter(`http://127.0.0.1:${port}`) };
  debezium = await Debezium.start(postgres(), broker.bootstrap, { avro });
});
afterAll(async () => {
  await debezium?.remove();
  await broker?.remove();
  adapter.close();
});

test("changes in Avro arrive as a load has them, as those in JSON do", async () => {
  const changes = {
    format: "kafka",
    valueFormat: "debezium",
    "kafka.bootstrap.servers": broker.bootstrap,
    subscribePattern: "avro[.]public[.].*",
    schemaRegistryUrl: registryUrl(),
  };
  const pipeline = new Pipeline(postgres(), { source: { tables: ["kinds", "odd", "defaults"] }, changes });
  async function catchUp(table: string, lastId: number) {
    const run = pipeline.start();
    const hasRow = async () => (await queryTable(`${pipeline.path}/${table}`, `FROM t WHERE id = ${lastId}`))?.length;
    await expect.poll(async () => !run.isRunning || (await hasRow())).toBeTruthy();
    expect(await run.stop(), run.stderr).toBe(0);
    await pipeline.once();
    await pipeline.expectEqualToLoad();
    return run.stderr;
  }
  await pipeline.once();
  await sql(`${KINDS.kinds.insert(0)}; INSERT INTO kinds (id) VALUES (-1)`);
  expect(await catchUp("kinds", -1)).not.toContain("read from the database");

  await sql(`${KINDS.odd.insert(0)}; UPDATE kinds SET touches = 1; DELETE FROM kinds WHERE id = -1;
    INSERT INTO defaults VALUES (1, NULL), (2, DEFAULT); UPDATE odd SET id = id + 100; INSERT INTO odd (id) VALUES (-2)`);
  await catchUp("odd", -2);
});
