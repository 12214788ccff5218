// The Delta columns for those that the log lists.
import type { Client } from "pg";
import { UserError } from "../../../../base/user-error.ts";
import { decimalOf } from "../../../../delta/schema.ts";
import type { JdbcColumn } from "../../jdbc/columns.ts";
import { type KeyedTable, REFRESH_FIX } from "../capture.ts";
import type { Origin } from "./origin.ts";
import type { TypedColumn } from "./table-facts.ts";

export function deltaColumns(
  { database }: Origin,
  client: Client,
  table: KeyedTable,
  columns: readonly TypedColumn[],
): Promise<JdbcColumn[]> {
  const listed = columns.map(({ name, typeOid, typeModifier }) => ({ name, oid: typeOid, typmod: typeModifier }));
  return database.postgresColumns(client, table.name, listed);
}

/** An alteration that keeps every value may still not fit the Delta table. */
export function checkFields(before: readonly JdbcColumn[], after: readonly JdbcColumn[], table: string): void {
  for (const { name, field } of after) {
    const earlier = before.find(
      (one) => one.name === name || one.field.name.toLowerCase() === field.name.toLowerCase(),
    );
    if (earlier === undefined) continue;
    const outgrowsDecimal = decimalOf(earlier.field.type) !== undefined && decimalOf(field.type) === undefined;
    if (earlier.name !== name || earlier.field.name !== field.name || outgrowsDecimal) {
      throw new UserError(
        `The column ${name} of ${table} no longer fits the Delta column ${earlier.field.name}.`,
        REFRESH_FIX,
      );
    }
  }
}
