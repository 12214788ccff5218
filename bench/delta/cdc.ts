import { cpSync } from "node:fs";
import { DELTALAKE } from "../../test/interop/tools/python-session.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import { benchmark, type Stage } from "../benchmark.ts";
import { withCleanUp } from "../clean-up.ts";
import { atLeast } from "../options.ts";
import { grouped } from "../report.ts";
import { inRounds, shown, type Turn } from "../rounds.ts";
import { makeBacklog, NET_CHANGES, TRANSACTION } from "./backlog.ts";
import { CHECK_METHOD, COSTS, checkTable, type Expected, onlyOption } from "./contest.ts";
import { connectorxUrl, expectedOf, newPipeline, ORDERS_METHOD, startOrders } from "./orders.ts";
import { startConnectorx, usageOfPeer } from "./peers.ts";
import { MEMORY_METHOD, type Usage } from "./usage.ts";

interface Plan {
  rows: number;
  changes: number;
  rounds: number;
  only?: "korvet";
}

const MEASURES = { perSecond: "Changes/s", ...COSTS };
const SINKS = { Korvet: {}, "Korvet with deletion vectors": { "delta.enableDeletionVectors": true } };

const MERGE = `
  (DeltaTable(path).merge(changes, "t.id = s.id", source_alias="s", target_alias="t")
    .when_matched_delete("s.is_deleted")
    .when_matched_update_all(except_cols=["is_deleted"])
    .when_not_matched_insert_all("NOT s.is_deleted", except_cols=["is_deleted"])
    .execute())`;

function describeMethod({ rows, changes, rounds, only }: Plan) {
  const { updates, inserts, deletes } = TRANSACTION;
  const peer =
    `- ${DELTALAKE[0]} runs one MERGE on a copy of Korvet's first load. It has less to do: it starts with the net ` +
    "change of each key in memory, and neither that nor the start of Python is timed.";
  return [
    `- A table of ${grouped(rows)} rows is loaded. Each round then makes a backlog of ${grouped(changes)} changes, in ` +
      `transactions of ${updates} updates, ${inserts} inserts and ${deletes} deletes, with keys scattered evenly.`,
    ORDERS_METHOD,
    "- Korvet is the whole `korvet ingest --once` command, start-up and PostgreSQL's logical decoding included.",
    ...(only ? [] : [peer]),
    MEMORY_METHOD,
    CHECK_METHOD,
    `- Rounds: ${rounds}.`,
  ];
}

async function contest({ defer, report }: Stage, plan: Plan) {
  const postgres = await startOrders(defer, plan.rows);
  const turns: Record<string, Turn> = {};
  let backlog: { changes: number; expected: Expected };
  const sampleOf = async (usage: Usage, path: string) => ({
    perSecond: backlog.changes / usage.seconds,
    ...usage,
    ...(await checkTable(path, backlog.expected)),
  });

  const paths: string[] = [];
  for (const [name, sink] of Object.entries(SINKS)) {
    const source = { ...postgres.options, dbtable: "orders" };
    const pipeline = newPipeline(defer, { source, changes: { format: "postgres" }, sink });
    await shown(`first load, ${name}`, async () => ({ ...(await pipeline.ingest("--once")) }));
    turns[name] = async () => sampleOf(await pipeline.ingest("--once"), pipeline.path);
    paths.push(pipeline.path);
  }

  if (!plan.only) {
    const { path, remove } = scratchFolder();
    defer(remove);
    cpSync(paths[0], path, { recursive: true });
    turns.deltalake = () =>
      withCleanUp(async (defer) => {
        const python = await startConnectorx(defer);
        const args = { url: connectorxUrl(postgres), sql: NET_CHANGES };
        await python.eval(`changes = cx.read_sql(url, sql, return_type="arrow")`, args);
        return sampleOf(await usageOfPeer(python, MERGE, { path }), path);
      });
  }

  const results = await inRounds(plan.rounds, turns, async () => {
    backlog = { changes: await makeBacklog(postgres, plan.changes), expected: await expectedOf(postgres, "orders") };
  });
  report("Changes to a table", results);
}

export const cdc = benchmark<Plan>("cdc", {
  measures: MEASURES,
  quick: { rows: 10_000, changes: 1000 },
  method: describeMethod,
  contest,
})
  .description("A backlog of PostgreSQL's changes applied to a large Delta table, beside a MERGE by deltalake")
  .option("--rows <count>", "rows of the table", atLeast(1000), 10_000_000)
  .option("--changes <count>", "changes in a backlog", atLeast(1), 1_000_000)
  .option("--rounds <count>", "backlogs, each applied to what the last one left", atLeast(1), 1)
  .addOption(onlyOption());
