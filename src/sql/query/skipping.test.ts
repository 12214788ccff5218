import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sqlOver } from "../../../test/support/sql-rig.ts";
import { changesOf, rowsOf, TableRig, VECTORS } from "../../../test/support/table-rig.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { scan } from "../../delta/data/scan.ts";
import { tokenize } from "../tokens.ts";
import { filesThatMayMatch } from "./skipping.ts";
import { parseQuery } from "./syntax-tree.ts";

const duck = await testDuck();

async function kept(table, where, files = table.snapshot.files) {
  const { node } = await parseQuery(duck, tokenize(`FROM t WHERE ${where}`));
  return filesThatMayMatch({ site: table.site, snapshot: { ...table.snapshot, files } }, "t", node.where_clause);
}

const LONG = "x".repeat(32);
const TIMES = ["'2026-01-01'", "'2026-01-01 00:00:00.0005'", "'2026-01-02 01:00:00+02'", "'1969-12-31 23:59:59.9995'"];
const COLUMNS: Record<string, [string, string[]]> = {
  n: ["BIGINT", ["-1", "0", "2", "10", "9007199254740992", "9007199254740993"]],
  s: ["STRING", ["''", "'10'", "'9'", "'09'", "'\uffff'", "'😀'", `'${LONG}a'`, `'${LONG}😀'`, `'${LONG}${LONG}z'`]],
  f: ["DOUBLE", ["0.5", "2", "'NaN'"]],
  d: ["DATE", ["'2026-01-01'", "'2026-01-02'", "'1500-01-01'"]],
  ts: ["TIMESTAMP", TIMES],
  ntz: ["TIMESTAMP_NTZ", TIMES],
  p: ["STRING", ["'10'", "'9'", "'09'"]],
  q: ["DECIMAL(4,2)", ["-0.05", "1.5", "2"]],
};
const OTHER_CONSTANTS = {
  BIGINT: ["1.5", "'1.5'", "-0.5", "2.", "9007199254740993e0", "'2'"],
  STRING: ["9", `'${LONG}'`],
  DATE: [...TIMES, "TIMESTAMP '2026-01-01 12:00:00'", "DATE '2026-01-02'"],
  TIMESTAMP: ["DATE '2026-01-01'", "TIMESTAMP '2026-01-01 23:00:00'", "'2026-01-01 00:00:00.0004'"],
  TIMESTAMP_NTZ: ["TIMESTAMPTZ '2026-01-02 03:00:00+02'"],
  "DECIMAL(4,2)": ["1.499", "'1.499'", "0"],
};

const predicate = fc.constantFrom(...Object.keys(COLUMNS)).chain((name) => {
  const [type, values] = COLUMNS[name];
  const constant = fc.constantFrom(...values, ...(OTHER_CONSTANTS[type] ?? []), "NULL");
  const operator = fc.constantFrom("=", "<", "<=", ">", ">=", "<>");
  return fc
    .tuple(constant, constant, operator)
    .chain(([a, b, op]) =>
      fc.constantFrom(
        `${name} ${op} ${a}`,
        `${a} ${op} T.${name.toUpperCase()}`,
        `${name} IN (${a}, ${b})`,
        `${name} BETWEEN ${a} AND ${b}`,
        `NOT (${name} ${op} ${a})`,
        `${name} IS ${op === "=" ? "" : "NOT "}NULL`,
      ),
    );
});
const where = fc.oneof(
  predicate,
  fc.tuple(predicate, fc.constantFrom("AND", "OR"), predicate).map((parts) => parts.join(" ")),
);

/** As a writer has them that cuts strings and times, maximums too. */
const cut = (file) => ({
  ...file,
  stats: file.stats.replace(/(x{32})[^"]+/g, "$1").replaceAll(":00.001", ":00.000"),
});

test("no file with a matching row is skipped", async () => {
  const table = new TableRig(duck, { partitionColumns: ["p", "q", "file"] });
  const types = Object.values(COLUMNS);
  const values = fc.tuple(...types.map(([, choices]) => fc.constantFrom(...choices, "NULL")));
  const selects = fc.sample(fc.array(values, { minLength: 1, maxLength: 2 }), 30).flatMap((rows, file) =>
    rows.map((row) => {
      const typed = [...row.slice(0, -2), ...rows[0].slice(-2)].map((value) => `(${value})::VARCHAR`);
      return `SELECT ${typed.join(", ")}, ${file}`;
    }),
  );
  const ddl = Object.entries(COLUMNS).map(([name, [type]]) => `${name} ${type}`);
  await table.append(rowsOf(`${ddl.join(", ")}, file INT`, selects.join(" UNION ALL ")));
  const { definition, files } = table.snapshot;
  await duck.run(`CREATE TABLE t AS ${(await scan(table.site, definition, files)).sql}`);

  let skipped = 0;
  const check = async (text, isCut) => {
    // `try` passes over text that is no number.
    const matching = await duck.all(`SELECT DISTINCT file FROM t WHERE try(${text})`).catch(() => undefined);
    fc.pre(matching !== undefined);
    const read = await kept(table, text, isCut ? files.map(cut) : files);
    const numbers = read.map(({ partitionValues }) => Number(partitionValues.file));
    expect(numbers).toEqual(expect.arrayContaining(matching.map(({ file }) => file)));
    skipped += files.length - read.length;
  };
  const examples = [
    [`s = '${LONG}a'`, true],
    ["ts > '2026-01-01 00:00:00.0004'", true],
    ["p = 9", false],
    ["f > 2", false],
    ["n BETWEEN '0.4' AND 2.5", false],
  ];
  await fc.assert(fc.asyncProperty(where, fc.boolean(), check), { numRuns: 120, examples });
  expect(skipped).toBeGreaterThan(500);
});

async function days(options = {}) {
  const table = new TableRig(duck, { partitionColumns: ["day"], ...options });
  const query = `SELECT i, 'u' || i, TIMESTAMP '2026-01-01' + to_hours(i), DATE '2026-01-01' + (i // 3)::INT FROM range(9) t(i)`;
  await table.append(rowsOf("id INT, name STRING, ts TIMESTAMP, day DATE", query));
  return table;
}

test("simple filters skip what they can", async () => {
  const table = await days();
  const cases = [
    ["day = '2026-01-02'", 1],
    ["day >= DATE '2026-01-02' AND length(name) = 2", 2],
    ["id IN (0, 8)", 2],
    ["2.5 > t.id OR name = 'u4'", 2],
    ["ts BETWEEN '2026-01-01 03:30:00' AND '2026-01-01 04:00:00'", 1],
    ["name IS NULL", 0],
    ["id = 1 OR length(name) = 2", 3],
    ["other.id = 1", 3],
    ["id = 'x'", 3],
  ];
  for (const [text, count] of cases) expect(await kept(table, text), text).toHaveLength(count);
  const bare = table.snapshot.files.map((file) => ({ ...file, stats: undefined }));
  expect(await kept(table, "id = 1 OR name IS NULL", bare)).toHaveLength(3);
});

test("a query that may not leave files out sees them all", async () => {
  const { rows } = sqlOver(duck, { days: await days() });
  const cases = [
    ["SELECT max(id) FROM days LIMIT 1", "8"],
    ["SELECT id FROM days ORDER BY id DESC LIMIT 1", "8"],
    ["SELECT id FROM days LIMIT 1 OFFSET 8", "8"],
    ["SELECT * EXCLUDE (name, ts, day) REPLACE (max(id) OVER () AS id) FROM days LIMIT 1", "8"],
    ["SELECT id FROM days QUALIFY row_number() OVER (ORDER BY id) = 9 LIMIT 1", "8"],
    ["SELECT count(*) FROM (SELECT day FROM days GROUP BY ALL LIMIT 3)", "3"],
    ["SELECT count(*) FROM (SELECT DISTINCT day FROM days LIMIT 3)", "3"],
    ["SELECT count(*) FILTER (id > 1) FROM days", "7"],
    ["SELECT name FROM days d(name, id) WHERE id = 'u8' AND name = '8'", "8"],
    ["SELECT (SELECT count(*) FROM days) + id FROM days WHERE id = 1", "10"],
    ["SELECT sum(id) FROM (FROM days WHERE id = 1 UNION ALL FROM days WHERE id = 8)", "9"],
  ];
  for (const [query, value] of cases) expect(await rows(query), query).toEqual([[value]]);
});

test("a filter, a limit and a count do without the other files, and deleted rows do not count", async () => {
  const table = await days({ configuration: VECTORS });
  await table.merge(changesOf("id INT", "VALUES (0, 'delete', 1)"));
  const [second, third] = ["02", "03"].map((day) =>
    join(table.path, table.snapshot.files.find(({ partitionValues }) => partitionValues.day.endsWith(day)).path),
  );
  const { rows, failure } = sqlOver(duck, { days: table });
  for (const limit of [0, 2, 3, 6, 8]) expect(await rows(`FROM days LIMIT ${limit}`)).toHaveLength(limit);
  rmSync(third);
  expect(await rows("SELECT id FROM days LIMIT 2")).toHaveLength(2);
  rmSync(second);
  expect(await rows("SELECT count(*) FROM days")).toEqual([["8"]]);
  expect(await rows("SELECT id FROM days d WHERE d.id < 3")).toEqual([["1"], ["2"]]);
  expect(await failure("SELECT count(id) FROM days")).toContain("which is missing");
});
