import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ALL_ROWS } from "../../../test/interop/delta-data/samples.ts";
import { changesOf, rowsOf, TableRig, VECTORS } from "../../../test/support/table-rig.ts";
import { testDuck } from "../../../test/support/workshop.ts";

const duck = await testDuck();
const COLUMNS = "id INT, v STRING";

test("only files that hold a key are rewritten, in their order, and files out of range are not opened", async () => {
  const table = new TableRig(duck);
  const append = async (range) =>
    (await table.append(rowsOf(COLUMNS, `SELECT *, 'old' FROM range(${range})`))).added[0];
  const [hit, between] = [await append("0, 10000"), await append("20000, 20010"), await append("30000, 30010, 2")];
  rmSync(join(table.path, between.path));
  const draft = await table.merge(
    changesOf(COLUMNS, "SELECT unnest(range(0, 10000, 7) || [30001]), 'new', 'upsert', 0"),
  );
  expect(draft.removed).toEqual([hit]);
  const rows = await table.query("FROM t", draft.added);
  expect(rows).toEqual([...Array(10000).keys(), 30001].map((id) => [id, id % 7 === 0 || id === 30001 ? "new" : "old"]));
});

test("a key of any type finds its row, and rows of any type are replaced", async () => {
  const table = new TableRig(duck);
  await table.append(ALL_ROWS);
  const keys = ALL_ROWS.schema.fields.map(({ name }) => name);
  await table.merge(changesOf(ALL_ROWS.schema, `SELECT *, 'upsert', 0 FROM (${ALL_ROWS.sql}) WHERE id % 2 = 1`), keys);
  await table.merge(changesOf(ALL_ROWS.schema, `SELECT *, 'upsert', 0 FROM (${ALL_ROWS.sql}) WHERE id = 0`), keys);
  expect(await table.query("FROM t")).toEqual(await table.evaluate(ALL_ROWS.sql));
});

test.each([
  ["STRING", "abcdef", '"abc"'],
  ["TIMESTAMP", "2024-01-01 00:00:00.000999", '"2024-01-01T01:00:00.000+01:00"'],
  ["DECIMAL(38,0)", "12345678901234567890123", "1.2345678901234568e22"],
  ["BIGINT", "9007199254740993", "9007199254740993"],
])("a %s key is found under the bounds that other writers give it", async (type, key, bound) => {
  const table = new TableRig(duck);
  const [file] = (await table.append(rowsOf(`id ${type}`, `VALUES ('${key}')`))).added;
  const stats = `{"numRecords":1,"minValues":{"id":${bound}},"maxValues":{"id":${bound}},"nullCount":{"id":0}}`;
  await table.commit({
    operation: "WRITE",
    definition: table.snapshot.definition,
    added: [{ ...file, stats }],
    removed: [],
    readsTable: false,
  });
  await table.merge(changesOf(`id ${type}`, `VALUES ('${key}', 'delete', 0)`));
  expect(table.snapshot.files).toEqual([]);
});

test("a kept value whose row is missing is refused", async () => {
  const table = new TableRig(duck);
  await table.append(rowsOf(COLUMNS, "VALUES (1, 'a')"));
  const changes = changesOf(COLUMNS, "VALUES (1, NULL, 'upsert', 0, ['v'], {id: 2})", true);
  await expect(table.merge(changes)).rejects.toThrow("leaves v as it was in the row with id = 2, but the table has no");
  expect(await duck.all("SHOW TABLES")).toEqual([]);
});

test("a delete needs no value for a NOT NULL column, but the key must be a column", async () => {
  const table = new TableRig(duck);
  await table.append(rowsOf("id INT, v STRING NOT NULL", "VALUES (1, 'a'), (2, 'b')"));
  await table.merge(changesOf("id INT", "VALUES (1, 'delete', 0)"));
  await expect(table.merge(changesOf("id INT", "VALUES (2, 'upsert', 0)"))).rejects.toThrow("v is NOT NULL");
  await expect(table.merge(changesOf("v STRING", "VALUES ('c', 'upsert', 0)"))).rejects.toThrow("merge key id is not");
  expect(await table.query()).toEqual([[2, "b"]]);
});

test.each([{}, VECTORS])("a merge can retype its key and fill a new column (%o)", async (configuration) => {
  const table = new TableRig(duck, { configuration });
  await table.append(rowsOf(COLUMNS, "VALUES (1, 'a'), (2, 'b'), (3, 'c')"));
  const changes = changesOf(
    "id DECIMAL(12,1), v STRING, n INT",
    "VALUES (2, 'B', NULL, 'upsert', 0, ['N'], NULL::STRUCT(id INT))",
    true,
  );
  const { added } = await table.merge(changes, ["ID"], { addedColumnValues: { n: "7" } });
  expect(await table.query()).toEqual([
    ["1.0", "a", 7],
    ["2.0", "B", 7],
    ["3.0", "c", 7],
  ]);
  expect(readdirSync(table.path).filter((name) => name.endsWith(".parquet"))).toHaveLength(1 + added.length);
});

test("deletion vectors grow until most of a file is deleted", async () => {
  const table = new TableRig(duck, { configuration: VECTORS });
  const [{ path }] = (await table.append(rowsOf("id INT", "FROM range(10)"))).added;
  const remove = async (range) =>
    (await table.merge(changesOf("id INT", `SELECT *, 'delete', 0 FROM range(${range})`))).added;
  expect(await remove("0, 2")).toMatchObject([{ path, deletionVector: { cardinality: 2 } }]);
  const [second] = await remove("1, 5");
  expect(second).toMatchObject({ path, deletionVector: { cardinality: 5 } });
  expect(JSON.parse(second.stats)).toMatchObject({ numRecords: 10, tightBounds: false });
  const [third] = await remove("5, 6");
  expect([third.deletionVector, JSON.parse(third.stats).numRecords]).toEqual([undefined, 4]);
});

test("successive merges download a remote file once at most", async () => {
  const table = new TableRig(duck, { isRemote: true });
  await table.append(rowsOf(COLUMNS, "VALUES (1, 'a'), (2, 'b')"));
  for (const v of ["x", "y", "z"]) await table.merge(changesOf(COLUMNS, `VALUES (1, '${v}', 'upsert', 0)`));
  expect(table.faulty.count("download")).toBe(1);
});
