// A Parquet file's columns in Delta's names and types.
import type { DuckDBType } from "@duckdb/node-api";
import { MAX_DECIMAL_DIGITS } from "../../../base/decimals.ts";
import { UserError } from "../../../base/user-error.ts";
import { member, refusal } from "../../../delta/data/conform.ts";
import type { Duck } from "../../../delta/duck.ts";
import { duckType, quoteName, quotePath } from "../../../delta/duck-text.ts";
import { arrayOf, type DataType, decimal, field, mapOf, type PrimitiveType, struct } from "../../../delta/schema.ts";
import { columnName, folded, freeName } from "../../columns/names.ts";

interface Typed {
  readonly type: DataType;
  readonly sql: string;
}

export type ParquetColumn = Typed & { readonly name: string };

/** What DuckDB's types do not tell of a column of plain values. */
interface Leaf {
  readonly type: string;
  readonly precision: bigint | null;
  readonly logicalType: string | null;
}

interface Reading {
  readonly key: string;
  /** In the order in which a walk through the types meets them. */
  readonly leaves: Leaf[];
  /** Spark's INT96 holds whole microseconds. Another writer's may have nanoseconds. */
  readonly isBySpark: boolean;
  /** Whether a top-level column's times may be cut to microseconds. */
  readonly mayCutNanos: (column: string) => boolean;
}

const PLAIN: Readonly<Record<string, PrimitiveType>> = {
  BOOLEAN: "boolean",
  TINYINT: "byte",
  SMALLINT: "short",
  INTEGER: "integer",
  BIGINT: "long",
  UTINYINT: "short",
  USMALLINT: "integer",
  UINTEGER: "long",
  UBIGINT: decimal(20, 0),
  FLOAT: "float",
  DOUBLE: "double",
  VARCHAR: "string",
  BLOB: "binary",
  DATE: "date",
  TIMESTAMP: "timestamp_ntz",
  TIMESTAMP_NS: "timestamp_ntz",
  "TIMESTAMP WITH TIME ZONE": "timestamp",
  UUID: "string",
  TIME: "string",
  TIME_NS: "string",
  "TIME WITH TIME ZONE": "string",
  INTERVAL: "string",
};

export const parquetAt = (path: string): string => `read_parquet(${quotePath(path)}, hive_partitioning = false)`;

/** A column of Parquet's null type has no values and shows no type, so it is left out. */
export async function parquetColumns(
  duck: Duck,
  path: string,
  reservedNames: readonly string[],
  about: Pick<Reading, "key" | "mayCutNanos">,
): Promise<ParquetColumn[]> {
  const leaves = await duck.all<Leaf>(`
    SELECT type, precision, logical_type AS logicalType FROM parquet_schema(${quotePath(path)}) WHERE type IS NOT NULL`);
  const sparkKeys = await duck.all(`
    SELECT 1 FROM parquet_kv_metadata(${quotePath(path)}) WHERE prefix(key::VARCHAR, 'org.apache.spark.')`);
  const reading = { ...about, leaves, isBySpark: sparkKeys.length > 0 };
  const result = await duck.connected((connection) => connection.run(`FROM ${parquetAt(path)} LIMIT 0`));
  return fieldsOf(result.columnNames(), result.columnTypes(), quoteName, [], reservedNames, reading);
}

function fieldsOf(
  names: readonly string[],
  types: readonly DuckDBType[],
  sqlOf: (name: string) => string,
  path: readonly string[],
  reservedNames: readonly string[],
  reading: Reading,
): ParquetColumn[] {
  const taken = new Set(reservedNames.map(folded));
  return types.flatMap((type, index) => {
    const given = names[index] ?? "";
    const name = freeName(columnName(given), taken);
    taken.add(folded(name));
    const typed = typedOf(type, sqlOf(given), [...path, name], reading);
    return typed ? { ...typed, name } : [];
  });
}

function typedOf(type: DuckDBType, sql: string, path: readonly string[], reading: Reading): Typed | undefined {
  const item = `_korvet_each_${path.length}`;
  if ("entryNames" in type) {
    const fields = fieldsOf(type.entryNames, type.entryTypes, (name) => member(sql, name), path, [], reading);
    if (fields.length === 0) return undefined;
    const packed = fields.map((inner) => `${quoteName(inner.name)} := ${inner.sql}`).join(", ");
    const fieldTypes = fields.map((inner) => field(inner.name, inner.type));
    return { type: struct(fieldTypes), sql: `CASE WHEN ${sql} IS NOT NULL THEN struct_pack(${packed}) END` };
  }
  if ("keyType" in type) {
    const key = typedOf(type.keyType, member(item, "key"), [...path, "key"], reading);
    const value = typedOf(type.valueType, member(item, "value"), [...path, "value"], reading);
    if (!key) return undefined;
    const entry = `{'key': ${key.sql}, 'value': ${value?.sql ?? "NULL::VARCHAR"}}`;
    const entries = `list_transform(map_entries(${sql}), lambda ${item}: ${entry})`;
    return { type: mapOf(key.type, value?.type ?? "string"), sql: `map_from_entries(${entries})` };
  }
  if (!("valueType" in type)) return leafOf(type, sql, path, reading);
  const element = typedOf(type.valueType, item, [...path, "element"], reading);
  return element && { type: arrayOf(element.type), sql: `list_transform(${sql}, lambda ${item}: ${element.sql})` };
}

function leafOf(type: DuckDBType, sql: string, path: readonly string[], reading: Reading): Typed | undefined {
  const leaf = reading.leaves.shift();
  const duckName = type.toString();
  const column = `The column ${path.join(".")} of ${reading.key}`;
  if (leaf?.logicalType?.startsWith("NullType")) return undefined;
  const plain = "scale" in type ? decimal(type.width, type.scale) : PLAIN[duckName];
  const digits = Number(leaf?.precision ?? 0);
  if (plain === undefined || digits > MAX_DECIMAL_DIGITS) {
    const what = plain === undefined ? duckName : `a decimal of ${digits} digits`;
    throw new UserError(`${column} is ${what}, which Delta has no type for.`, "Write it as a string.");
  }
  const isInt96 = leaf?.type === "INT96";
  const own = isInt96 ? "timestamp" : plain;
  const cast = `CAST(${sql} AS ${duckType(own)})`;
  const hasNanos = isInt96 ? !reading.isBySpark : /^TimestampType.*NanoSeconds/.test(leaf?.logicalType ?? "");
  if (!hasNanos || reading.mayCutNanos(path[0] ?? "")) return { type: own, sql: cast };

  const how =
    path.length > 1 ? `${path[0]} and its type in the schema` : `it, as in "schema: ${path[0]} ${own.toUpperCase()}"`;
  const fix = `Write it in microseconds, or allow the cut by declaring ${how}.`;
  // DuckDB drops the nanoseconds of an instant before they can be looked at.
  if (own === "timestamp") throw new UserError(`${column} is in nanoseconds, and Delta keeps microseconds.`, fix);
  const refused = refusal(`${column} has a time with nanoseconds, and Delta keeps microseconds.`, fix);
  return { type: own, sql: `CASE WHEN epoch_ns(${sql}) % 1000 <> 0 THEN ${refused} ELSE ${cast} END` };
}
