// The column on which a table is cut.
import type { CutKind } from "./column-types.ts";
import { columnNamed, type JdbcColumn } from "./columns.ts";
import type { KeyOrder } from "./dialect.ts";
import type { JdbcOptions } from "./jdbc-options.ts";
import { parseName } from "./relation.ts";
import type { JdbcTable } from "./tables.ts";

export interface CutColumn {
  readonly column: JdbcColumn;
  readonly kind: CutKind | KeyOrder["kind"];
  /** Whether it is part of the primary key, so that a row stays in its chunk from one snapshot to the next. */
  readonly isKey: boolean;
}

/** The first column of the primary key, if a table can be cut on it. */
export function keyColumn({ columns, stored }: JdbcTable): CutColumn | undefined {
  const name = stored?.primaryKey[0];
  const column = name === undefined ? undefined : columnNamed(columns, name);
  const kind = column?.type.cut ?? stored?.keyOrder?.kind;
  return column && kind && { column, kind, isKey: true };
}

/** The user's column, or else the key's. With bounds, it is a number, date or timestamp. */
export function cutColumn({ partitionColumn, bounds, source }: JdbcOptions, table: JdbcTable): CutColumn | undefined {
  const key = keyColumn(table);
  const column =
    partitionColumn === undefined
      ? key?.column
      : (columnNamed(table.columns, partitionColumn) ??
        columnNamed(table.columns, parseName(partitionColumn)?.last.text ?? partitionColumn));
  const kind = column?.type.cut;
  if (column && kind) return { column, kind, isKey: table.stored?.primaryKey.includes(column.name) ?? false };
  if (bounds === undefined && (partitionColumn === undefined || (key && key.column === column))) return key;

  const usable = table.columns.filter(({ type }) => type.cut).map((candidate) => candidate.name);
  const choice =
    usable.length > 0 ? `Choose a partitionColumn from ${usable.slice(0, 20).join(", ")}, or remove` : "Remove";
  const fix = `${choice} the partitioning options, and Korvet finds its own cuts.`;
  if (partitionColumn === undefined)
    throw source.error("lowerBound", `${table.name} has no key that the bounds can apply to.`, fix);
  const problem = column
    ? `is of type ${column.sourceType}, not a number, date or timestamp`
    : `is not a column of ${table.name}`;
  throw source.error("partitionColumn", `partitionColumn ${partitionColumn} ${problem}.`, fix);
}
