// A table's columns, in the form that Delta stores in `schemaString`.
import type { Json } from "../base/json.ts";

export type PrimitiveType =
  | "boolean"
  | "byte"
  | "short"
  | "integer"
  | "long"
  | "float"
  | "double"
  | `decimal(${number},${number})`
  | "string"
  | "binary"
  | "date"
  | "timestamp"
  | "timestamp_ntz";

export type StructField = {
  readonly name: string;
  readonly type: DataType;
  readonly nullable: boolean;
  readonly metadata: { readonly [key: string]: Json | undefined };
};

export type StructType = { readonly type: "struct"; readonly fields: readonly StructField[] };
export type ArrayType = { readonly type: "array"; readonly elementType: DataType; readonly containsNull: boolean };
export type MapType = {
  readonly type: "map";
  readonly keyType: DataType;
  readonly valueType: DataType;
  readonly valueContainsNull: boolean;
};

export type DataType = PrimitiveType | StructType | ArrayType | MapType;

export function field(name: string, type: DataType, metadata: StructField["metadata"] = {}): StructField {
  return { name, type, nullable: true, metadata };
}

export const struct = (fields: readonly StructField[]): StructType => ({ type: "struct", fields });
export const arrayOf = (elementType: DataType): ArrayType => ({ type: "array", elementType, containsNull: true });

export function mapOf(keyType: DataType, valueType: DataType): MapType {
  return { type: "map", keyType, valueType, valueContainsNull: true };
}

export const decimal = (precision: number, scale: number): PrimitiveType => `decimal(${precision},${scale})`;

export function decimalOf(type: DataType): { precision: number; scale: number } | undefined {
  const match = typeof type === "string" ? /^decimal\((\d+), ?(\d+)\)$/.exec(type) : null;
  return match ? { precision: Number(match[1]), scale: Number(match[2]) } : undefined;
}

/** Delta's names are unique whatever their letter case. */
export function fieldNamed({ fields }: StructType, name: string): StructField | undefined {
  const wanted = name.toLowerCase();
  return fields.find((candidate) => candidate.name.toLowerCase() === wanted);
}

/** The name with `_` for each character that Delta allows only under column mapping. */
export function legalName(name: string): string {
  return name.replace(/[ ,;{}()\n\t=\0]/g, "_") || "_";
}

const SPARK_NAMES: Partial<Record<PrimitiveType, string>> = {
  byte: "TINYINT",
  short: "SMALLINT",
  integer: "INT",
  long: "BIGINT",
};

/** A name as Spark SQL reads it. */
export function sparkName(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) ? name : `\`${name.replaceAll("`", "``")}\``;
}

/** A type as Spark SQL spells it. */
export function sparkType(type: DataType): string {
  if (typeof type === "string") return SPARK_NAMES[type] ?? type.toUpperCase();
  switch (type.type) {
    case "struct":
      return `STRUCT<${type.fields.map((inner) => `${sparkName(inner.name)}: ${sparkType(inner.type)}`).join(", ")}>`;
    case "array":
      return `ARRAY<${sparkType(type.elementType)}>`;
    case "map":
      return `MAP<${sparkType(type.keyType)}, ${sparkType(type.valueType)}>`;
  }
}
