// What `format: postgres` asks of the server, and what it leaves there.
import { cpSync, readFileSync, rmSync } from "node:fs";
import { afterEach, expect, test } from "vitest";
import { systemClock as clock } from "../../../src/base/clock.ts";
import { readPipeline } from "../../../src/ingest/definition/read-pipeline.ts";
import { forgetPipeline } from "../../../src/ingest/engine/open-parts.ts";
import { machineWith } from "../../../src/ingest/machine.ts";
import { recordingLogger } from "../../support/recording-logger.ts";
import { countRows } from "../../support/tables.ts";
import { anyPath, testDuck } from "../../support/workshop.ts";
import { PostgresServer } from "../tools/postgres-server.ts";
import { Pipeline, usePostgres } from "./rig.ts";
import { commitCount } from "./writer.ts";

const duck = await testDuck();
const postgres = usePostgres();
const sql = (text: string) => postgres().sql(text);
const made = () =>
  sql("SELECT slot_name AS name FROM pg_replication_slots UNION ALL SELECT pubname FROM pg_publication");

afterEach(async () => {
  await sql("SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots");
  await untilUnused();
  await sql("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots");
  for (const { name } of await made()) await sql(`DROP PUBLICATION ${name}`);
  await sql(
    "DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT ALL ON SCHEMA public TO public; DROP ROLE IF EXISTS loader",
  );
});

/** The server lets go of a slot a moment after its reader has gone. */
const untilUnused = () => expect.poll(() => sql("SELECT FROM pg_replication_slots WHERE active")).toEqual([]);

async function loaded(changes = {}) {
  await sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
  const pipeline = new Pipeline(postgres(), { source: { dbtable: "t" }, changes: { slot: "ours", ...changes } });
  await pipeline.once();
  await untilUnused();
  return pipeline;
}

/** Calls the source as a server does when it plans or removes a pipeline. */
async function definitionOf({ file }: Pipeline) {
  const { pipeline } = await readPipeline({
    fileName: file,
    text: readFileSync(file, "utf8"),
    machine: machineWith({}),
  });
  const workshop = { duck, clock, logger: recordingLogger(), ...anyPath() };
  const load = async () => {
    const source = await pipeline.source({ ...workshop, pipelineId: "test", signal: new AbortController().signal });
    await source
      .load(source.tables.map(({ name }) => ({ table: name, interrupted: undefined })))
      .finally(() => source.close());
  };
  return {
    load,
    forget: () => forgetPipeline(pipeline, workshop),
  };
}

const KEYED = "CREATE TABLE t (id int PRIMARY KEY, a int NOT NULL)";
const LOADER = { source: { dbtable: "t", user: "loader", password: "x" } };

test.each([
  ["CREATE TABLE t (id int)", {}, /t has no primary key/, /mergeKeys/],
  ["CREATE TABLE t (id int)", { sink: { mergeKeys: "id" } }, /updates and deletes fail/, /REPLICA IDENTITY FULL/],
  [`${KEYED}; ALTER TABLE t REPLICA IDENTITY NOTHING`, {}, /no replica identity/, /REPLICA IDENTITY DEFAULT/],
  [KEYED, { sink: { mergeKeys: "A" } }, /does not carry a/, /mergeKeys to \[id\]/],
  [KEYED, { sink: { mergeKeys: "b" } }, /b, which is not a column/, /Correct/],
  ["CREATE TABLE t (id int PRIMARY KEY DEFERRABLE)", {}, /DEFERRABLE/, /NOT DEFERRABLE/],
  ["CREATE UNLOGGED TABLE t (id int PRIMARY KEY)", {}, /UNLOGGED/, /SET LOGGED/],
  ["CREATE VIEW t AS SELECT 1 AS id", {}, /not a table/, /table behind it/],
  [KEYED, { source: { query: "SELECT * FROM t" } }, /query is not a table/, /table behind it/],
  [`${KEYED}; CREATE TABLE heir () INHERITS (t)`, {}, /inherit/, /Name those/],
  ["CREATE TABLE t (id int PRIMARY KEY, a int GENERATED ALWAYS AS (id))", {}, /virtual column a/, /STORED/],
  [
    `${KEYED} PARTITION BY RANGE (id); CREATE TABLE p PARTITION OF t DEFAULT; ALTER TABLE p REPLICA IDENTITY NOTHING`,
    {},
    /public.p has no replica identity/,
    /ALTER TABLE public.p/,
  ],
  [
    `${KEYED}; CREATE USER loader PASSWORD 'x' IN ROLE pg_read_all_data`,
    LOADER,
    /may not replicate/,
    /ALTER ROLE loader/,
  ],
  [
    `${KEYED}; CREATE USER loader PASSWORD 'x' REPLICATION IN ROLE pg_read_all_data`,
    LOADER,
    /only its owner may publish/,
    /CREATE PUBLICATION korvet_test FOR TABLE public.t/,
  ],
])("%s with %j is refused before anything is made", async (setup, sections, problem, fix) => {
  await sql(setup);
  const { load } = await definitionOf(new Pipeline(postgres(), { source: { dbtable: "t" }, ...sections }));
  await expect(load()).rejects.toMatchObject({
    message: expect.stringMatching(problem),
    fix: expect.stringMatching(fix),
  });
  expect(await made()).toEqual([]);
});

test("a server without wal_level = logical is refused", async ({ onTestFinished }) => {
  const server = await PostgresServer.start({ config: { wal_level: "replica" } });
  onTestFinished(() => server.remove());
  await server.sql(KEYED);
  const { load } = await definitionOf(new Pipeline(server, { source: { dbtable: "t" } }));
  await expect(load()).rejects.toMatchObject({ fix: expect.stringContaining("SET wal_level = logical") });
});

test("an idle slot advances without commits, outlives a restart, and goes when the pipeline is forgotten", async () => {
  const pipeline = await loaded();
  const run = pipeline.start();
  const [{ lsn }] = await sql(
    "CREATE TABLE busy AS SELECT generate_series(1, 9999); SELECT pg_current_wal_lsn() AS lsn",
  );
  const commits = commitCount(pipeline);
  await expect.poll(() => sql(`SELECT FROM pg_replication_slots WHERE confirmed_flush_lsn > '${lsn}'`)).toHaveLength(1);
  expect(commitCount(pipeline)).toBe(commits);

  // A shutdown waits for each replication client to have heard all.
  await postgres().program.stop("SIGINT");
  await postgres().start();
  await sql("INSERT INTO t VALUES (2)");
  await expect.poll(() => countRows(pipeline.path)).toBe(2);
  expect(await run.stop()).toBe(0);

  expect(JSON.parse((await pipeline.once("--plan", "--json")).stdout).changes.walHeldBytes).toBeGreaterThan(0);
  await (await definitionOf(pipeline)).forget();
  expect(await made()).toEqual([]);
});

test("the first run and the plan say how to drop the slot, and it is forgotten after its table is gone", async () => {
  await sql(KEYED);
  const pipeline = new Pipeline(postgres(), {
    source: { dbtable: "t" },
    changes: { slot: "1st", publication: "Ours" },
  });
  const removal = `SELECT pg_drop_replication_slot('1st'); DROP PUBLICATION "Ours";`;
  expect((await pipeline.once("--plan")).stdout).toContain(removal);
  expect((await pipeline.once()).stderr).toContain(removal);
  await sql("DROP TABLE t");
  expect(await made()).toHaveLength(2);
  await (await definitionOf(pipeline)).forget();
  expect(await made()).toEqual([]);
});

test("the slot of another pipeline is refused", async () => {
  await loaded();
  const copy = new Pipeline(postgres(), { source: { dbtable: "t" }, changes: { slot: "ours" } });
  expect(await copy.refusal()).toContain("Another pipeline reads the replication slot ours");
  await untilUnused();
  expect(await made()).toHaveLength(2);
});

test("a new primary key stops the pipeline, until a full refresh", async () => {
  await sql(KEYED);
  const pipeline = new Pipeline(postgres(), { source: { dbtable: "t" } });
  await pipeline.once();
  const run = pipeline.start();
  await sql("INSERT INTO t VALUES (1, 1)");
  await expect.poll(() => countRows(pipeline.path)).toBe(1);
  await sql("ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id, a); INSERT INTO t VALUES (1, 2)");
  expect([await run.exited, run.stderr]).toEqual([1, expect.stringContaining("primary key of t is no longer id")]);
  expect(await pipeline.refusal()).toMatch(/by id, but[^]*by a, id[^]*--full-refresh/);
  await pipeline.once("--full-refresh");
  await pipeline.expectEqual("t");
});

test("a slot that was dropped or made anew is refused, until a full refresh", async () => {
  const pipeline = await loaded();
  await sql("SELECT pg_drop_replication_slot('ours'); INSERT INTO t VALUES (2)");
  expect(await pipeline.refusal()).toMatch(/slot ours is gone[^]*--full-refresh/);
  await sql("SELECT pg_create_logical_replication_slot('ours', 'pgoutput')");
  expect(await pipeline.refusal()).toMatch(/slot ours was made anew[^]*--full-refresh/);
  await pipeline.once("--full-refresh");
  await pipeline.expectEqual("t");
});

test("a Delta table that was put back from a copy is refused", async () => {
  const pipeline = await loaded();
  cpSync(pipeline.path, `${pipeline.path}.old`, { recursive: true });
  await sql("INSERT INTO t VALUES (2)");
  await pipeline.once();
  rmSync(pipeline.path, { recursive: true });
  cpSync(`${pipeline.path}.old`, pipeline.path, { recursive: true });
  expect(await pipeline.refusal()).toMatch(/later version of the Delta table[^]*--full-refresh/);
});

test("a full refresh that fails leaves the old table able to follow", async () => {
  await sql("CREATE TABLE t (id int PRIMARY KEY, day date); INSERT INTO t VALUES (1)");
  const pipeline = new Pipeline(postgres(), { source: { dbtable: "t" } });
  await pipeline.once();
  await sql("INSERT INTO t VALUES (2, 'infinity'), (3, NULL)");
  expect(await pipeline.refusal("--full-refresh")).toContain("infinity");
  await sql("UPDATE t SET day = NULL");
  await pipeline.once();
  await pipeline.expectEqual("t");
});

test("another's publication is checked, used by a user who owns nothing, and left in place", async () => {
  await sql(`CREATE TABLE t (id int, big text); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (1, 'a'), (NULL, 'b');
    CREATE USER loader PASSWORD 'x' REPLICATION IN ROLE pg_read_all_data; CREATE PUBLICATION theirs FOR TABLE t WHERE (id > 1)`);
  const pipeline = new Pipeline(postgres(), {
    ...LOADER,
    changes: { publication: "theirs" },
    sink: { mergeKeys: "id" },
  });
  await expect((await definitionOf(pipeline)).load()).rejects.toThrow("has only some rows or columns");
  await sql("ALTER PUBLICATION theirs SET TABLE t");
  await pipeline.once();
  await sql("UPDATE t SET id = coalesce(id, 5) + 1");
  await pipeline.once();
  await pipeline.expectEqual("t");
  await (await definitionOf(pipeline)).forget();
  expect(await made()).toEqual([{ name: "theirs" }]);
});

test("a slot that the server gave up is refused, until a full refresh", async ({ onTestFinished }) => {
  const server = await PostgresServer.start({ config: { max_slot_wal_keep_size: "1MB" } });
  onTestFinished(() => server.remove());
  await server.sql("CREATE TABLE t (id int PRIMARY KEY)");
  const pipeline = new Pipeline(server, { source: { dbtable: "t" } });
  await pipeline.once();
  for (const id of [1, 2, 3]) await server.sql(`INSERT INTO t VALUES (${id}); SELECT pg_switch_wal(); CHECKPOINT`);
  expect(await pipeline.refusal()).toMatch(/given up by the server[^]*--full-refresh/);
  await pipeline.once("--full-refresh");
  await pipeline.expectEqual("t");
});
