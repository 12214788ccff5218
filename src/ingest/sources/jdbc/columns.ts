import { field, legalName, type StructField } from "../../../delta/schema.ts";
import type { TypedColumn } from "./column-types.ts";

export interface JdbcColumn extends TypedColumn {
  readonly field: StructField;
  /** As the database declares it, whatever `customSchema` says. */
  readonly declaredScale?: number;
  /** DuckDB's expression for the value, from one for the database's text of it. */
  fromText(sql: string): string;
}

/** Gives each column a Delta name that is legal and unique in any letter case. Names that are legal already go first. */
export function columnsOf(typed: readonly TypedColumn[]): JdbcColumn[] {
  const owners = new Map<string, TypedColumn>();
  for (const column of typed.toReversed()) {
    if (legalName(column.name) === column.name) owners.set(column.name.toLowerCase(), column);
  }
  return typed.map((column) => {
    const legal = legalName(column.name);
    let name = legal;
    for (let n = 2; (owners.get(name.toLowerCase()) ?? column) !== column; n++) name = `${legal}_${n}`;
    owners.set(name.toLowerCase(), column);
    return {
      ...column,
      declaredScale: column.type.declaredScale,
      field: field(name, column.type.type),
      fromText: (sql) => column.type.fromText(sql, column.name),
    };
  });
}

/** The database's expression for the text of `sql`, which has the column's type. */
export const selectSql = ({ type }: JdbcColumn, sql: string): string => type.select?.(sql) ?? sql;

/** The column of exactly this name, or else the only one that has it in another letter case or as its Delta name. */
export function columnNamed<Column extends { readonly name: string }>(
  columns: readonly Column[],
  name: string,
): Column | undefined {
  const alike = columns.filter((column) => legalName(column.name).toLowerCase() === legalName(name).toLowerCase());
  return alike.find((column) => column.name === name) ?? (alike.length === 1 ? alike[0] : undefined);
}
