import fc from "fast-check";
import { expect, test } from "vitest";
import { GatheredTable } from "../../../test/support/gathered-table.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { parseDdl } from "../../delta/ddl.ts";
import { Spool } from "./spool.ts";

const duck = await testDuck();

const ESCAPED = [String.raw`"\"é\\\/\b\f\n\r\t and \\u0041\\"`, String.raw`"a\nb\u00e9"`];

const scalar = fc.oneof(
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  fc.float({ noNaN: true, noDefaultInfinity: true }).map((value) => value.toPrecision(6)),
  fc.bigInt({ min: -(2n ** 64n), max: 2n ** 64n }).map(String),
  fc.integer({ min: -99_999, max: 99_999 }).chain((value) => fc.constantFrom(`${value}`, `${value / 100}`)),
  fc.string({ unit: "binary", maxLength: 120, size: "max" }).map((value) => JSON.stringify(value)),
  fc.date({ noInvalidDate: true, min: new Date(-1e13), max: new Date(1e13) }).map((value) => JSON.stringify(value)),
  fc.constantFrom(
    "-0",
    "-0.0",
    "1E+2",
    "0e9",
    "2.50",
    "1709287200.25",
    "true",
    "false",
    "null",
    '""',
    '"NaN"',
    '"-Infinity"',
    '"1.50"',
    '"/w=="',
    '"2024-03-01"',
    '"\\u0000\\/\\ud83d\\ude00"',
  ),
);

// A column's own value goes to DuckDB as text, and one in an array as JSON.
test("a value is the same in a column of its own as in an array", async () => {
  const types = "TINYINT BIGINT FLOAT DOUBLE DECIMAL(12,2) DECIMAL(38,18) BOOLEAN STRING BINARY DATE TIMESTAMP".split(
    " ",
  );
  const schema = parseDdl(types.map((type, index) => `v${index} ${type}, a${index} ARRAY<${type}>`).join());
  const indexes = [...types.keys(), "inferred"];
  const values = ["0", "-0", ...ESCAPED, ...fc.sample(scalar, 400)];
  const table = await new GatheredTable(duck, { schema }).commit(
    ...values.map((json) => `{${indexes.map((index) => `"v${index}":${json},"a${index}":[${json}]`).join()}}`),
  );
  const rows = await table.rows();
  for (const index of indexes) {
    const own = rows.map((row) => row[`v${index}`]);
    expect(own).toEqual(rows.map((row) => row[`a${index}`][0]));
    expect(own.some((value) => value !== null)).toBe(true);
  }
});

// A line break after a colon keeps a value from the copier's shortcut.
test("records give the same rows with the shortcut for plain values as without", async () => {
  const value = fc.oneof(
    { weight: 6, arbitrary: scalar },
    fc.constantFrom("[1]", "{}", "01", "1.", "truer", '"\t"', '"a'),
  );
  const usual = { n: "1", s: '"x"', b: "true", d: "0.5", é: '"é"' };
  const member = (name) =>
    fc.oneof({ weight: 3, arbitrary: fc.constant(usual[name]) }, value).map((json) => [name, json]);
  const names = Object.keys(usual);
  const others = fc.array(fc.constantFrom(...names).chain(member), { maxLength: 1 });
  const records = fc.sample(fc.tuple(fc.tuple(...names.map(member)), others), 400).map((parts) => parts.flat());
  const landed = async (colon, comma) => {
    const texts = [Object.entries(usual), ...records].map((pairs) =>
      pairs.map(([name, json]) => `"${name}"${colon}${json}`),
    );
    const table = new GatheredTable(duck, { schema: parseDdl("d DECIMAL(9,2)") });
    await table.commit(...texts.map((members) => `{${members.join(comma)}}`));
    return [table.types(), table.misfits, (await table.rows()).map((row) => ({ ...row, _raw_value: !row._raw_value }))];
  };
  const general = await landed(":\n", ",");
  expect(await landed(":", ",")).toEqual(general);
  expect(await landed(": ", ", ")).toEqual(general);
});

test("columns that come late, rarely or not at all keep their rows in a long batch", async () => {
  const table = new GatheredTable(duck);
  for (let id = 0; id < 34_000; id++) {
    table.add(
      id % 1001 === 7 ? '{"id":"cut short' : `{"id":${id}${id > 20_000 && id % 3 === 0 ? `,"late":${id}` : ""}}`,
    );
  }
  const { rows } = await table.gatherer.take();
  const isBad = "_offset % 1001 = 7";
  const [found] = await duck.all(`
    SELECT count(*)::INT AS rows FROM (${rows.sql})
    WHERE id IS NOT DISTINCT FROM if(${isBad}, NULL, _offset) AND (_raw_value IS NOT NULL) = (${isBad})
      AND late IS NOT DISTINCT FROM if(id > 20000 AND id % 3 = 0, id, NULL) AND _headers IS NULL`);
  expect(found).toEqual({ rows: 34_000 });
});

test("empty columns fill a batch too, as each of their pages takes memory", async () => {
  const spool = new Spool(duck.scratch);
  for (let column = 0; column < 1000; column++) spool.addPage("TEXT");
  while (!spool.isFull && spool.rowCount < 400_000) spool.endRow();
  expect(spool.rowCount).toBe(20 * 16_384);
  await spool.remove();
});
