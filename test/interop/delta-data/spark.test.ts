import { afterAll, expect, test } from "vitest";
import { changesOf, FEED, TableRig, VECTORS } from "../../support/table-rig.ts";
import { testDuck } from "../../support/workshop.ts";
import { startSpark } from "../tools/python-session.ts";
import { ALL_ROWS, PLAIN_NAMES, PLAIN_ROWS, SEEN_IN_PYTHON } from "./samples.ts";
import { EVENTFUL_ROWS, eventfulTable, FILTERS, fileForEachRow, MERGE_FEED, mergedTable } from "./scenarios.ts";

const duck = await testDuck();
const spark = await startSpark({ conf: { "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED" } });
afterAll(() => spark.stop());

/** `$t` stands for the table. */
const query = ({ path }: TableRig, sql = "SELECT * FROM $t ORDER BY id") =>
  spark.eval("spark.sql(sql).collect()", { sql: sql.replaceAll("$t", `delta.\`${path}\``) });

test("Spark reads every type, and finds the right rows by our statistics", async () => {
  const table = await fileForEachRow(duck);
  const rows = await query(table);
  expect(rows.slice(0, 2)).toMatchObject(SEEN_IN_PYTHON);
  expect(rows[0]).toMatchObject({
    ar: [{ a: 1 }, null],
    ma: { k: 1, n: null },
    re: { a: 1, b: { c: "x" } },
    bi: "00ff",
  });

  const selects = FILTERS.map(([filter], index) => `SELECT ${index} AS n, id FROM $t WHERE ${filter}`);
  const found = await query(table, `${selects.join(" UNION ALL ")} ORDER BY id`);
  expect(FILTERS.map(([filter], index) => [filter, found.filter(({ n }) => n === index).map(({ id }) => id)])).toEqual(
    FILTERS,
  );
  const opened = "len(spark.read.format('delta').load(path).where('lo > 9007199254740992 and id < 2').inputFiles())";
  // Of four files: the one with the row, and the one with a NaN, which has no bounds.
  expect(await spark.eval(opened, { path: table.path })).toBe(2);
});

test("partitions of every type go to Spark and come back, and so do its INT96 timestamps", async () => {
  const ours = new TableRig(duck, { partitionColumns: PLAIN_NAMES });
  await ours.append(PLAIN_ROWS);
  expect((await query(ours)).slice(0, 2)).toMatchObject(SEEN_IN_PYTHON);

  const all = new TableRig(duck);
  await all.append(ALL_ROWS);
  // Spark's folder names hold the whole value, and one of `st` is too long for that.
  for (const [source, by] of [
    [ours, PLAIN_NAMES.filter((name) => name !== "st")],
    [all, []],
  ] as const) {
    const theirs = new TableRig(duck);
    const copy = "spark.read.format('delta').load(source).write.format('delta').partitionBy(by).save(path)";
    await spark.eval(copy, { source: source.path, path: theirs.path, by });
    await theirs.refresh();
    expect(await theirs.query()).toEqual(await source.query());
  }
});

test("Spark reads a table after retyping, deletion vectors and compaction", async () => {
  const table = await eventfulTable(duck, { ...VECTORS, ...FEED });
  expect(table.snapshot.files.some((file) => file.deletionVector)).toBe(true);
  expect(await query(table)).toEqual(EVENTFUL_ROWS);
});

test("Spark streams from our change data feed", async () => {
  const { path } = await mergedTable(duck, { ...FEED, ...VECTORS });
  const feed = await spark.eval(
    `
    changes = spark.readStream.format("delta").options(readChangeFeed="true", startingVersion=1).load(path)
    changes.writeStream.format("memory").queryName("feed").trigger(availableNow=True).start().awaitTermination()
    spark.table("feed").orderBy("id", "_change_type").collect()`,
    { path },
  );
  expect(feed).toMatchObject(MERGE_FEED);
});

test("we read Spark's deletion vectors and merge over them, and Spark reads the result", async () => {
  const table = new TableRig(duck);
  await query(
    table,
    `CREATE TABLE $t USING delta TBLPROPERTIES (delta.enableDeletionVectors = true)
    AS SELECT id, 0 AS v FROM range(0, 200000, 1, 1)`,
  );
  // A run, a dense stretch and a stray row: each of the three kinds of container in a Roaring bitmap.
  await query(table, "DELETE FROM $t WHERE id < 10000 OR (id BETWEEN 70000 AND 99999 AND id % 3 = 0) OR id = 199999");
  await table.refresh();
  expect(table.snapshot.files).toMatchObject([{ deletionVector: { cardinality: 20001 } }]);
  const totals = "SELECT CAST(count(*) AS INT) AS n, CAST(sum(id) AS STRING) AS ids, CAST(sum(v) AS INT) AS v FROM";
  const inSpark = async () => (await query(table, `${totals} $t`)).map(Object.values);
  expect(await table.query(`${totals} t`)).toEqual(await inSpark());

  await table.merge(
    changesOf("id BIGINT, v INT", "VALUES (5, 1, 'upsert', 0), (10000, 2, 'upsert', 0), (150000, 0, 'delete', 0)"),
  );
  expect(table.snapshot.files).toMatchObject([{ deletionVector: { cardinality: 20003 } }, {}]);
  expect(await inSpark()).toEqual([[179999, expect.any(String), 3]]);
  expect(await table.query(`${totals} t`)).toEqual(await inSpark());
});
