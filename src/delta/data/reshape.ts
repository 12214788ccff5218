// Rewrites a table's files for a new definition, which spares its readers type widening and column mapping.
import { duckType } from "../duck-text.ts";
import { type DataType, fieldNamed } from "../schema.ts";
import type { AddFile, Snapshot, TableDefinition, TableSite } from "../table.ts";
import { conformed } from "./conform.ts";
import { fewAtATime } from "./few-at-a-time.ts";
import { runsOf } from "./local-files.ts";
import { FILE_BYTES } from "./parquet-files.ts";
import { reading } from "./scan.ts";
import { writeSelect } from "./write-files.ts";

export interface ReshapeOptions {
  /** For a column that the table gains: SQL for its value in the stored rows. */
  readonly addedColumnValues?: Readonly<Record<string, string>> | undefined;
}

export interface Reshaped {
  /** They take the place of all the table's files. */
  readonly files: readonly AddFile[];
  /** Whether stored rows gained values, and so count as changed. */
  readonly changesRows: boolean;
}

/** `undefined` if the files can be read under the new definition as they are. */
export async function reshape(
  site: TableSite,
  base: Snapshot,
  definition: TableDefinition,
  { addedColumnValues = {} }: ReshapeOptions,
): Promise<Reshaped | undefined> {
  const stored = base.definition;
  const values = new Map<string, string>();
  for (const [name, sql] of Object.entries(addedColumnValues)) {
    const column = fieldNamed(definition.schema, name);
    if (column && !fieldNamed(stored.schema, name) && !/^null$/i.test(sql)) values.set(column.name, sql);
  }
  const layoutOf = ({ partitionColumns }: TableDefinition): string => partitionColumns.join("\0").toLowerCase();
  const isSameLayout = layoutOf(stored) === layoutOf(definition);
  if (values.size === 0 && isSameLayout && onlyGainsFields(stored.schema, definition.schema)) return undefined;

  const columns = conformed(stored.schema, definition.schema, values);
  const to = { site, definition, fileBytes: 2 * FILE_BYTES };
  const written = await fewAtATime(runsOf(base.files, FILE_BYTES), (run) =>
    reading(site, stored, run, (rows) => writeSelect(to, `SELECT ${columns} FROM (${rows})`)),
  );
  return { files: written.flat(), changesRows: values.size > 0 };
}

function onlyGainsFields(from: DataType, to: DataType): boolean {
  if (typeof from === "string" || typeof to === "string") return duckType(from) === duckType(to);
  if (from.type === "array" && to.type === "array") return onlyGainsFields(from.elementType, to.elementType);
  if (from.type === "map" && to.type === "map") {
    return onlyGainsFields(from.keyType, to.keyType) && onlyGainsFields(from.valueType, to.valueType);
  }
  if (from.type !== "struct" || to.type !== "struct") return false;
  const types = new Map(to.fields.map(({ name, type }) => [name.toLowerCase(), type]));
  return from.fields.every(({ name, type }) => {
    const next = types.get(name.toLowerCase());
    return next !== undefined && onlyGainsFields(type, next);
  });
}
