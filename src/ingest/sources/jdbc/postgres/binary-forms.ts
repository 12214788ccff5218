// In a binary COPY, numbers and times travel as they are stored, which spares PostgreSQL printing them and DuckDB
// parsing them. All else travels as its text.
import type { DataType } from "../../../../delta/schema.ts";
import type { FixedType } from "../../../columns/row-group.ts";
import { refused } from "../column-types.ts";
import type { JdbcColumn } from "../columns.ts";

export interface BinaryForm {
  readonly parquetType: FixedType | "TEXT";
  /** PostgreSQL's expression for what is sent. It has this form even if the column has been altered meanwhile. */
  select(sql: string): string;
  /** DuckDB's expression for the value. */
  read(sql: string): string;
}

interface Fixed {
  readonly parquetType: FixedType;
  /** What the column must be, after `customSchema`, for this form to serve. */
  readonly types: readonly DataType[];
  readonly read?: (sql: string, column: JdbcColumn) => string;
}

// PostgreSQL counts from 2000, and Delta's years run from 1 to 9999.
const since2000Ms = (day: string): number => Date.parse(day) - Date.parse("2000-01-01");
const [FIRST_MS, END_MS, UNIX_MS] = [
  since2000Ms("0001-01-01"),
  since2000Ms("+010000-01-01"),
  since2000Ms("1970-01-01"),
];
const DAY_MS = 86_400_000;

/** `count` is of days or microseconds. Its type's extremes are the infinities. */
function withinYears(
  count: string,
  of: (ms: number) => string,
  bits: bigint,
  value: string,
  column: JdbcColumn,
): string {
  const max = 2n ** (bits - 1n) - 1n;
  const text = `CASE ${count} WHEN ${max} THEN 'infinity' WHEN ${-max - 1n} THEN '-infinity'
    ELSE coalesce(regexp_replace(try(${value})::VARCHAR, ' \\(BC\\)([^+]*).*', '\\1 BC'), 'of a far year') END`;
  const refusal = refused(text, column.name, column.field.type);
  return `CASE WHEN ${count} < ${of(FIRST_MS)} OR ${count} >= ${of(END_MS)} THEN ${refusal} ELSE ${value} END`;
}

const TIME: Fixed = {
  parquetType: "INT64",
  types: ["timestamp", "timestamp_ntz"],
  read(sql, column) {
    const make = column.field.type === "timestamp" ? "make_timestamptz" : "make_timestamp";
    return withinYears(sql, (ms) => `${ms}000`, 64n, `${make}(${sql} + ${-UNIX_MS}000)`, column);
  },
};

const FIXED = new Map<string, Fixed>([
  ["bool", { parquetType: "INT32", types: ["boolean"], read: (sql) => `(${sql} <> 0)` }],
  ["int2", { parquetType: "INT32", types: ["short"], read: (sql) => `${sql}::SMALLINT` }],
  ["int4", { parquetType: "INT32", types: ["integer"] }],
  ["int8", { parquetType: "INT64", types: ["long"] }],
  ["float4", { parquetType: "FLOAT", types: ["float"] }],
  ["float8", { parquetType: "DOUBLE", types: ["double"] }],
  ["timestamp", TIME],
  ["timestamptz", TIME],
  [
    "date",
    {
      parquetType: "INT32",
      types: ["date"],
      read: (sql, column) => withinYears(sql, (ms) => `${ms / DAY_MS}`, 32n, `(DATE '2000-01-01' + ${sql})`, column),
    },
  ],
]);

/** A cast of some other types differs from their text: it drops the spaces of a char(n), and gives an inet a mask. */
const CAST_TO_TEXT = new Set(["text", "varchar", "numeric", "uuid", "json", "jsonb", "bytea"]);

export function binaryForm(column: JdbcColumn): BinaryForm {
  const { sourceType, field } = column;
  const fixed = FIXED.get(sourceType);
  if (fixed?.types.includes(field.type)) {
    const { parquetType, read = (sql): string => sql } = fixed;
    return { parquetType, select: (sql) => `${sql}::pg_catalog.${sourceType}`, read: (sql) => read(sql, column) };
  }
  // IS NULL would be true of a composite whose fields all are. A user's own concat(text) would win over the built-in one.
  const select = (sql: string): string =>
    CAST_TO_TEXT.has(sourceType) && !column.isUserType
      ? `${sql}::pg_catalog.text`
      : `CASE WHEN pg_catalog.num_nulls(${sql}) = 0 THEN pg_catalog.concat(${sql}) END`;
  return { parquetType: "TEXT", select, read: (sql) => column.fromText(sql) };
}
