import { UserError } from "../../base/user-error.ts";
import { quoteText } from "../duck-text.ts";
import type { Rows } from "../rows.ts";
import { sparkType } from "../schema.ts";
import type { AddFile, TableDefinition, TableSite } from "../table.ts";
import { columnList, conformed, withNullsChecked } from "./conform.ts";
import { fewAtATime } from "./few-at-a-time.ts";
import { type Destination, writePartition } from "./parquet-files.ts";
import { fileSchema, partitionFields, partitionText } from "./partitions.ts";
import { WorkTables } from "./work-tables.ts";

const MAX_PARTITIONS_PER_WRITE = 10_000;

/** Stores the rows as data files of the table, for a commit to add. Each partition's rows keep their order. */
export async function writeFiles(site: TableSite, definition: TableDefinition, rows: Rows): Promise<AddFile[]> {
  if (rows.count === 0) return [];
  return writeSelect({ site, definition }, `SELECT ${conformed(rows.schema, definition.schema)} FROM (${rows.sql})`);
}

/** `select` has the table's columns. */
export async function writeSelect(to: Destination, select: string): Promise<AddFile[]> {
  checkLayout(to.definition);
  const fields = partitionFields(to.definition);
  if (fields.length === 0) return writePartition(to, {}, select);

  // Sorted by partition, the rows can be written with few files open, however many partitions there are.
  return WorkTables.during(to.site.duck, async (tables) => {
    const texts = `[${fields.map(partitionText).join(", ")}]`;
    const checked = `SELECT ${columnList(fileSchema(to.definition))}, ${withNullsChecked(fields)} FROM (${select})`;
    const sorted = await tables.create(`
      SELECT *, row_number() OVER () AS _korvet_row FROM (
        SELECT *, ${texts} AS _korvet_partition, row_number() OVER () AS _korvet_arrival FROM (${checked})
        ORDER BY _korvet_partition, _korvet_arrival)`);
    const partitions = await to.site.duck.all<{ texts: (string | null)[]; first: bigint; last: bigint }>(`
      SELECT _korvet_partition AS texts, min(_korvet_row) AS first, max(_korvet_row) AS last
      FROM ${sorted} GROUP BY 1 ORDER BY 2 LIMIT ${MAX_PARTITIONS_PER_WRITE + 1}`);
    if (partitions.length > MAX_PARTITIONS_PER_WRITE) {
      throw new UserError(
        `One write would fill more than ${MAX_PARTITIONS_PER_WRITE} partitions by ${to.definition.partitionColumns.join(", ")}.`,
        "Partition by a column with fewer values, such as a date, or by none.",
      );
    }
    const written = await fewAtATime(partitions, ({ texts, first, last }) => {
      const values = Object.fromEntries(fields.map(({ name }, index) => [name, texts[index] ?? null]));
      const list = texts.map((text) => (text === null ? "NULL" : quoteText(text))).join(", ");
      // The range lets DuckDB pass over the rest of the table.
      const isOwn = `_korvet_row BETWEEN ${first} AND ${last} AND _korvet_partition IS NOT DISTINCT FROM [${list}]`;
      return writePartition(to, values, `FROM ${sorted} WHERE ${isOwn}`);
    });
    return written.flat();
  });
}

function checkLayout(definition: TableDefinition): void {
  const nested = partitionFields(definition).find(({ type }) => typeof type !== "string");
  if (nested) {
    const problem = `The table cannot be partitioned by ${nested.name}, which is ${sparkType(nested.type)}.`;
    throw new UserError(problem, "Partition by a column of a plain type, such as a date.");
  }
  if (fileSchema(definition).fields.length === 0) {
    throw new UserError("The table has no column besides its partition columns.", "Partition by fewer columns.");
  }
}
