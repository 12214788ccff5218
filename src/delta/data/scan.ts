import { duckType, quoteName, quotePath, quoteText } from "../duck-text.ts";
import { noRows, type Rows } from "../rows.ts";
import { field, type StructField } from "../schema.ts";
import type { AddFile, TableDefinition, TableSite } from "../table.ts";
import { columnList } from "./conform.ts";
import { statsOf } from "./file-stats.ts";
import { localFiles } from "./local-files.ts";
import { fileSchema, fromPartitionText, isPartitionColumn, partitionValue } from "./partitions.ts";
import { rowMasks } from "./row-masks.ts";

const MIN_PLANNED_ROWS = 1_000_000;

/** The live rows of the files, in the files' order. `definition` may have only some of the table's columns. */
export async function scan(site: TableSite, definition: TableDefinition, files: readonly AddFile[]): Promise<Rows> {
  const { schema } = definition;
  if (files.length === 0) return noRows(schema);
  const { sql, release } = await openFiles(site, definition, files);
  try {
    const count = countInLog(files) ?? (await site.duck.all<{ n: bigint }>(`SELECT count(*) AS n FROM (${sql})`))[0]?.n;
    return { schema, sql: `SELECT ${columnList(schema) || "NULL"} FROM (${sql})`, count: Number(count), release };
  } catch (error) {
    await release();
    throw error;
  }
}

function countInLog(files: readonly AddFile[]): number | undefined {
  const live = (file: AddFile): number => (statsOf(file).numRecords ?? NaN) - (file.deletionVector?.cardinality ?? 0);
  const count = files.reduce((sum, file) => sum + live(file), 0);
  return Number.isNaN(count) ? undefined : count;
}

/**
 * Lends a SELECT of the live rows of one file or more. After the table's columns it has `_korvet_file`, an index into
 * `files`, and `_korvet_position`, the row's position in that file.
 */
export async function reading<T>(
  site: TableSite,
  definition: TableDefinition,
  files: readonly AddFile[],
  use: (select: string) => Promise<T>,
): Promise<T> {
  const { sql, release } = await openFiles(site, definition, files);
  try {
    return await use(sql);
  } finally {
    await release();
  }
}

async function openFiles(
  site: TableSite,
  definition: TableDefinition,
  files: readonly AddFile[],
): Promise<Pick<Rows, "sql" | "release">> {
  const local = await localFiles(site, files);
  const masks = await rowMasks(site, files).catch(async (error: unknown) => {
    await local.release();
    throw error;
  });

  // Columns are read under other names, since one named `file_row_number` would hide DuckDB's own.
  const stored = fileSchema(definition).fields;
  const aliases = new Map(stored.map((column, index) => [column, `c${index}`]));
  const wanted = (stored.length > 0 ? stored : [field("_korvet_none", "boolean")]).map(
    ({ name, type }, index) =>
      `${quoteText(name)}: {name: 'c${index}', type: ${quoteText(duckType(type))}, default_value: NULL}`,
  );
  const columns = definition.schema.fields.map((column) => {
    const value = isPartitionColumn(definition, column.name) ? partitionColumn(column, files) : aliases.get(column);
    return `${value} AS ${quoteName(column.name)}, `;
  });
  const sql = `
    SELECT ${columns.join("")} file_index::INTEGER AS _korvet_file, file_row_number AS _korvet_position
    FROM (
      SELECT *, file_index, file_row_number
      FROM read_parquet([${local.paths.map(quotePath).join(", ")}], hive_partitioning = false,
        explicit_cardinality = ${plannedRows(files)},
        schema = MAP {${wanted.join(", ")}}))
    ${masks.clause}`;
  const release = async (): Promise<void> => {
    await local.release();
    await masks.release();
  };
  return { sql, release };
}

/** Given a schema, DuckDB expects no rows, and would hold all of them in memory as the small side of a join. */
function plannedRows(files: readonly AddFile[]): number {
  return Math.max(
    MIN_PLANNED_ROWS,
    files.reduce((bytes, { size }) => bytes + size, 0),
  );
}

function partitionColumn(column: StructField, files: readonly AddFile[]): string {
  const texts = quoteText(JSON.stringify(files.map((file) => partitionValue(file, column.name))));
  const values = `list_transform(from_json(${texts}, '["VARCHAR"]'), lambda text: ${fromPartitionText("text", column)})`;
  return `${values}[file_index::BIGINT + 1]`;
}
