import { afterAll, expect, test } from "vitest";
import { changesOf, FEED, rowsOf, TableRig, VECTORS } from "../../support/table-rig.ts";
import { testDuck } from "../../support/workshop.ts";
import { startDeltalake } from "../tools/python-session.ts";
import { ALL_ROWS, PLAIN_NAMES, PLAIN_ROWS, SEEN_IN_PYTHON } from "./samples.ts";
import { EVENTFUL_ROWS, eventfulTable, FILTERS, fileForEachRow, MERGE_FEED, mergedTable } from "./scenarios.ts";

const duck = await testDuck();
const python = await startDeltalake();
afterAll(() => python.stop());

const read = ({ path }: TableRig) =>
  python.eval("DeltaTable(path).to_pyarrow_table().sort_by('id').to_pylist()", { path });
const query = ({ path }: TableRig, sql: string) =>
  python.eval("pa.table(QueryBuilder().register('t', DeltaTable(path)).execute(sql).read_all()).to_pylist()", {
    path,
    sql,
  });

test("deltalake reads every type", async () => {
  const table = new TableRig(duck);
  await table.append(ALL_ROWS);
  const rows = await read(table);
  expect(rows.slice(0, 2)).toMatchObject(SEEN_IN_PYTHON);
  expect(rows[0]).toMatchObject({ ar: [{ a: 1 }, null], re: { a: 1, b: { c: "x" } }, bi: "00ff" });
  expect(Object.fromEntries(rows[0].ma)).toEqual({ k: 1, n: null });
  expect(new Set(Object.values(rows[3]))).toEqual(new Set([3, null]));
});

test("deltalake reads partitions of every type", async () => {
  const table = new TableRig(duck, { partitionColumns: PLAIN_NAMES });
  await table.append(PLAIN_ROWS);
  const rows = await read(table);
  expect(rows.slice(0, 2)).toMatchObject(SEEN_IN_PYTHON);
  expect(new Set(Object.values(rows[3]))).toEqual(new Set([3, null]));
});

test("deltalake finds the right rows by our statistics", async () => {
  const table = await fileForEachRow(duck);
  for (const [filter, ids] of FILTERS) {
    const rows = await query(table, `SELECT id FROM t WHERE ${filter} ORDER BY id`);
    expect
      .soft(
        rows.map(({ id }) => id),
        filter,
      )
      .toEqual(ids);
  }
  // PyArrow takes the statistics for guarantees. Every value must find its own row.
  const lost = await python.eval(
    `
    import pyarrow.dataset as ds
    table = DeltaTable(path)
    whole = table.to_pyarrow_table().sort_by("id")
    def finds(name, row):
      value = whole[name][row]
      wanted = ds.field(name) == value if value.is_valid else ds.field(name).is_null()
      return row in table.to_pyarrow_table(filters=wanted)["id"].to_pylist()
    [[name, row] for name in names for row in range(4) if not finds(name, row)]`,
    { path: table.path, names: PLAIN_NAMES },
  );
  expect(lost).toEqual([]);
});

test("deltalake finds a row by any column of a wide table, by long text and by the last instant", async () => {
  const table = new TableRig(duck, { partitionColumns: ["c0"] });
  const names = Array.from({ length: 40 }, (_, index) => `c${index}`);
  const columns = `t STRING, e TIMESTAMP, l ARRAY<INT>, s STRUCT<a: INT, b: INT, c: INT>, ${names.join(" INT, ")} INT`;
  const values = `repeat('é', 500), '9999-12-31 23:59:59.999999', [1], {a: 1, b: 1, c: 1}, ${names.map(() => 1).join()}`;
  await table.append(rowsOf(columns, `VALUES (${values})`));
  const lost = await python.eval(
    `
    table = DeltaTable(path)
    row = table.to_pyarrow_table().to_pylist()[0]
    [name for name in names if table.to_pyarrow_table(filters=[(name, "=", row[name])]).num_rows != 1]`,
    { path: table.path, names: ["t", "e", ...names] },
  );
  expect(lost).toEqual([]);
});

test("deltalake reads a table after retyping, merges and compaction", async () => {
  expect(await read(await eventfulTable(duck))).toEqual(EVENTFUL_ROWS);
});

test("deltalake reads a file that was rewritten in slices, for over a million changes", async () => {
  const table = new TableRig(duck);
  await table.append(rowsOf("id INT, v INT", "SELECT *, 0 FROM range(2100000)"));
  const changes = "SELECT *, 1, if(range % 100 = 1, 'delete', 'upsert'), 0 FROM range(500000, 1600000)";
  expect((await table.merge(changesOf("id INT, v INT", changes))).added).toHaveLength(2);
  const totals = await query(table, "SELECT count(*) AS n, count(DISTINCT id) AS ids, sum(v) AS v FROM t");
  expect(totals).toEqual([{ n: 2089000, ids: 2089000, v: 1089000 }]);
});

test("deltalake reads our deletion vectors", async () => {
  expect(await query(await eventfulTable(duck, VECTORS), "SELECT * FROM t ORDER BY id")).toEqual(EVENTFUL_ROWS);
});

test("deltalake reads our change data feed", async () => {
  const { path } = await mergedTable(duck, FEED);
  const feed = await python.eval(
    "sorted(pa.table(DeltaTable(path).load_cdf(1).read_all()).to_pylist(), key=lambda row: (row['id'], row['_change_type']))",
    { path },
  );
  expect(feed).toMatchObject(MERGE_FEED);
});

test("we read and merge into what deltalake wrote, by keys of every type", async () => {
  const ours = await fileForEachRow(duck);
  const theirs = new TableRig(duck);
  await python.eval(
    `
    rows = DeltaTable(source).to_pyarrow_table().sort_by("id")
    for row in range(4): write_deltalake(path, rows.take([row]), mode="append", partition_by=["ts", "i"])`,
    { source: ours.path, path: theirs.path },
  );
  await theirs.refresh();
  const names = ALL_ROWS.schema.fields.map(({ name }) => name);
  expect(await theirs.query(`SELECT ${names.join()} FROM t ORDER BY id`)).toEqual(await ours.query());
  await theirs.merge(changesOf(ALL_ROWS.schema, `SELECT *, 'delete', 0 FROM (${ALL_ROWS.sql})`), names);
  expect(await read(theirs)).toEqual([]);
});
