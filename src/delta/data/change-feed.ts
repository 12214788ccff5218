// The change data feed. A commit with change files is read from those alone; one without, as deleting the rows of the
// files that it removes and inserting those of the files that it adds.
import { isOn } from "../commits/properties.ts";
import { field, struct } from "../schema.ts";
import type { AddFile, DataFile, TableDefinition, TableSite } from "../table.ts";
import { columnList } from "./conform.ts";
import { CACHE_BYTES, runsOf } from "./local-files.ts";
import { reading } from "./scan.ts";
import { writeSelect } from "./write-files.ts";

export const hasFeed = (table: TableDefinition): boolean => isOn(table, "delta.enableChangeDataFeed");

/** `changeType` is SQL over the columns of `select`, which include the table's. */
export async function writeChanges(
  site: TableSite,
  table: TableDefinition,
  select: string,
  changeType: string,
): Promise<DataFile[]> {
  const definition = { ...table, schema: struct([...table.schema.fields, field("_change_type", "string")]) };
  const files = await writeSelect(
    { site, definition, holdsChanges: true },
    `SELECT ${columnList(table.schema)}, ${changeType} AS _change_type FROM (${select})`,
  );
  return files.map(({ path, partitionValues, size }) => ({ path, partitionValues, size }));
}

/** Records every row of the files as inserted. */
export async function writeInserts(
  site: TableSite,
  definition: TableDefinition,
  files: readonly AddFile[],
): Promise<DataFile[]> {
  const written: DataFile[][] = [];
  for (const run of runsOf(files, CACHE_BYTES)) {
    written.push(await reading(site, definition, run, (rows) => writeChanges(site, definition, rows, "'insert'")));
  }
  return written.flat();
}
