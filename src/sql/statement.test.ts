import { expect, test } from "vitest";
import { parseStatement } from "./statement.ts";
import { sqlOf, tokenize } from "./tokens.ts";

const named = (table, schema = "default", catalog = "main") => ({ catalog, schema, table });
const describes = (table) => ({ kind: "describe", table });
const byName = (...parts) => describes({ kind: "name", name: named(...parts) });
const byPath = (path, mustBeDelta = true) => describes({ kind: "path", path, mustBeDelta });

test.each([
  ["show catalogs;", { kind: "show-catalogs" }],
  ["SHOW SCHEMAS", { kind: "show-schemas", catalog: "main" }],
  ["SHOW DATABASES IN `Lake`", { kind: "show-schemas", catalog: "lake" }],
  ["\ufeff-- all\r\nSHOW\u00a0TABLES ;;\r\n", { kind: "show-tables", catalog: "main", schema: "default" }],
  ["SHOW TABLES FROM sales", { kind: "show-tables", catalog: "main", schema: "sales" }],
  ['SHOW TABLES IN lake."Sales"', { kind: "show-tables", catalog: "lake", schema: "sales" }],
  ["DESC Clicks", byName("clicks")],
  ["DESCRIBE TABLE EXTENDED a.b.`c-d`", byName("c-d", "b", "a")],
  ["DESCRIBE detail", byName("detail")],
  ["DESCRIBE DETAIL extended.x", byName("x", "extended")],
  ["DESCRIBE delta.orders", byName("orders", "delta")],
  ["DESCRIBE DETAIL DELTA.`/a``b;`", byPath("/a`b;")],
  ["DESCRIBE delta.'it''s'", byPath("it's")],
  ["DESCRIBE 's3://lake/t'", byPath("s3://lake/t", false)],
  ["DROP TABLE IF EXISTS default.t", { kind: "drop-table", name: named("t"), ifExists: true }],
  ["drop table if", { kind: "drop-table", name: named("if"), ifExists: false }],
])("%j", (text, statement) => {
  expect(parseStatement(text)).toEqual(statement);
});

test.each([
  [" -- nothing\n;", "is empty"],
  ["SELECT 1; DROP TABLE t", "More follows the semicolon at line 1, column 9"],
  ["SELECT\n  'it''s", "starts at line 2, column 3 has no end"],
  ["SELECT 1 /* a /* b */", "column 10 has no end"],
  ["SELECT $x$ a $y$", "column 8 has no end"],
  ["S\0E\0", "NUL"],
  ["/* SELECT */ copy t TO 'f'", "COPY is refused"],
  ["INSTALL httpfs", "INSTALL is refused"],
  ["SELCT 1", "no statement that starts with SELCT"],
  ["DROP TABLE delta.`/lake/t`", "never by its path"],
  ["DROP TABLE './t'", "never by its path"],
  ["DROP TABLE a, b", "Syntax error at , (line 1, column 13)"],
  ["DROP SCHEMA s", "Syntax error at SCHEMA"],
  ["DROP TABLE IF EXISTS", "ends too soon"],
  ["DESCRIBE a.", "Syntax error at ."],
  ["SHOW TABLES IN a.b.c", "Syntax error at a"],
  ["SHOW TABLES IN `a&b=c`", "Syntax error"],
])("%j is refused", (text, problem) => {
  expect(() => parseStatement(text)).toThrow(problem);
});

test("a statement may have 1 MiB", () => {
  const text = `SELECT '${"''".repeat(2 ** 19 - 5)}' `;
  expect(parseStatement(text).kind).toBe("query");
  expect(() => parseStatement(`${text} `)).toThrow("longer than 1 MiB");
});

test("backticks become quotes, but not within strings and comments", () => {
  const text = "SELECT `a\"b``c`, '`;', E'\\'`', $q$`$q$, \"`\" /* ` /* ' */ */ FROM t -- `";
  expect(sqlOf(tokenize(text))).toBe('SELECT "a""b`c", \'`;\', E\'\\\'`\', $q$`$q$, "`" FROM t');
});
