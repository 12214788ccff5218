// Values at the edges of every type, in DuckDB's SQL.
import { expect } from "vitest";
import { rowsOf } from "../../support/table-rig.ts";

function sample(columns: Record<string, string[]>) {
  const lists = Object.values(columns);
  const length = Math.max(...lists.map((values) => values.length)) + 1;
  const rows = Array.from(
    { length },
    (_, row) => `(${row}, ${lists.map((values) => values[row] ?? "NULL").join(", ")})`,
  );
  return rowsOf(`id INT, ${Object.keys(columns).join(", ")}`, `VALUES ${rows.join(", ")}`);
}

const PLAIN = {
  "bo BOOLEAN": ["true", "false"],
  "ti TINYINT": ["-128", "127"],
  "sm SMALLINT": ["-32768", "32767"],
  "i INT": ["-2147483648", "2147483647"],
  "lo BIGINT": ["'-9223372036854775808'", "'9007199254740993'"],
  "fl FLOAT": ["'1.1'", "'-3.5'"],
  "db DOUBLE": ["'0.1'", "'1e300'"],
  "de DECIMAL(38,10)": ["'1234567890123456789012345678.0123456789'", "'-0.0000000001'"],
  "fr DECIMAL(2,2)": ["'0.5'", "'-0.25'"],
  "st STRING": ["'a b/c%20:é=?#+'", "'..'", "repeat('😀', 70)"],
  "da DATE": ["'1500-01-02'", "'9999-12-31'"],
  "ts TIMESTAMP": ["'1969-12-31 23:59:59.999999Z'", "'2024-02-29 01:02:03.000001Z'"],
  "nt TIMESTAMP_NTZ": ["'1969-12-31 23:59:59.999999'", "'2024-02-29 01:02:03.000001'"],
};

/** All but `id` and `n` can be partition columns. The last row is all NULL. */
export const PLAIN_ROWS = sample({ ...PLAIN, "n INT": ["1"] });
export const PLAIN_NAMES = Object.keys(PLAIN).map((column) => column.split(" ")[0]);

export const ALL_ROWS = sample({
  "ar ARRAY<STRUCT<a: INT>>": ["[{a: 1}, NULL]", "[]"],
  "ma MAP<STRING, BIGINT>": ["MAP {'k': 1, 'n': NULL}", "MAP {}"],
  "re STRUCT<a: INT, b: STRUCT<c: STRING>>": ["{a: 1, b: {c: 'x'}}", "{a: NULL, b: NULL}"],
  "bi BINARY": ["'\\x00\\xFF'", "''"],
  "odd DOUBLE": ["'1'", "'-Infinity'", "'NaN'"],
  ...PLAIN,
});

/** The plain columns of the first two rows, as a Python session gives them. */
export const SEEN_IN_PYTHON = [
  {
    bo: true,
    ti: -128,
    sm: -32768,
    i: -2147483648,
    lo: "-9223372036854775808",
    fl: Math.fround(1.1),
    db: 0.1,
    de: "1234567890123456789012345678.0123456789",
    fr: "0.50",
    st: "a b/c%20:é=?#+",
    da: "1500-01-02",
    ts: expect.stringMatching(/^1969-12-31.23:59:59.999999(\+00:00)?$/),
    nt: expect.stringMatching(/^1969-12-31.23:59:59.999999$/),
  },
  {
    bo: false,
    ti: 127,
    sm: 32767,
    i: 2147483647,
    lo: "9007199254740993",
    fl: -3.5,
    db: 1e300,
    de: expect.stringMatching(/^-1(\.00)?E-10$/),
    fr: "-0.25",
    st: "..",
    da: "9999-12-31",
    ts: expect.stringMatching(/^2024-02-29.01:02:03.000001(\+00:00)?$/),
    nt: expect.stringMatching(/^2024-02-29.01:02:03.000001$/),
  },
];
