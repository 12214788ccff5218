// How DuckDB types the spool's cells. A value from JSON is text, as its column may widen until the batch ends: a
// timestamp is microseconds, and binary is base64. A nested value is JSON, in which a struct's fields go by position, a
// map is a list of {0: key, 1: value}, and fractions are quoted, as DuckDB reads a bare one through a double.
import type { Json } from "../../base/json.ts";
import { duckType, quoteName } from "../../delta/duck-text.ts";
import type { DataType, PrimitiveType } from "../../delta/schema.ts";
import type { ColumnPage } from "./row-group.ts";

/** The first step, from the page's column. */
export function parsed(type: DataType, { name, type: pageType }: ColumnPage): string {
  if (typeof type !== "string") return `from_json(${name}, '${JSON.stringify(shapeOf(type))}')`;
  if (pageType === "TEXT") return `${name}::${spooledType(type)}`;
  // The envelope's times are milliseconds.
  return type === "timestamp" ? `${name} * 1000` : name;
}

/** The second step, from what `parsed` gives under the page's name. */
export function restored(type: DataType, page: ColumnPage): string {
  return page.type === "BYTES" ? page.name : restoredValue(type, page.name, 0);
}

function spooledType(type: PrimitiveType): string {
  if (type === "timestamp" || type === "timestamp_ntz") return "BIGINT";
  return type === "binary" ? "VARCHAR" : duckType(type);
}

/** As `from_json` is told it. */
function shapeOf(type: DataType): Json {
  if (typeof type === "string") return spooledType(type);
  switch (type.type) {
    case "struct":
      return Object.fromEntries(type.fields.map((inner, position) => [position, shapeOf(inner.type)]));
    case "array":
      return [shapeOf(type.elementType)];
    case "map":
      return [{ 0: shapeOf(type.keyType), 1: shapeOf(type.valueType) }];
  }
}

function restoredValue(type: DataType, sql: string, depth: number): string {
  if (type === "timestamp") return `make_timestamptz(${sql})`;
  if (type === "timestamp_ntz") return `make_timestamp(${sql})`;
  if (typeof type === "string") return type === "binary" ? `from_base64(${sql})` : sql;
  const each = `x${depth}`;
  const part = (inner: DataType, of: string, index: number): string =>
    restoredValue(inner, `${of}['${index}']`, depth + 1);
  switch (type.type) {
    case "struct": {
      const fields = type.fields.map((inner, index) => `${quoteName(inner.name)} := ${part(inner.type, sql, index)}`);
      return `CASE WHEN ${sql} IS NOT NULL THEN struct_pack(${fields.join(", ")}) END`;
    }
    case "array": {
      const element = restoredValue(type.elementType, each, depth + 1);
      return element === each ? sql : `list_transform(${sql}, lambda ${each}: ${element})`;
    }
    case "map": {
      const entry = `{'key': ${part(type.keyType, each, 0)}, 'value': ${part(type.valueType, each, 1)}}`;
      return `map_from_entries(list_transform(${sql}, lambda ${each}: ${entry}))`;
    }
  }
}
