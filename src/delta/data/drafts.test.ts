import { expect, test } from "vitest";
import { rowsOf, TableRig } from "../../../test/support/table-rig.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { draftOverwrite } from "./drafts.ts";

const duck = await testDuck();

test("an append that adds a column neither reads nor rewrites the table", async () => {
  const table = new TableRig(duck);
  await table.append(rowsOf("id INT", "VALUES (1)"));
  expect(await table.append(rowsOf("x INT", "VALUES (2)"))).toMatchObject({ removed: [], readsTable: false });
  await table.commit(draftOverwrite(table.snapshot, table.snapshot.definition, []));
  expect(await table.query()).toEqual([]);
});

test("retyping rewrites the files, and 9.99 stays 9.99", async () => {
  const table = new TableRig(duck, { partitionColumns: ["p"] });
  const old = await table.append(rowsOf("p INT, d DOUBLE, l ARRAY<STRUCT<d: DOUBLE>>", "VALUES (1, 9.99, [{d: 0.1}])"));
  const draft = await table.append(
    rowsOf("p DECIMAL(12,1), d DECIMAL(38,20), l ARRAY<STRUCT<d: DECIMAL(38,20)>>", "VALUES (2.5, 1, NULL)"),
  );
  expect(draft).toMatchObject({ removed: old.added, readsTable: true });
  expect(await table.query()).toEqual([
    ["1.0", "9.99000000000000000000", [{ d: "0.10000000000000000000" }]],
    ["2.5", "1.00000000000000000000", null],
  ]);
});

test("a double that DuckDB misprints keeps its value when it is retyped", async () => {
  const table = new TableRig(duck);
  await table.append(rowsOf("x DOUBLE", "VALUES (pow(2, 81))"));
  await table.append(rowsOf("x DECIMAL(38,0)", "VALUES (1)"));
  expect(await table.query()).toEqual([["1"], ["2417851639229258300000000"]]);
});

test.each([
  ["BIGINT", "9007199254740993", "DOUBLE"],
  ["DOUBLE", "0.125", "DECIMAL(10,2)"],
  ["DOUBLE", "'nan'", "DECIMAL(10,2)"],
  ["DECIMAL(38,9)", "0.125", "DECIMAL(38,2)"],
  ["BIGINT", "1000", "DECIMAL(38,36)"],
])("the stored %s %s is never rounded to %s", async (from, value, to) => {
  const table = new TableRig(duck);
  await table.append(rowsOf(`x ${from}`, `VALUES (${value})`));
  await expect(table.append(rowsOf(`x ${to}`, "VALUES (1)"))).rejects.toThrow(`value that ${to} cannot hold exactly`);
});

test("a dropped column does not come back with its old values, and an added one can have a value", async () => {
  const table = new TableRig(duck);
  await table.append(rowsOf("id INT, x INT", "VALUES (1, 5)"));
  const rows = rowsOf("id INT", "VALUES (2)");
  await table.append(rows, {}, { ...table.snapshot.definition, schema: rows.schema });
  await table.append(rowsOf("id INT, x INT, s STRING", "VALUES (3, 6, NULL)"), { addedColumnValues: { S: "'old'" } });
  expect(await table.query()).toEqual([
    [1, null, "old"],
    [2, null, "old"],
    [3, 6, null],
  ]);
});
