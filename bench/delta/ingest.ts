import { mavenJars } from "../../test/interop/tools/install.ts";
import type { PostgresServer } from "../../test/interop/tools/postgres-server.ts";
import { DELTALAKE, type PythonSession } from "../../test/interop/tools/python-session.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import { benchmark, type Stage } from "../benchmark.ts";
import { type Defer, withCleanUp } from "../clean-up.ts";
import { atLeast } from "../options.ts";
import { grouped } from "../report.ts";
import { inRounds, shown, type Turn } from "../rounds.ts";
import { CHECK_METHOD, COSTS, checkTable, type Expected, onlyOption, scaleOption } from "./contest.ts";
import {
  connectorxUrl,
  expectedOf,
  finishTable,
  newPipeline,
  ORDERS_METHOD,
  startOrders,
  VALUE_COLUMNS,
} from "./orders.ts";
import { CONNECTORX, sparkMethod, startConnectorx, startFullSpark, usageOfPeer } from "./peers.ts";
import { MEMORY_METHOD, type Usage } from "./usage.ts";

interface Plan {
  rows: number;
  partitions: number;
  rounds: number;
  scale: number;
  sparkMemory: string;
  only?: "korvet";
}

export const COPY = "PostgreSQL to a table";
export const MEASURES = { perSecond: "Rows/s", ...COSTS };
const FETCH_ROWS = 10_000;

const SPARK_JOB = `spark.read.format("jdbc").options(**options).load().write.format("delta").save(path)`;
const CONNECTORX_JOB = `
  write_deltalake(path, cx.read_sql(
    url, "SELECT * FROM orders", return_type="arrow",
    partition_on="id", partition_range=(1, rows), partition_num=partitions))`;

function describeMethod({ rows, partitions, rounds, sparkMemory, only }: Plan) {
  const peers = [
    `${sparkMethod(sparkMemory)} It is given the bounds, and fetches ${grouped(FETCH_ROWS)} rows at a time.`,
    `- ${CONNECTORX} is given the bounds and reads into Arrow, which ${DELTALAKE[0]} writes. The start of Python and ` +
      "its imports are not timed, and it runs the whole job once to warm up.",
  ];
  return [
    `- Each contender copies ${grouped(rows)} rows, partitioned by id over ${partitions} connections, to a new local Delta table.`,
    ORDERS_METHOD,
    "- Korvet is the whole `korvet ingest` command, start-up included.",
    ...(only ? [] : peers),
    MEMORY_METHOD,
    CHECK_METHOD,
    `- Rounds: ${rounds}.`,
  ];
}

async function sampleOf(usage: Usage, path: string, expected: Expected) {
  return { perSecond: Number(expected.sums.n) / usage.seconds, ...usage, ...(await checkTable(path, expected)) };
}

function korvetTurn(postgres: PostgresServer, dbtable: string, expected: Expected, plan: Plan): Turn {
  const source = { ...postgres.options, dbtable, partitionColumn: "id", numPartitions: plan.partitions };
  return () =>
    withCleanUp(async (defer) => {
      const pipeline = newPipeline(defer, { source });
      return sampleOf(await pipeline.ingest(), pipeline.path, expected);
    });
}

async function warmPeers(defer: Defer, postgres: PostgresServer, expected: Expected, plan: Plan) {
  const { rows, partitions } = plan;
  async function warmed(name: string, session: PythonSession, code: string, args: object) {
    const turn = () =>
      withCleanUp(async (defer) => {
        const { path, remove } = scratchFolder();
        defer(remove);
        return sampleOf(await usageOfPeer(session, code, { ...args, path }), path, expected);
      });
    await shown(`warm-up, ${name}`, turn);
    return { [name]: turn };
  }

  const driver = await mavenJars("postgres-jdbc", ["org.postgresql:postgresql:42.7.7"]);
  const cuts = { partitionColumn: "id", lowerBound: 1, upperBound: rows, numPartitions: partitions };
  const options = { ...postgres.options, dbtable: "orders", ...cuts, fetchsize: FETCH_ROWS };
  const url = connectorxUrl(postgres);
  return {
    ...(await warmed("Spark", await startFullSpark(defer, plan.sparkMemory, [driver]), SPARK_JOB, { options })),
    ...(await warmed("ConnectorX", await startConnectorx(defer), CONNECTORX_JOB, { url, rows, partitions })),
  };
}

/** Copies of `orders` under new ids, which are quicker to make than new rows. */
async function makeLargeTable(postgres: PostgresServer, { rows, scale }: Plan) {
  console.error(`Filling PostgreSQL with ${scale} times the rows`);
  const copy = (_: unknown, index: number) =>
    `SELECT id + ${index * rows} AS id, ${VALUE_COLUMNS.join(", ")} FROM orders`;
  const copies = Array.from({ length: scale }, copy).join(" UNION ALL ");
  // A parallel scan would shuffle the rows, which in `orders` lie in the order of their ids.
  const inOrder = "SET max_parallel_workers_per_gather = 0; SET synchronize_seqscans = off";
  await postgres.sql(`${inOrder}; CREATE UNLOGGED TABLE many_orders AS ${copies}`);
  await finishTable(postgres, "many_orders");
  return expectedOf(postgres, "many_orders");
}

async function contest({ defer, report }: Stage, plan: Plan) {
  const postgres = await startOrders(defer, plan.rows);
  const expected = await expectedOf(postgres, "orders");
  const results = await withCleanUp(async (defer) =>
    inRounds(plan.rounds, {
      Korvet: korvetTurn(postgres, "orders", expected, plan),
      ...(!plan.only && (await warmPeers(defer, postgres, expected, plan))),
    }),
  );
  report(COPY, results);
  if (plan.scale === 1) return;

  const turn = korvetTurn(postgres, "many_orders", await makeLargeTable(postgres, plan), plan);
  report(`${plan.scale} times the rows`, await inRounds(1, { Korvet: turn }));
}

export const ingest = benchmark<Plan>("ingest", {
  measures: MEASURES,
  quick: { rows: 10_000, rounds: 1, scale: 1 },
  method: describeMethod,
  contest,
})
  .description("PostgreSQL to Delta, beside Spark's JDBC reader and ConnectorX with deltalake")
  .option("--rows <count>", "rows of the table", atLeast(1000), 5_000_000)
  .option("--partitions <count>", "connections of each contender", atLeast(1), 4)
  .option("--rounds <count>", "counted turns of each contender", atLeast(1), 2)
  .option("--spark-memory <size>", "Spark's heap", "1g")
  .addOption(scaleOption())
  .addOption(onlyOption());
