import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { korvet } from "../../support/korvet-server.ts";
import { Random } from "../differential/random.ts";
import { FULL } from "../tools/tier.ts";
import { audit, CLEAN } from "./audit.ts";
import { FaultRig, PARTITIONS, PLACES } from "./fault-rig.ts";
import { eventually, historyOf, type Table } from "./lake.ts";
import type { Receipt } from "./producer.ts";
import { argsOf, OPEN_TABLE } from "./readers.ts";

const rig = new FaultRig();

/** Appends a row that no topic has, and gives it. */
async function appendWithDeltalake(table: Table, id: number) {
  const row = { id, _partition: -1, _offset: -1 };
  await rig.deltalake.eval(
    `
    table = ${OPEN_TABLE}
    write_deltalake(table, pa.Table.from_pylist([row], pa.schema(table.schema().to_arrow())), mode="append")`,
    { ...argsOf(table), row },
  );
  return row;
}

// A pipeline of `korvet ingest` holds nothing back from retention, so this topic keeps its records.
test.each(PLACES)("two runs of one pipeline, and deltalake, race for a table on %s", async (place) => {
  const lake = await rig.lake(rig.warehouse(place));
  const table = lake.table("raced");
  const file = join(lake.server.env.KORVET_DATA_DIR, "raced.yaml");
  writeFileSync(
    file,
    `source: { format: kafka, kafka.bootstrap.servers: "${lake.server.bootstrap}", subscribe: raced }\n` +
      `sink: { format: delta, path: "${table.url}", flushInterval: 100ms }\n`,
  );
  await lake.run("topics", "create", "raced", "--partitions", String(PARTITIONS));
  const load = await rig.producers.load(lake.server.bootstrap, "raced");
  const runs = [0, 1].map(() => korvet(["ingest", file, "--json"], { env: table.env }));
  for (const run of runs) onTestFinished(() => void run.stop("SIGKILL"));
  const progress = async () => {
    const before = await load.acknowledged();
    await eventually(async () =>
      expect(await rig.rowsOf(table)).toContainEqual(expect.objectContaining({ id: before })),
    );
  };

  // Each in turn is frozen, wherever it is, until the other has moved the table on.
  const [random, rounds] = [new Random(`${process.env.SEED ?? 1} ${place}`), FULL ? 30 : 2];
  const appended: Receipt[] = [];
  const losses = () => runs.map(({ stderr }) => stderr.split("Another writer came first").length - 1);
  await progress();
  for (let round = 0; round < rounds || losses().includes(0); round++) {
    appended.push(await appendWithDeltalake(table, -1 - round));
    await sleep(random.int(0, 300));
    const { child } = runs[round % 2];
    child.kill("SIGSTOP");
    await progress();
    child.kill("SIGCONT");
  }
  const receipts = await load.finish();
  expect(await Promise.all(runs.map((run) => run.stop())), runs.map(({ stderr }) => stderr).join("\n")).toEqual([0, 0]);
  await lake.run("ingest", file, "--once");

  expect(audit([...receipts, ...appended], await rig.rowsOf(table))).toEqual(CLEAN);
  const struck = { losses: losses(), rowsWritten: runs.map(({ stdout }) => JSON.parse(stdout).rows) };
  console.info(struck);
  expect(Math.min(...struck.losses, ...struck.rowsWritten)).toBeGreaterThan(0);
});

test.each(PLACES.slice(FULL ? 0 : 1))("deltalake appends to a table on %s while a topic lands in it", async (place) => {
  const lake = await rig.lake(rig.warehouse(place));
  const table = lake.table("shared");
  const load = await rig.landedLoad(lake, "shared");
  const appended: Receipt[] = [];
  for (let round = 0; round < (FULL ? 100 : 10); round++) {
    await load.progress();
    appended.push(await appendWithDeltalake(table, -1 - round));
  }
  await load.progress();
  await load.expectEachOnce(appended);
  const { engines, operations } = await historyOf(table);
  expect(engines.filter((engine) => engine.startsWith("delta-rs"))).toHaveLength(appended.length);
  expect(operations).toContain("OPTIMIZE");
});
