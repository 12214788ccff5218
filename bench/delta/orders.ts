// A PostgreSQL table of ten mixed columns, and `korvet ingest` on it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { PostgresServer } from "../../test/interop/tools/postgres-server.ts";
import { korvet } from "../../test/support/korvet-server.ts";
import { run } from "../../test/support/program.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import type { Defer } from "../clean-up.ts";
import type { Expected } from "./contest.ts";
import { treeOf, usageOf } from "./usage.ts";

/** Each column, and the SQL that makes its value. */
const COLUMNS = [
  ["id", "bigint", "id"],
  ["customer_id", "integer", "floor(random() * 1000000)"],
  ["quantity", "smallint", "1 + floor(random() * 20)"],
  ["amount", "numeric(12,2)", "floor(random() * 100000)::integer * 0.01"],
  ["score", "double precision", "random()"],
  ["is_gift", "boolean", "random() < 0.1"],
  ["status", "text", "(ARRAY['new', 'paid', 'packed', 'shipped', 'delivered'])[1 + floor(random() * 5)]"],
  [
    "note",
    "text",
    "CASE WHEN random() < 0.8 THEN 'Reference ' || left(md5(id::text), 8 + (random() * 24)::integer) END",
  ],
  ["due_on", "date", "date '2024-01-01' + floor(random() * 730)::integer"],
  ["updated_at", "timestamptz", "to_timestamp(1700000000 + id + random() * 1000)"],
];

export const VALUE_COLUMNS = COLUMNS.slice(1).map(([name]) => name);

export const ORDERS_METHOD =
  `- PostgreSQL runs on the same machine, and its CPU and memory count for nobody. The columns are ` +
  `${COLUMNS.map(([, type]) => type).join(", ")}; the first is the primary key, and the others are mostly random.`;

// In words that PostgreSQL and deltalake both take. Values are weighted by their id, so one in the wrong row shows.
const SUMS = Object.entries({
  ids: "id",
  integers: "customer_id + quantity + CASE WHEN is_gift THEN 1 ELSE 0 END",
  amounts: "amount * 100",
  scores: "floor(score * 1000000)",
  texts: "octet_length(status) + coalesce(octet_length(note) + ascii(right(note, 1)), 0)",
  days: "date_part('doy', due_on)",
  times: "date_part('minute', updated_at) + date_part('microsecond', updated_at)",
}).map(([name, value]) => `sum(CAST(${value} AS bigint) * (id % 100 + 1)) AS ${name}`);

const sumsOf = (table: string) => `SELECT count(*) AS n, ${SUMS.join(", ")} FROM ${table}`;

export async function expectedOf(postgres: PostgresServer, table: string): Promise<Expected> {
  return { sql: sumsOf("t"), sums: (await postgres.sql(sumsOf(table)))[0] };
}

export const newOrders = (firstId: number, lastId: number) =>
  `SELECT ${COLUMNS.map(([name, type, value]) => `(${value})::${type} AS ${name}`).join(", ")}
   FROM (SELECT generate_series(${firstId}::bigint, ${lastId}) AS id) ids`;

/** A server whose table `orders` has the ids from 1 to `rows`. */
export async function startOrders(defer: Defer, rows: number) {
  // Autovacuum and checkpoints would fall in someone's turn.
  const quiet = { autovacuum: "off", max_wal_size: "32GB", checkpoint_timeout: "1h" };
  const config = { ...quiet, shared_buffers: "2GB", maintenance_work_mem: "1GB", timezone: "UTC" };
  const postgres = await PostgresServer.start({ config });
  defer(() => postgres.remove());
  console.error("Filling PostgreSQL");
  await postgres.sql(`SELECT setseed(0); CREATE TABLE orders AS ${newOrders(1, rows)}`);
  await finishTable(postgres, "orders");
  return postgres;
}

/** Leaves no work for the first reader. */
export async function finishTable(postgres: PostgresServer, table: string) {
  await postgres.sql(`ALTER TABLE ${table} ADD PRIMARY KEY (id)`);
  await postgres.sql(`VACUUM ANALYZE ${table}`);
  await postgres.sql("CHECKPOINT");
  await run("sync", []);
}

/** A pipeline file, and the path of its table. */
export function newPipeline(defer: Defer, sections: { source: object; changes?: object; sink?: object }) {
  const folder = scratchFolder();
  defer(folder.remove);
  const [file, path] = ["pipeline.yaml", "table"].map((name) => join(folder.path, name));
  const source = { format: "jdbc", ...sections.source };
  writeFileSync(file, stringify({ ...sections, source, sink: { format: "delta", path, ...sections.sink } }));
  return {
    path,
    /** Times the whole command. */
    async ingest(...flags: string[]) {
      const program = korvet(["ingest", file, ...flags], { cwd: folder.path, input: "" });
      return usageOf(treeOf(program), async () => {
        const code = await program.exited;
        if (code !== 0) throw program.failure(`exited with ${code}`);
      });
    },
  };
}

export function connectorxUrl({ port, options }: PostgresServer) {
  return `postgresql://${options.user}:${options.password}@127.0.0.1:${port}/postgres?sslmode=disable`;
}
