import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { ALL_ROWS, PLAIN_NAMES, PLAIN_ROWS } from "../../../test/interop/delta-data/samples.ts";
import { rowsOf, TableRig } from "../../../test/support/table-rig.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { UserError } from "../../base/user-error.ts";
import { field, struct } from "../schema.ts";
import { statsOf } from "./file-stats.ts";
import { writeSelect } from "./write-files.ts";

const duck = await testDuck();

async function statsFor(rows) {
  const { added } = await new TableRig(duck).append(rows);
  expect(added).toHaveLength(1);
  return statsOf(added[0]);
}

test.each([false, true])("every type comes back as it went in (remote: %s)", async (isRemote) => {
  const table = new TableRig(duck, { isRemote });
  await table.append(ALL_ROWS);
  expect(await table.query("FROM t")).toEqual(await table.evaluate(ALL_ROWS.sql));
  expect(readdirSync(duck.scratch.path)).toHaveLength(isRemote ? 2 : 1);
});

test("every plain type can be a partition column", async () => {
  const table = new TableRig(duck, { partitionColumns: PLAIN_NAMES });
  const { added } = await table.append(PLAIN_ROWS);
  expect(await table.query()).toEqual(await table.evaluate(PLAIN_ROWS.sql));
  const first = added.find((file) => file.partitionValues.bo === "true");
  expect(first.partitionValues).toMatchObject({ fr: "0.50", ts: "1969-12-31T23:59:59.999999Z" });
  expect(first.path).toContain("/st=a%2520b%252Fc%252520%253A%25C3%25A9%253D%253F%2523%252B/");
});

test("odd floats and bytes can be partition values", async () => {
  const table = new TableRig(duck, { partitionColumns: ["_d", "b"] });
  const rows = rowsOf("id INT, _d DOUBLE, b BINARY", "VALUES (1, 'nan', 'a\\x5Cb'), (2, '-inf', NULL)");
  const { added } = await table.append(rows);
  expect(added.map((file) => file.partitionValues)).toEqual([
    { _d: "-Infinity", b: null },
    { _d: "NaN", b: "a\\b" },
  ]);
  expect(added[0].path).toMatch(/^%255Fd=/);
  expect(await table.query()).toEqual(await table.evaluate(rows.sql));
});

test.each([
  ["p STRING", "VALUES (1, '')", "p has an empty value"],
  ["p BINARY", "VALUES (1, '\\xFF')", "p has bytes that are not UTF-8"],
  ["p DATE", "VALUES (1, 'infinity')", "p has a value outside the years"],
  ["p INT NOT NULL", "VALUES (1, NULL)", "p is NOT NULL"],
  ["p ARRAY<INT>", "VALUES (1, [1])", "cannot be partitioned by p"],
  ["p INT", "SELECT 1, * FROM range(10001)", "more than 10000 partitions"],
])("partitioning by %s refuses %s", async (column, query, problem) => {
  const writing = new TableRig(duck, { partitionColumns: ["p"] }).append(rowsOf(`id INT, ${column}`, query));
  await expect(writing).rejects.toThrow(problem);
  await expect(writing).rejects.toBeInstanceOf(UserError);
  expect(await duck.all("SHOW TABLES")).toEqual([]);
});

test("columns and fields are matched by name, and missing ones are NULL", async () => {
  const table = new TableRig(duck);
  await table.append(
    rowsOf(
      "id INT, x INT, l ARRAY<STRUCT<a: INT>>, m MAP<INT, STRUCT<a: INT>>",
      "VALUES (1, 5, [{a: 1}], MAP {1: {a: 1}})",
    ),
  );
  const { removed } = await table.append(
    rowsOf(
      "M MAP<INT, STRUCT<b: INT>>, L ARRAY<STRUCT<b: INT>>, ID SMALLINT",
      "VALUES (MAP {2: {b: 2}}, [{b: 2}, NULL], 2)",
    ),
  );
  expect(removed).toEqual([]);
  expect(await table.query()).toEqual([
    [1, 5, [{ a: 1, b: null }], [{ key: 1, value: { a: 1, b: null } }]],
    [2, null, [{ a: null, b: 2 }, null], [{ key: 2, value: { a: null, b: 2 } }]],
  ]);
});

test("NOT NULL holds at every depth, but not within a NULL", async () => {
  const table = new TableRig(duck);
  const columns = "id INT NOT NULL, l ARRAY<STRUCT<a: INT NOT NULL>>";
  await table.append(rowsOf(columns, "VALUES (1, [{a: 1}, NULL]), (2, NULL)"));
  await expect(table.append(rowsOf("other INT", "VALUES (1)"))).rejects.toThrow("The column id is NOT NULL");
  await expect(table.append(rowsOf(columns, "VALUES (1, [{a: NULL}])"))).rejects.toThrow("l.element.a is NOT NULL");
});

test("files are of bounded size, and keep the order of rows", async () => {
  const table = new TableRig(duck);
  const rows = rowsOf("id INT", "FROM range(299999, -1, -1) ORDER BY 1");
  const definition = table.definitionFor(rows);
  const files = await writeSelect({ site: table.site, definition, fileBytes: 1000 }, rows.sql);
  expect(files.length).toBeGreaterThan(3);
  const sql = "SELECT count(*)::INT FROM (SELECT id, row_number() OVER () - 1 AS n FROM t) WHERE id = n";
  expect(await table.query(sql, files, definition)).toEqual([[300000]]);
});

test("statistics are exact, or rounded outward", async () => {
  const stats = await statsFor({
    ...ALL_ROWS,
    sql: `SELECT * REPLACE (nullif(odd, 'nan') AS odd) FROM (${ALL_ROWS.sql})`,
  });
  const range = (...path) => [stats.column(...path).min, stats.column(...path).max];
  expect(stats.numRecords).toBe(4);
  expect(range("lo")).toEqual(["-9223372036854775808", "9007199254740993"]);
  expect(range("de")).toEqual(["-0.0000000001", "1234567890123456789012345678.0123456789"]);
  expect(range("fr")).toEqual(["-0.25", "0.50"]);
  expect(range("fl").map(Number)).toEqual([-3.5, Math.fround(1.1)]);
  expect(range("ts")).toEqual(["1969-12-31T23:59:59.999Z", "2024-02-29T01:02:03.001Z"]);
  expect(range("nt")).toEqual(["1969-12-31T23:59:59.999", "2024-02-29T01:02:03.001"]);
  expect(range("odd")).toEqual(["-Infinity", "1e+0"]);
  expect(range("st")).toEqual(["..", `${"😀".repeat(63)}😁`]);
  expect(stats.column("re", "b", "c")).toEqual({ min: "x", max: "x", nullCount: 3 });
});

test.each([81, 91, 807])("2^%i, which DuckDB misprints, is a right bound and partition value", async (power) => {
  const rows = rowsOf("id INT, x DOUBLE", `SELECT 1, pow(2, ${power})`);
  const { min, max } = (await statsFor(rows)).column("x");
  const { added } = await new TableRig(duck, { partitionColumns: ["x"] }).append(rows);
  expect([min, max, added[0].partitionValues.x].map(Number)).toEqual(Array(3).fill(2 ** power));
});

test("text that starts with a byte order mark is a right bound and partition value", async () => {
  const rows = rowsOf("id INT, s STRING", "VALUES (1, 'z'), (2, chr(65279) || 'a')");
  const { added } = await new TableRig(duck, { partitionColumns: ["s"] }).append(rows);
  expect(added.map((file) => file.partitionValues.s)).toEqual(["z", "\ufeffa"]);
  expect((await statsFor(rows)).column("s")).toMatchObject({ min: "z", max: "\ufeffa" });
});

test("statistics cover every row group", async () => {
  const stats = await statsFor(
    rowsOf(
      "late INT, s STRING, far TIMESTAMP",
      `SELECT if(i < 70000, NULL, 135000 - i), if(i = 9, repeat('z', 300), repeat('a', 70)),
        if(i = 9, '9999-12-31 23:59:59.9999', '2000-01-01') FROM range(140000) AS r(i)`,
    ),
  );
  expect(stats.column("late")).toEqual({ min: "-4999", max: "65000", nullCount: 70000 });
  expect(stats.column("s")).toEqual({ min: "a".repeat(64), max: `${"z".repeat(63)}{`, nullCount: 0 });
  expect(stats.column("far").max).toBe("9999-12-31T23:59:59.999999Z");
});

test.each([
  ["DOUBLE", "'nan'", "'1'"],
  ["DATE", "'10000-01-01'", "'2000-01-01'"],
])("a file with the %s %s, which no bound covers, has no bounds", async (type, odd, usual) => {
  const stats = await statsFor(
    rowsOf(`id INT, x ${type}`, `SELECT i, if(i = 5, ${odd}, ${usual}) FROM range(70000) AS r(i)`),
  );
  expect([stats.numRecords, stats.column("id"), stats.column("x")]).toEqual([70000, {}, {}]);
});

test("statistics are kept for the first 32 columns, whatever their names", async () => {
  const names = ["constructor", "a.b", 'q"', ...Array.from({ length: 30 }, (_, index) => `c${index + 3}`)];
  const schema = struct(names.map((name) => field(name, "long")));
  const stats = await statsFor(rowsOf(schema, `VALUES (${[...names.keys()].join(", ")})`));
  expect(names.map((name) => stats.column(name).max)).toEqual(
    names.map((_, index) => (index < 32 ? `${index}` : undefined)),
  );
});
