// SQL that brings rows of one schema into another, by name.

import { refusalSql } from "../duck-refusal.ts";
import { duckType, quoteName, quoteText, valueText } from "../duck-text.ts";
import { type DataType, decimalOf, fieldNamed, type StructField, type StructType, sparkType } from "../schema.ts";

export const refusal = (problem: string, fix: string): string => refusalSql(quoteText(problem), fix);

export const columnList = ({ fields }: StructType): string => fields.map(({ name }) => quoteName(name)).join(", ");

/** A select list in the schema `to`. A column that `from` lacks has its SQL in `values`, or is NULL. */
export function conformed(from: StructType, to: StructType, values: ReadonlyMap<string, string> = new Map()): string {
  const columns = to.fields.map(({ name, type }) => {
    const source = fieldNamed(from, name);
    const sql = source
      ? converted(quoteName(source.name), source.type, type, name)
      : `CAST((${values.get(name) ?? "NULL"}) AS ${duckType(type)})`;
    return `${sql} AS ${quoteName(name)}`;
  });
  return columns.join(", ");
}

/** Refuses a value that the new type would change. `path` names it in that refusal. */
export function converted(sql: string, from: DataType, to: DataType, path: string): string {
  if (duckType(from) === duckType(to)) return sql;
  if (typeof from === "string" || typeof to === "string") return convertedPrimitive(sql, from, to, path);

  const item = lambdaName(path);
  if (from.type === "array" && to.type === "array") {
    const element = converted(item, from.elementType, to.elementType, `${path}.element`);
    return `list_transform(${sql}, lambda ${item}: ${element})`;
  }
  if (from.type === "map" && to.type === "map") {
    const key = converted(member(item, "key"), from.keyType, to.keyType, `${path}.key`);
    const value = converted(member(item, "value"), from.valueType, to.valueType, `${path}.value`);
    return `map_from_entries(list_transform(map_entries(${sql}), lambda ${item}: {'key': ${key}, 'value': ${value}}))`;
  }
  if (from.type !== "struct" || to.type !== "struct") return convertedPrimitive(sql, from, to, path);
  const members = to.fields.map(({ name, type }) => {
    const source = fieldNamed(from, name);
    const value = source && converted(member(sql, source.name), source.type, type, `${path}.${name}`);
    return `${quoteName(name)} := ${value ?? `NULL::${duckType(type)}`}`;
  });
  return `CASE WHEN ${sql} IS NOT NULL THEN struct_pack(${members.join(", ")}) END`;
}

function convertedPrimitive(sql: string, from: DataType, to: DataType, path: string): string {
  // The shortest text of a binary fraction is the number that was meant: 9.99, and not 9.99000000000000021.
  const isByText = (from === "double" || from === "float") && (to === "string" || decimalOf(to) !== undefined);
  const cast = (value: string, source: DataType, target: DataType): string =>
    `TRY_CAST(${isByText ? valueText(value, source) : value} AS ${duckType(target)})`;
  const result = cast(sql, from, to);
  const misfit = refusal(
    `The column ${path} has a ${sparkType(from)} value that ${sparkType(to)} cannot hold exactly.`,
    "Cast it to a wider type in the source, or replace the table with --full-refresh.",
  );
  return `CASE WHEN ${cast(result, to, from)} IS DISTINCT FROM ${sql} THEN ${misfit} ELSE ${result} END`;
}

/** A select list of the fields, which refuses a NULL wherever they allow none. */
export function withNullsChecked(fields: readonly StructField[]): string {
  const columns = fields.map(({ name, type, nullable }) => {
    const column = quoteName(name);
    const cases = forbiddenNulls(column, type, nullable, name).map(({ path, condition }) => {
      const problem = `The column ${path} is NOT NULL in the table, but a new row has no value for it.`;
      return `WHEN ${condition} THEN ${refusal(problem, "Give it a value in the source, or drop the constraint.")}`;
    });
    return cases.length === 0 ? column : `CASE ${cases.join(" ")} ELSE ${column} END AS ${column}`;
  });
  return columns.join(", ");
}

interface NullCheck {
  readonly path: string;
  readonly condition: string;
}

function forbiddenNulls(sql: string, type: DataType, nullable: boolean, path: string): NullCheck[] {
  const own = nullable ? [] : [{ path, condition: `${sql} IS NULL` }];
  if (typeof type === "string") return own;
  const item = lambdaName(path);
  const inList = (list: string, inner: DataType, allowsNull: boolean, name: string): NullCheck[] =>
    forbiddenNulls(item, inner, allowsNull, `${path}.${name}`).map((check) => ({
      ...check,
      condition: `len(list_filter(${list}, lambda ${item}: ${check.condition})) > 0`,
    }));
  switch (type.type) {
    case "array":
      return [...own, ...inList(sql, type.elementType, type.containsNull, "element")];
    case "map":
      return [...own, ...inList(`map_values(${sql})`, type.valueType, type.valueContainsNull, "value")];
    case "struct": {
      const inner = type.fields.flatMap((field) =>
        forbiddenNulls(member(sql, field.name), field.type, field.nullable, `${path}.${field.name}`),
      );
      return [...own, ...inner.map((check) => ({ ...check, condition: `${sql} IS NOT NULL AND ${check.condition}` }))];
    }
  }
}

export const member = (sql: string, name: string): string => `struct_extract(${sql}, ${quoteText(name)})`;

/** Paths grow with depth, so no lambda hides the variable of one around it. */
const lambdaName = (path: string): string => `_korvet_item_${path.length}`;
