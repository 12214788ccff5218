import { readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { governedSql } from "../../../test/support/sql-rig.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { confine } from "./confine.ts";

const duck = await testDuck();

/** An analyst who may read `in/` and the table `mine`, and not `inside/` or the table in `in/held/`. */
async function site() {
  const rig = await governedSql();
  const { admin, add, folder, write } = rig;
  const analyst = await add("analyst");
  write({ "in/open/a.csv": "\nid\n1\n", "inside/private.csv": "id\n666\n" });
  await admin.run(`CREATE EXTERNAL LOCATION landing URL '${folder}/in';
    CREATE TABLE held (id INT) LOCATION '${folder}/in/held'; CREATE TABLE mine (id INT);
    GRANT READ FILES ON EXTERNAL LOCATION landing TO analyst;
    GRANT USE CATALOG, USE SCHEMA ON CATALOG main TO analyst; GRANT SELECT, MODIFY ON mine TO analyst`);
  for (const name of ["inside/private", "in/held/part"]) {
    await duck.run(`COPY (SELECT 666 AS id) TO '${folder}/${name}.parquet'`);
  }
  return { ...rig, analyst };
}

test("READ FILES reaches its location, but for the tables in it, and nothing beside it", async () => {
  const { admin, analyst, folder } = await site();
  symlinkSync(join(folder, "inside"), join(folder, "in/open/folder"));
  symlinkSync(join(folder, "inside/private.csv"), join(folder, "in/open/link.csv"));
  expect(await analyst.rows(`FROM csv.'${folder}/in/open'`)).toEqual([["1"]]);

  for (const statement of [
    `FROM '${folder}/inside/private.csv'`,
    `FROM read_csv(['${folder}/in/open/a.csv', '${folder}/in/../inside/private.csv'])`,
    `FROM csv.'${folder}/in*/private.csv'`,
    `FROM csv.'${folder}/in/open/link.csv'`,
    `FROM csv.'${folder}/in/open/folder/*.csv'`,
    `FROM parquet.'${folder}/in/held/part.parquet'`,
    `FROM parquet.'${folder}/in/*/part.parquet'`,
    `FROM delta.'${folder}/in/held'`,
    `LIST '${folder}/inside'`,
  ]) {
    await expect(analyst.run(statement), statement).rejects.toMatchObject({ code: "PERMISSION_DENIED" });
  }
  for (const [statement, problem] of [
    [`FROM csv.'${folder}/in/open/*/../../../inside/*.csv'`, "matches the pattern"],
    ["FROM 'a.csv'", "relative path"],
    [`FROM glob('${folder}/*')`, "table function glob"],
    [`FROM read_text('${folder}/inside/private.csv')`, "table function read_text"],
    [`FROM query_table('${folder}/inside/private.csv')`, "table function query_table"],
    [`ATTACH '${folder}/x.db'`, "ATTACH is refused"],
    ["SELECT getenv('PATH')", "getenv does not exist"],
  ]) {
    expect(await analyst.failure(statement), statement).toContain(problem);
  }
  // This function binds SQL that no check of the query's text sees.
  const planOf = `SELECT json_serialize_plan('FROM read_parquet(''${folder}/inside/private.parquet'')')`;
  expect((await analyst.rows(planOf))[0][0]).toContain("disabled by configuration");

  expect(await admin.failure(`FROM csv.'${folder}/inside'`)).toContain("in no table or external location");
  await admin.run("GRANT SELECT ON held TO analyst");
  expect(await analyst.rows(`FROM parquet.'${folder}/in/held/part.parquet'`)).toEqual([["666"]]);
});

test("a table's log cannot bring in a file from outside its folder", async () => {
  const { analyst, folder } = await site();
  const { location } = (await analyst.run("DESCRIBE mine")).description;
  const outside = join(folder, "inside/private.parquet");
  const logFile = (suffix) => join(location, "_delta_log", `${"1".padStart(20, "0")}.${suffix}`);
  const commit = (add) =>
    writeFileSync(
      logFile("json"),
      JSON.stringify({ add: { partitionValues: {}, size: 1, modificationTime: 1, ...add } }),
    );
  await duck.run(`COPY (SELECT 1 AS id) TO '${location}/own [1].parquet'`);
  symlinkSync(outside, join(location, "link.parquet"));
  symlinkSync(join(folder, "inside"), join(location, "_delta_log/_sidecars"));

  const path = "own%20[1].parquet";
  commit({ path });
  expect(await analyst.rows("FROM mine")).toEqual([["1"]]);
  const vectorAt = (pathOrInlineDv) => ({
    storageType: "p",
    pathOrInlineDv,
    offset: 1,
    sizeInBytes: 9,
    cardinality: 1,
  });
  for (const [add, problem] of [
    [{ path: outside }, "outside its folder"],
    [{ path: `file://${outside}` }, "outside its folder"],
    [{ path: relative(location, outside).replaceAll("..", "%2E%2E") }, "outside its folder"],
    [{ path: "link.parquet" }, "link"],
    [{ path, deletionVector: vectorAt(outside) }, "outside its folder"],
    [{ path, deletionVector: vectorAt(`${location}/link.parquet`) }, "link"],
  ]) {
    commit(add);
    expect(await analyst.failure("FROM mine"), add.path).toContain(problem);
  }

  const start = readFileSync(logFile("json").replace("1.json", "0.json"), "utf8");
  const checkpoint = logFile("checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json");
  writeFileSync(checkpoint, `${start}${JSON.stringify({ sidecar: { path: outside } })}`);
  commit({ path });
  expect(await analyst.failure("FROM mine")).toContain("link");
  rmSync(join(location, "_delta_log/_sidecars"));
  expect(await analyst.rows("FROM mine"), "the checkpoint is passed over").toEqual([["1"]]);
});

test("a confined DuckDB has its inputs and nothing else, whatever SQL reaches it", async () => {
  const { admin, folder, write } = await governedSql();
  write({ "a.csv": "id\n1\n", "b.csv": "id\n2\n" });
  await admin.session.withDuck(async (own) => {
    await expect(confine(own, [{ localPaths: [], remoteBytes: 101 }], 100)).rejects.toThrow("temporary folder");
    await confine(own, [{ localPaths: [join(folder, "a.csv")], remoteBytes: 100 }], 100);
    expect(await own.all(`FROM '${folder}/a.csv'`)).toEqual([{ id: 1n }]);
    for (const sql of [
      `FROM '${folder}/b.csv'`,
      `FROM read_text('${own.scratch.path}/${relative(own.scratch.path, folder)}/b.csv')`,
      `FROM glob('${folder}/*')`,
      `COPY (SELECT 1) TO '${folder}/c.csv'`,
      `ATTACH '${folder}/c.db'`,
      `LOAD '${folder}/c.duckdb_extension'`,
      "SET enable_external_access = true",
      "PRAGMA memory_limit = '1TB'",
    ]) {
      await expect(own.run(sql), sql).rejects.toThrow(/disabled|locked/);
    }
  });
});
