// `format: kafka` with `valueFormat: debezium`, through the command, from real Debezium by way of a Korvet server.
import { afterAll, beforeAll, expect, test } from "vitest";
import { KorvetServer, korvet } from "../../support/korvet-server.ts";
import { queryTable } from "../../support/tables.ts";
import { FULL } from "../tools/tier.ts";
import { allTypes } from "./all-types.ts";
import { Debezium, WITHOUT_SCHEMAS } from "./debezium.ts";
import { Pipeline, toasted, usePostgres } from "./rig.ts";
import { createOrders, killWhileFollowing, killWhileLoading, startWriter } from "./writer.ts";

// A row with one of these is looked up, which would hide how its other values are read.
const LOOKED_UP = ["numeric(5, -2)", "numeric(50, 4)", "timetz", "interval", "bit(3)", "int4range"];
const KINDS = { kinds: allTypes("kinds", LOOKED_UP), odd: allTypes("odd") };

const postgres = usePostgres({ max_wal_senders: "20" });
const sql = (text: string) => postgres().sql(text);
let broker: KorvetServer;
let debezium: Debezium;

beforeAll(async () => {
  await createOrders(postgres(), "orders");
  await sql(`${KINDS.kinds.create}; ${KINDS.odd.create};
    CREATE TABLE shapes (id int PRIMARY KEY, price numeric(5, 2), gone text, old text, big text);
    CREATE TABLE defaults (id int PRIMARY KEY, status text DEFAULT 'new');
    CREATE TABLE hidden (id int PRIMARY KEY, status text DEFAULT 'new', n int)`);
  broker = await KorvetServer.start();
  debezium = await Debezium.start(postgres(), broker.bootstrap, {
    wrapped: { "table.include.list": "public.(orders|kinds|odd|defaults)" },
    bare: { "table.include.list": "public.(kinds|odd|shapes|hidden)", ...WITHOUT_SCHEMAS },
  });
});
afterAll(async () => {
  await debezium?.remove();
  await broker?.remove();
});

function pipelineOf(source: object, topics: object) {
  const changes = { format: "kafka", valueFormat: "debezium", "kafka.bootstrap.servers": broker.bootstrap, ...topics };
  return new Pipeline(postgres(), { source, changes });
}

/** Follows until the Delta table has a last row, and then to the end of the partitions that the row did not come through. */
async function catchUp(pipeline: Pipeline, lastId: number, path = pipeline.path) {
  const run = pipeline.start();
  const hasRow = async () => (await queryTable(path, `SELECT id FROM t WHERE id = ${lastId}`))?.length;
  await expect.poll(async () => !run.isRunning || (await hasRow())).toBeTruthy();
  expect(await run.stop(), run.stderr).toBe(0);
  await pipeline.once();
  return run.stderr;
}

if (FULL) {
  test("the table ends equal to the source, with a writer at work and kills in snapshot and in streaming", async () => {
    const cuts = { partitionColumn: "id", lowerBound: 0, upperBound: 60_000, numPartitions: 96 };
    const pipeline = pipelineOf({ dbtable: "orders", ...cuts }, { subscribe: "wrapped.public.orders" });
    const stopWriter = await startWriter(postgres(), "orders");
    expect(await killWhileLoading(pipeline)).toBeGreaterThan(0);
    await killWhileFollowing(pipeline);
    await debezium.crash();
    await killWhileFollowing(pipeline);
    expect(await stopWriter()).toBeGreaterThan(50);
    await sql("INSERT INTO orders (id, shard) VALUES (-1, 0)");
    await catchUp(pipeline, -1);
    await pipeline.expectEqual("orders");
  });
}

test("a value of any type arrives as a load has it, with and without schemas", async () => {
  const tables = Object.keys(KINDS);
  const pipelines = ["wrapped", "bare"].map((name) =>
    pipelineOf({ tables }, { subscribePattern: `${name}[.]public[.](kinds|odd)` }),
  );
  for (const pipeline of pipelines) expect((await pipeline.once()).stderr).toContain("There is none yet of the topics");
  const [wrapped] = pipelines;
  await sql(`${KINDS.kinds.insert(0)}; INSERT INTO kinds (id) VALUES (-1)`);
  expect(await catchUp(wrapped, -1, `${wrapped.path}/kinds`)).not.toContain("read from the database");
  await wrapped.expectEqualToLoad();

  await sql(`${KINDS.odd.insert(0)}; ${tables.map((table) => `UPDATE ${table} SET touches = 1`).join("; ")};
    UPDATE odd SET id = id + 100; INSERT INTO odd (id) VALUES (-2)`);
  for (const pipeline of pipelines) {
    await catchUp(pipeline, -2, `${pipeline.path}/odd`);
    await pipeline.expectEqualToLoad();
  }
});

test("truncates across partitions, and added, dropped, renamed and widened columns apply", async () => {
  const fill = (first: number) =>
    `INSERT INTO shapes SELECT n, n, 'x', 'y', ${toasted("n")} FROM generate_series(${first}, ${first + 19}) n`;
  await sql(fill(1));
  const pipeline = pipelineOf({ dbtable: "shapes" }, { subscribe: "bare.public.shapes" });
  await pipeline.once();
  await sql(
    `${fill(21)}; TRUNCATE shapes; ${fill(31)}; TRUNCATE shapes; ${fill(41)}; UPDATE shapes SET price = 1.25 WHERE id < 50`,
  );
  await sql("INSERT INTO shapes (id) VALUES (-1)");
  await catchUp(pipeline, -1);
  await pipeline.expectEqual("shapes");

  await sql(`UPDATE shapes SET price = 2.5 WHERE id = 41;
    ALTER TABLE shapes DROP gone, ADD drawn int DEFAULT random() * 1000, ALTER price TYPE numeric(9, 4);
    ALTER TABLE shapes RENAME old TO new; INSERT INTO shapes (id, price, drawn) VALUES (-2, 12345.6789, NULL)`);
  await catchUp(pipeline, -2);
  await pipeline.expectEqual("shapes");

  await sql("ALTER TABLE shapes ALTER price TYPE numeric(9, 0)");
  expect(await pipeline.refusal()).toMatch(/column price of shapes has a new type[^]*--full-refresh/);
});

test("without schemas a NULL stays NULL, under a default that is set later too, and a new primary key stops", async () => {
  const pipeline = pipelineOf({ dbtable: "hidden" }, { subscribe: "bare.public.hidden" });
  await pipeline.once();
  await sql("INSERT INTO hidden VALUES (1, NULL, 1), (2, DEFAULT, NULL), (-1, 'last', 3)");
  expect(await catchUp(pipeline, -1)).toContain("replaceNullWithDefault: false");
  await pipeline.expectEqual("hidden");

  await sql(
    "ALTER TABLE hidden ALTER status DROP DEFAULT, ALTER n SET DEFAULT 7; INSERT INTO hidden VALUES (-2, NULL, NULL)",
  );
  await catchUp(pipeline, -2);
  await pipeline.expectEqual("hidden");

  const run = pipeline.start();
  await sql("INSERT INTO hidden VALUES (3)");
  await expect.poll(() => queryTable(pipeline.path, "FROM t WHERE id = 3")).toHaveLength(1);
  await sql(`DELETE FROM hidden WHERE n IS NULL; ALTER TABLE hidden DROP CONSTRAINT hidden_pkey, ADD PRIMARY KEY (id, n);
    INSERT INTO hidden VALUES (1, 'twin', 2)`);
  expect([await run.exited, run.stderr]).toEqual([1, expect.stringContaining("primary key of hidden is no longer id")]);
});

test("a NULL stays NULL although the converter writes the default, and a stray message stops the pipeline", async () => {
  const topic = "wrapped.public.defaults";
  const pipeline = pipelineOf({ dbtable: "defaults" }, { subscribe: topic });
  expect((await pipeline.once("--plan")).stdout).toContain("skipped.operations=none");
  expect((await pipeline.once()).stderr).toContain("skipped.operations=none");
  await sql("INSERT INTO defaults VALUES (1, NULL), (2, DEFAULT), (-1, 'last')");
  await catchUp(pipeline, -1);
  await pipeline.expectEqual("defaults");

  const plan = JSON.parse((await pipeline.once("--plan", "--json")).stdout);
  expect(plan.changes.retention).toEqual([{ topic, retentionMs: 604_800_000, isTooShort: false }]);
  const produce = korvet(["produce", topic, "--bootstrap-server", broker.bootstrap], { input: '{"id": 3}\n' });
  expect(await produce.exited, produce.stderr).toBe(0);
  expect(await pipeline.refusal()).toMatch(/offset \d of partition \d of wrapped.public.defaults is not a Debezium/);
});
