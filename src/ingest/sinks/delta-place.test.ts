import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { recordingLogger } from "../../../test/support/recording-logger.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { pairs, ScriptedDatabase, ScriptedLog } from "../../../test/support/scripted-source.ts";
import { until } from "../../../test/support/until.ts";
import { anyPath, testDuck } from "../../../test/support/workshop.ts";
import { ApiError } from "../../base/api-error.ts";
import { systemClock as clock } from "../../base/clock.ts";
import { parseTableName } from "../../base/table-name.ts";
import { UserError } from "../../base/user-error.ts";
import { tableGone } from "../../catalog/table-access.ts";
import { columnEntries } from "../../delta/column-entries.ts";
import { DeltaLog } from "../../delta/commits/delta-log.ts";
import { scan } from "../../delta/data/scan.ts";
import { parseDdl } from "../../delta/ddl.ts";
import { fileStore } from "../../objects/file-store.ts";
import { PipelineRun } from "../engine/run.ts";
import { deltaSink } from "./delta-sink.ts";

const duck = await testDuck();
const DENIAL = new ApiError("PERMISSION_DENIED", "No.", "GRANT MODIFY");

/** A pipeline into a table of a catalog whose answers the test can make fail. */
function rig(source, { hasManyTables = false } = {}) {
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const [location, logger] = [join(folder.path, "t"), recordingLogger()];
  const access = { table: async () => ({ location }), checkWrite: vi.fn(), noteColumns: vi.fn() };
  const place = { kind: "catalog", name: hasManyTables ? "main.shop" : "main.shop.t" } as const;
  const sink = deltaSink({ place, mergeKeys: undefined, partitionBy: undefined, properties: {} });
  const pipeline = { name: "p", source, sink, hasManyTables, flushMs: 0 };
  return {
    access,
    logger,
    location,
    run: () => new PipelineRun(pipeline, { ...anyPath(), access, duck, clock, logger }, { once: true }).run(),
    rows: async () => {
      const site = { duck, clock, logger, objects: fileStore(location) };
      const { definition, files } = await new DeltaLog(site).latest();
      const { sql } = await scan(site, definition, files);
      return (await duck.all(`FROM (${sql}) ORDER BY ALL`)).map(({ id, value }) => [id, value]);
    },
  };
}

test("no source is opened before the right to write each table is known", async () => {
  const source = Object.assign(vi.fn(), { tableNames: ["mine", "theirs"] });
  const { access, run } = rig(source, { hasManyTables: true });
  access.checkWrite.mockImplementation(async ({ table }) => (table === "theirs" ? Promise.reject(DENIAL) : undefined));
  await expect(run()).rejects.toBe(DENIAL);
  expect(source).not.toHaveBeenCalled();
});

test("a right that is lost stops a stream before its next commit, and it goes on with nothing lost", async () => {
  const { access, run, rows } = rig(new ScriptedLog(pairs(9)).open);
  access.noteColumns.mockImplementationOnce(() => void access.checkWrite.mockRejectedValue(DENIAL));
  await expect(run()).rejects.toBe(DENIAL);
  expect(await rows()).toEqual(pairs(3));
  access.checkWrite.mockReset();
  await run();
  expect(await rows()).toEqual(pairs(9));
});

test("nothing is written to the folder of a table that has been dropped", async () => {
  const { access, run, location } = rig(new ScriptedLog(pairs(9)).open);
  const gone = tableGone(parseTableName("main.shop.t"));
  access.noteColumns.mockImplementationOnce(() => {
    rmSync(location, { recursive: true });
    access.checkWrite.mockImplementation(async (_, openedAt) =>
      openedAt === location ? Promise.reject(gone) : undefined,
    );
  });
  await expect(run()).rejects.toBe(gone);
  expect(existsSync(location)).toBe(false);
});

test("the catalog hears of the columns once in a run, and its failure costs no row", async () => {
  const { access, logger, run, rows } = rig(new ScriptedLog(pairs(9)).open);
  access.noteColumns.mockRejectedValue(new Error("The catalog is down"));
  await run();
  expect(await rows()).toEqual(pairs(9));
  expect(logger.lines).toMatchObject([{ message: expect.stringContaining("The catalog is down") }]);

  access.noteColumns.mockReset();
  await run();
  expect(access.noteColumns.mock.calls).toMatchObject([[{ table: "t" }, [{ name: "id" }, { name: "value" }]]]);
});

test("columns are given as Unity Catalog spells them", () => {
  const schema = parseDdl(
    "n INT, d DECIMAL(9,2), day DATE, s STRUCT<`Mixed-Case`: ARRAY<BIGINT>>, m MAP<STRING, TINYINT>",
  );
  const entries = columnEntries({ schema, partitionColumns: ["day"], configuration: {} });
  expect(entries.map((one) => [one.position, one.type_name, one.type_text, one.partition_index])).toEqual([
    [0, "INT", "int", undefined],
    [1, "DECIMAL", "decimal(9,2)", undefined],
    [2, "DATE", "date", 0],
    [3, "STRUCT", "struct<`Mixed-Case`:array<bigint>>", undefined],
    [4, "MAP", "map<string,tinyint>", undefined],
  ]);
  expect(JSON.parse(entries[0].type_json)).toEqual({ name: "n", type: "integer", nullable: true, metadata: {} });
});

/** A load that was interrupted after one chunk, whose entry in the journal is then changed. */
async function withJournal(change: (file: object) => object) {
  const database = new ScriptedDatabase({ t: pairs(6) });
  const table = rig(database.open);
  const journal = join(table.location, "_korvet/loads/p");
  const entries = () => readdirSync(journal, { recursive: true }).filter((name) => String(name).endsWith("0.json"));
  database.onChunk = async (chunk) => {
    if (chunk !== "t/2") return;
    await until(() => entries().length > 0);
    throw new UserError("Planned failure.", "");
  };
  await expect(table.run()).rejects.toThrow("Planned");
  database.onChunk = () => {};
  const path = join(journal, String(entries()[0]));
  const entry = JSON.parse(readFileSync(path, "utf8"));
  writeFileSync(path, JSON.stringify({ ...entry, files: entry.files.map(change) }));
  return table;
}

test("a journal that names a file outside its table is refused", async () => {
  const { run } = await withJournal((file) => ({ ...file, path: "%2E%2E/neighbour.parquet" }));
  await expect(run()).rejects.toThrow("names a file outside its folder");
});

test("a chunk whose entry is malformed is read again", async () => {
  const { run, rows } = await withJournal((file) => ({ ...file, size: "1) --" }));
  await run();
  expect(await rows()).toEqual(pairs(6));
});

test("a file whose name DuckDB would take for a path out of the table is not read", async () => {
  const { run, rows, location } = rig(new ScriptedLog(pairs(1)).open);
  await run();
  const name = "..\\neighbour\\x*.parquet";
  mkdirSync(`${location}/../neighbour`);
  await duck.run(`COPY (SELECT 7 AS id, 'secret' AS value) TO '${location}/../neighbour/x*.parquet'`);
  writeFileSync(join(location, name), "");
  const add = { path: encodeURIComponent(name), partitionValues: {}, size: 1, modificationTime: 0, dataChange: true };
  writeFileSync(join(location, `_delta_log/${"1".padStart(20, "0")}.json`), JSON.stringify({ add }));
  await expect(rows()).rejects.toThrow("has a backslash");
});
