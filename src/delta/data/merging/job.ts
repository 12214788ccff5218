import { quoteName } from "../../duck-text.ts";
import type { StructField } from "../../schema.ts";
import type { AddFile, TableDefinition, TableSite } from "../../table.ts";
import type { WorkTables } from "../work-tables.ts";

/** What the steps of one merge share. */
export interface Merge {
  readonly site: TableSite;
  readonly definition: TableDefinition;
  readonly keys: readonly StructField[];
  /** The stored rows, which can be read under `definition`. A `_korvet_file` is an index into this. */
  readonly files: readonly AddFile[];
  readonly tables: WorkTables;
}

/** A condition: the rows `a` and `b` agree in these columns, where NULL equals NULL. */
export function agreeIn(columns: readonly StructField[], a: string, b: string): string {
  const conditions = columns.map(({ name }) => `${a}.${quoteName(name)} IS NOT DISTINCT FROM ${b}.${quoteName(name)}`);
  return conditions.join(" AND ") || "true";
}
