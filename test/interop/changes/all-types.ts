// A table with a column of every common type, and rows of plain, extreme and missing values.
import { toasted } from "./rig.ts";

const COLUMNS = [
  ["bool", "true", "false"],
  ["int2", "7", "-32768"],
  ["int4", "7", "2147483647"],
  ["int8", "7", "-9223372036854775807"],
  ["float4", "1.1", "'NaN'"],
  ["float8", "0.1", "1.7976931348623157e308"],
  ["numeric(12, 2)", "12.30", "-0.05"],
  ["numeric(38, 0)", "1234", "99999999999999999999999999999999999999"],
  ["numeric(5, -2)", "1200", "-9999900"],
  ["numeric(50, 4)", "1.5", "1e45"],
  ["numeric", "1.50", "-12345678901234567890.123456789012345678"],
  ["money", "1234.56", "-0.01"],
  ["text", "'naïve 🙂'", `E'"\\\\,\\n\\t'`],
  ["varchar(9)", "'null'", "''"],
  ["char(4)", "'ab'", "''"],
  ["bytea", "'\\x00ff10'", "''"],
  ["date", "'2024-02-29'", "'0001-01-01'"],
  ["timestamp", "'2024-03-10 02:30:00.123456'", "'1970-01-15 00:00:00.000001'"],
  ["timestamp(3)", "'2024-11-03 01:30:00.123'", "'9999-12-31 23:59:59.999'"],
  ["timestamptz", "'2024-01-01 12:00:00.000001+05:30'", "'1900-01-01 00:00:00+00'"],
  ["time", "'13:14:15.123456'", "'00:00:01'"],
  ["timetz", "'13:14:15.5+02'", "'23:00:00-05'"],
  ["interval", "'1 year 2 days 03:00:00'", "'-1 microsecond'"],
  ["uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "'00000000-0000-0000-0000-000000000000'"],
  ["json", `'{"b": 1,  "a": 2}'`, "'null'"],
  ["jsonb", `'{"b": 12345678901234567890, "a": [1.0]}'`, `'"text"'`],
  ["inet", "'192.0.2.1'", "'2001:db8::/32'"],
  ["bit(3)", "B'101'", "B'000'"],
  ["int4range", "'[1,5)'", "'empty'"],
  ["mood", "'glad'", "'sad'"],
  ["int8[]", "'{1,NULL,9007199254740993}'", "'{}'"],
  ["text[]", `'{"a b","NULL",NULL,"\\""}'`, `'{""}'`],
  ["numeric(6, 2)[]", "'{1.25,-3}'", "'{NULL}'"],
  ["time[]", `'{01:02:03.000004,NULL}'`, "'{}'"],
  ["timestamptz[]", `'{"2024-01-01 00:00:00.5+00"}'`, "'{}'"],
];

const LARGE_COLUMNS = [
  ["text", toasted("1")],
  ["bytea", `convert_to(${toasted("2")}, 'UTF8')`],
  ["jsonb", `to_jsonb(${toasted("3")})`],
  ["text[]", `ARRAY[${toasted("4")}]`],
  ["int8[]", "ARRAY(SELECT hashtextextended(n::text, 0) FROM generate_series(1, 500) n)"],
  ["uuid[]", "ARRAY(SELECT md5(n::text)::uuid FROM generate_series(1, 300) n)"],
];

/** `leftOut` names types to do without. */
export function allTypes(table: string, leftOut: string[] = []) {
  const columns = [
    ...COLUMNS.filter(([type]) => !leftOut.includes(type)),
    ...LARGE_COLUMNS.map(([type, value]) => [type, value, "NULL"]),
  ];
  const row = (id: number, at: number) => `(${id}, 0, ${columns.map((column) => column[at] ?? "NULL").join(", ")})`;
  const definitions = columns.map(([type], at) => `"C${at} ${type.replace(/\W/g, "")}" ${type}`);
  return {
    create: `CREATE TYPE mood_${table} AS ENUM ('sad', 'glad');
      CREATE TABLE ${table} (id int PRIMARY KEY, touches int, ${definitions.join(", ").replace(/" mood/, `" mood_${table}`)})`,
    insert: (firstId: number) =>
      `INSERT INTO ${table} VALUES ${[1, 2, 3].map((at) => row(firstId + at, at)).join(", ")}`,
  };
}
