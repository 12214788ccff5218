// Turns rows into the commit that a sink's settings ask for.
import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../base/user-error.ts";
import { draftAppend } from "../../delta/data/drafts.ts";
import { evolve } from "../../delta/data/evolve.ts";
import { draftMerge } from "../../delta/data/merge.ts";
import { scan } from "../../delta/data/scan.ts";
import { writeFiles } from "../../delta/data/write-files.ts";
import { quoteName } from "../../delta/duck-text.ts";
import { areChanges, ChangeColumn, type Changes, type Rows } from "../../delta/rows.ts";
import { fieldNamed, type StructType, struct } from "../../delta/schema.ts";
import type { AddFile, Draft, Snapshot, TableDefinition, TableSite } from "../../delta/table.ts";
import type { Batch } from "../source.ts";
import type { DeltaSettings } from "./delta-sink-options.ts";

type Layout = Pick<DeltaSettings, "partitionBy" | "properties">;

/** The columns as the schema spells them. */
export function columnsIn(schema: StructType, names: readonly string[], option: string): string[] {
  return names.map((name) => {
    const found = fieldNamed(schema, name);
    if (found) return found.name;
    const known = schema.fields.map((field) => field.name).join(", ");
    throw new UserError(
      `${option} names the column ${name}, which the rows do not have.`,
      `Choose from: ${known}. If later records will bring it, declare it in the schema.`,
    );
  });
}

/** What the table becomes when rows of this schema join it, or with `replaces` take the place of its own. */
export function definitionFor(
  base: Snapshot | undefined,
  incoming: StructType,
  { partitionBy, properties }: Layout,
  replaces = false,
): TableDefinition {
  // A table that was made before the first record has only Korvet's columns, and the record's belong before those.
  const isBlank =
    !base?.files.length &&
    base?.definition.schema.fields.every(({ name }) => name.startsWith("_") && fieldNamed(incoming, name));
  const schema = evolve(replaces || isBlank ? undefined : base?.definition.schema, incoming);
  const stored = base?.definition.partitionColumns ?? [];
  const partitionColumns = columnsIn(
    schema,
    partitionBy ?? stored.filter((name) => fieldNamed(schema, name)),
    "partitionBy",
  );
  if (base?.files.length && !replaces && !isDeepStrictEqual(partitionColumns, stored)) {
    throw new UserError(
      `The table is partitioned by ${stored.join(", ") || "nothing"}, and cannot change to ${partitionColumns.join(", ") || "nothing"}.`,
      "Take out the partitioning, write to a new table, or run the pipeline with --full-refresh.",
    );
  }
  return { schema, partitionColumns, configuration: { ...base?.definition.configuration, ...properties } };
}

/** Writes a batch's files. */
export async function draftBatch(
  site: TableSite,
  base: Snapshot | undefined,
  batch: Batch,
  layout: Layout,
  keys: readonly string[] | undefined,
): Promise<Draft> {
  const { rows, truncates, addedColumnValues } = batch;
  // A position may have to be stored before any record has brought the columns to partition by.
  const partitionBy = rows.count === 0 && !base?.files.length ? undefined : layout.partitionBy;
  const definition = without(definitionFor(base, rows.schema, { ...layout, partitionBy }), batch.droppedColumns ?? []);

  // Changes lack a key column only until a record brings it, and until then they are all inserts.
  const lacksKey = areChanges(rows) && keys?.some((key) => !fieldNamed(rows.schema, key));
  if (keys && !lacksKey && (rows.count > 0 || truncates)) {
    const changes = areChanges(rows) ? rows : asUpserts(rows, "row_number() OVER ()");
    const columns = columnsIn(rows.schema, keys, "mergeKeys");
    return site.duck.heavyWork.run(() =>
      draftMerge(site, base, definition, changes, columns, { truncates, addedColumnValues }),
    );
  }
  return site.duck.heavyWork.run(async () => {
    const added = rows.count === 0 ? [] : await writeFiles(site, definition, rows);
    return draftAppend(site, base, definition, added, { addedColumnValues });
  });
}

function without(definition: TableDefinition, dropped: readonly string[]): TableDefinition {
  if (dropped.length === 0) return definition;
  const gone = new Set(dropped.map((name) => name.toLowerCase()));
  const schema = struct(definition.schema.fields.filter(({ name }) => !gone.has(name.toLowerCase())));
  return { ...definition, schema, partitionColumns: columnsIn(schema, definition.partitionColumns, "partitionBy") };
}

export function asUpserts(rows: Rows, orderSql: string): Changes {
  const sql = `SELECT *, 'upsert' AS ${ChangeColumn.action}, (${orderSql})::BIGINT AS ${ChangeColumn.order} FROM (${rows.sql})`;
  return { schema: rows.schema, sql, count: rows.count, release: () => rows.release(), keepsValues: false };
}

/** Only these columns of the files' rows. */
export function scanColumns(
  site: TableSite,
  definition: TableDefinition,
  files: readonly AddFile[],
  names: readonly string[],
): Promise<Rows> {
  const schema = struct(names.flatMap((name) => fieldNamed(definition.schema, name) ?? []));
  return scan(site, { ...definition, schema }, files);
}

/** A key that more than one of the files' rows has, as text, if there is one. */
export async function repeatedKey(
  site: TableSite,
  definition: TableDefinition,
  files: readonly AddFile[],
  keys: readonly string[],
  { countsNulls = true } = {},
): Promise<string | undefined> {
  const rows = await scanColumns(site, definition, files, keys);
  try {
    const list = keys.map(quoteName).join(", ");
    const [twice] = await site.duck.all<{ key: string }>(`
      SELECT row(${list})::VARCHAR AS key FROM (${rows.sql}) WHERE ${countsNulls ? "true" : "COLUMNS(*) IS NOT NULL"}
      GROUP BY ${list} HAVING count(*) > 1 LIMIT 1`);
    return twice?.key.slice(0, 200);
  } finally {
    await rows.release();
  }
}
