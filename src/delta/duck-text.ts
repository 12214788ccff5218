// Names, text and types as DuckDB's SQL spells them.
import { sep } from "node:path";
import { assert } from "../base/assert.ts";
import { UserError } from "../base/user-error.ts";
import { type DataType, decimalOf, type PrimitiveType } from "./schema.ts";

export const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** An expression, as a literal cannot hold NUL. */
export function quoteText(text: string): string {
  if (text.includes("\0")) return `decode(unhex('${Buffer.from(text).toString("hex")}'))`;
  return `'${text.replaceAll("'", "''")}'`;
}

/** A path for `read_parquet` and its kin, which take `*`, `?` and `[` for a pattern. */
export function quotePath(path: string): string {
  const pattern = path.replace(/[*?[]/g, "[$&]");
  // DuckDB splits a pattern at backslashes on every system, so `..\` in a file's name would lead out of its folder.
  if (pattern !== path && sep === "/" && path.includes("\\"))
    throw new UserError(`Korvet cannot read ${path}, whose name has a backslash and one of * ? [`, "Rename it.");
  return quoteText(pattern);
}

const DUCK_NAMES: Partial<Record<PrimitiveType, string>> = {
  byte: "TINYINT",
  short: "SMALLINT",
  long: "BIGINT",
  string: "VARCHAR",
  binary: "BLOB",
  timestamp: "TIMESTAMPTZ",
  timestamp_ntz: "TIMESTAMP",
};

export function duckType(type: DataType): string {
  if (typeof type === "string") {
    // Types come from tables' logs too, which users may write.
    assert(/^\w+(\(\d+, ?\d+\))?$/.test(type), "a type has been checked before it goes into SQL");
    return DUCK_NAMES[type] ?? type.toUpperCase();
  }
  switch (type.type) {
    case "struct":
      return `STRUCT(${type.fields.map((inner) => `${quoteName(inner.name)} ${duckType(inner.type)}`).join(", ")})`;
    case "array":
      return `${duckType(type.elementType)}[]`;
    case "map":
      return `MAP(${duckType(type.keyType)}, ${duckType(type.valueType)})`;
  }
}

/** DuckDB 1.5 prints 2^81 and 2^91 as twice their value, and 2^807 as no number. This finds those texts. */
export const MAYBE_MISPRINTED = /^-?(4\.835703278458517e\+24|4\.951760157141521e\+27|A\.\d+e\+242)$/;

/** SQL for the text of a FLOAT or a DOUBLE, which reads back as the same value. NaN and Infinity are spelt so. */
export function floatText(value: string): string {
  const isMisprinted = `abs(${value}) IN (pow(2, 81), pow(2, 91), pow(2, 807))`;
  return `CASE WHEN isnan(${value}) THEN 'NaN' WHEN ${isMisprinted} THEN printf('%.17g', ${value})
    ELSE replace(CAST(${value} AS VARCHAR), 'inf', 'Infinity') END`;
}

/** SQL for the text of a value. Use it in place of a cast wherever the value may be a number. */
export function valueText(value: string, type: DataType): string {
  if (type === "float" || type === "double") return floatText(value);
  const text = `CAST(${value} AS VARCHAR)`;
  const digits = decimalOf(type);
  // DuckDB leaves out the 0 before the point where the type has no room for a digit there.
  return digits && digits.precision === digits.scale ? `regexp_replace(${text}, '^(-?)\\.', '\\10.')` : text;
}
