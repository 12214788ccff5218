// Tables for other engines to read, and the questions to ask of them.
import { draftCompaction } from "../../../src/delta/data/compaction.ts";
import type { Duck } from "../../../src/delta/duck.ts";
import { changesOf, rowsOf, TableRig } from "../../support/table-rig.ts";
import { ALL_ROWS } from "./samples.ts";

/** Each row of ALL_ROWS in a file of its own, so that a wrong bound loses it. */
export async function fileForEachRow(duck: Duck) {
  const table = new TableRig(duck);
  for (const id of [0, 1, 2, 3]) await table.append({ ...ALL_ROWS, sql: `FROM (${ALL_ROWS.sql}) WHERE id = ${id}` });
  return table;
}

/** Conditions in the SQL of both Spark and deltalake, and the ids that they select. */
export const FILTERS: [string, number[]][] = [
  ["lo = 9007199254740993", [1]],
  ["lo < -9223372036854775807", [0]],
  ["fl = CAST(1.1 AS FLOAT)", [0]],
  ["db > 1e299", [1]],
  ["odd > 2", [2]],
  ["odd < -1e308", [1]],
  ["de = CAST('1234567890123456789012345678.0123456789' AS DECIMAL(38,10))", [0]],
  ["fr < 0", [1]],
  [`st = '${"😀".repeat(70)}'`, [2]],
  ["da = DATE '1500-01-02'", [0]],
  ["ts = TIMESTAMP '1969-12-31 23:59:59.999999'", [0]],
  ["ts > TIMESTAMP '2024-02-29 01:02:03'", [1]],
  ["nt > TIMESTAMP '2024-02-29 01:02:03'", [1]],
  ["re.b.c = 'x'", [0]],
  ["re.a IS NULL", [1, 2, 3]],
  ["bo", [0]],
];

/** Columns and nested fields are added, a column is retyped in a merge, and small files are joined. */
export async function eventfulTable(duck: Duck, configuration = {}) {
  const table = new TableRig(duck, { partitionColumns: ["p"], configuration });
  await table.append(rowsOf("id INT, p STRING, n DOUBLE", "VALUES (0, 'a', 9.99), (1, 'a', 1), (2, 'a', 2)"));
  await table.merge(changesOf("id BIGINT, p STRING, n DECIMAL(38,2)", "VALUES (1, 'b c', 1.5, 'upsert', 0)"));
  for (let id = 3; id < 10; id++) {
    await table.append(rowsOf("id INT, p STRING, l ARRAY<STRUCT<a: INT>>", `VALUES (${id}, 'a', [{a: ${id}}])`));
  }
  await table.commit(await draftCompaction(table.site, table.snapshot));
  await table.merge(changesOf("id INT", "SELECT *, 'delete', 0 FROM range(4, 8)"));
  await table.append(rowsOf("id INT, l ARRAY<STRUCT<b: INT>>", "VALUES (10, [{b: 1}])"));
  return table;
}

export const EVENTFUL_ROWS = [
  { id: 0, p: "a", n: "9.99", l: null },
  { id: 1, p: "b c", n: "1.50", l: null },
  { id: 2, p: "a", n: "2.00", l: null },
  ...[3, 8, 9].map((id) => ({ id, p: "a", n: null, l: [{ a: id, b: null }] })),
  { id: 10, p: null, n: null, l: [{ a: null, b: 1 }] },
];

/** Version 1 updates a row, moves one to another partition, deletes one and inserts one. */
export async function mergedTable(duck: Duck, configuration: Record<string, string>) {
  const table = new TableRig(duck, { partitionColumns: ["p"], configuration });
  const columns = "id INT, p STRING, v INT";
  await table.append(rowsOf(columns, "SELECT range, 'a', 0 FROM range(10)"));
  const changes =
    "(1, 'a', 1, 'upsert', 0), (2, 'b', 2, 'upsert', 0), (3, NULL, NULL, 'delete', 0), (10, NULL, 3, 'upsert', 0)";
  await table.merge(changesOf(columns, `VALUES ${changes}`));
  return table;
}

export const MERGE_FEED = [
  [1, "update_postimage", "a", 1],
  [1, "update_preimage", "a", 0],
  [2, "update_postimage", "b", 2],
  [2, "update_preimage", "a", 0],
  [3, "delete", "a", 0],
  [10, "insert", null, 3],
].map(([id, _change_type, p, v]) => ({ id, _change_type, p, v }));
