// `korvet ingest` on a real PostgreSQL, as a user meets it.
import { existsSync, readdirSync } from "node:fs";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { pipelineFile } from "../../support/pipeline-file.ts";
import { countRows, queryTable } from "../../support/tables.ts";
import { TcpProxy } from "../../support/tcp-proxy.ts";
import { PostgresServer } from "../tools/postgres-server.ts";

const server = await PostgresServer.start();
afterAll(() => server.remove());
await server.sql(`
  CREATE TABLE orders (id int PRIMARY KEY, place int, note text);
  INSERT INTO orders SELECT n, n, md5(n::text) FROM generate_series(1, 200000) n;
  CREATE TABLE "Line Items" AS SELECT 'NaN'::numeric(5, 2) AS price`);

const pipelineFor = (source: object) => pipelineFile({ format: "jdbc", ...source });

const TALLY = "SELECT count(*)::INT AS n, count(DISTINCT id)::INT AS ids FROM t";
const WHOLE = [{ n: 200_000, ids: 200_000 }];

/** Leads to the server, and meets the fault once about two thirds of the rows have passed. */
async function faultyUrl(fault: "cut" | "drop") {
  const proxy = await TcpProxy.start({ targetPort: server.port });
  onTestFinished(() => proxy.close());
  const link = { url: `jdbc:postgresql://127.0.0.1:${proxy.port}/postgres`, proxy, bytes: 0, hasFailed: false };
  proxy.onReply = (chunk) => {
    link.bytes += chunk.length;
    if (link.bytes < 7_000_000 || (link.hasFailed && fault === "cut")) return "forward";
    link.hasFailed = true;
    return fault;
  };
  return link;
}

test("--plan --json prints Spark's cuts, and writes nothing", async () => {
  const bounds = { partitionColumn: "id", lowerBound: 1, upperBound: 100, numPartitions: 4 };
  const { path, run } = pipelineFor({
    ...server.options,
    dbtable: "orders",
    driver: "org.postgresql.Driver",
    ...bounds,
  });
  const { stdout, stderr } = await run("--plan", "--json");
  expect(JSON.parse(stdout).cuts).toEqual(["27", "51", "75"]);
  expect(stderr).toContain("driver is ignored");
  expect(stdout + stderr).not.toContain(server.options.password);
  expect(await queryTable(path)).toBeUndefined();
});

test("a dropped connection is retried, and no row comes twice", async () => {
  const link = await faultyUrl("cut");
  const { path, run } = pipelineFor({ ...server.options, url: link.url, dbtable: "orders", numPartitions: 20 });
  await run();
  expect([link.hasFailed, await queryTable(path, TALLY)]).toEqual([true, WHOLE]);
});

test.each([
  ["id", /goes on, with [1-9] of 2 chunks/],
  ["place", /starts over/],
])("a load cut on %s that is killed ends with every row once", async (partitionColumn, outcome) => {
  const link = await faultyUrl("drop");
  const bounds = { partitionColumn, lowerBound: 0, upperBound: 20_000, numPartitions: 2 };
  const { path, start, run } = pipelineFor({ ...server.options, url: link.url, dbtable: "orders", ...bounds });
  const killed = start();
  const isStored = () =>
    existsSync(path) &&
    readdirSync(path, { recursive: true, encoding: "utf8" }).some((name) => name.endsWith("/0.json"));
  await killed.until("a stored chunk", () => link.hasFailed && isStored());
  await killed.stop("SIGKILL");
  expect(await countRows(path)).toBe(0);

  link.proxy.forwardAll();
  await server.sql("UPDATE orders SET place = 200000 - place WHERE id < 100");
  expect((await run()).stderr).toMatch(outcome);
  expect(await queryTable(path, TALLY)).toEqual(WHOLE);
});

test("rows near the size limit land, over many connections", async () => {
  const query = "SELECT n AS id, repeat(md5(n::text), 900000) AS v FROM generate_series(1, 8) n";
  const { path, run } = pipelineFor({ ...server.options, query, partitionColumn: "id", numPartitions: 4 });
  await run();
  const sql = "SELECT count(*)::INT AS n FROM t WHERE v = repeat(md5(id::VARCHAR), 900000)";
  expect(await queryTable(path, sql)).toEqual([{ n: 8 }]);
});

test("a value that does not fit stops the load with its remedy, and the remedy loads every table", async () => {
  const source = { ...server.options, tables: ["orders", '"Line Items"'] };
  const refused = pipelineFor(source);
  const program = refused.start();
  expect(await program.exited).toBe(1);
  expect(program.stderr).toMatch(/Column price has the value NaN.*customSchema: "price STRING"/s);
  expect(await countRows(`${refused.path}/orders`)).toBe(0);

  const { path, run } = pipelineFor({ ...source, customSchema: "price STRING" });
  await run();
  expect(await queryTable(`${path}/orders`, TALLY)).toEqual(WHOLE);
  expect(await queryTable(`${path}/line_items`)).toEqual([{ price: "NaN" }]);
});
