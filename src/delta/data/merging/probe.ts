import { quoteText } from "../../duck-text.ts";
import { noRows } from "../../rows.ts";
import { type StructField, struct } from "../../schema.ts";
import { CACHE_BYTES, runsOf } from "../local-files.ts";
import { reading } from "../scan.ts";
import { candidateFiles } from "./candidates.ts";
import { agreeIn, type Merge } from "./job.ts";

/**
 * Finds the stored rows that have the keys in the table `wanted`, reading only the keys and `columns`. Returns a table
 * of `_korvet_file`, `_korvet_position` and `selectList`, which may refer to the rows `stored` and `wanted`.
 */
export async function probe(
  merge: Merge,
  wanted: string,
  columns: readonly StructField[],
  selectList: string,
): Promise<string> {
  const { site, keys, tables } = merge;
  const schema = struct([...new Set([...keys, ...columns])]);
  const matches = (rows: string, file: string): string => `
    SELECT ${file} AS _korvet_file, stored._korvet_position, ${selectList}
    FROM (${rows}) AS stored JOIN ${wanted} AS wanted ON ${agreeIn(keys, "stored", "wanted")}`;

  const none = `SELECT *, 0::BIGINT AS _korvet_position FROM (${noRows(schema).sql})`;
  const found = await tables.create(matches(none, "0"));
  const indexes = new Map(merge.files.map((file, index) => [file, index]));
  for (const run of runsOf(await candidateFiles(merge, wanted), CACHE_BYTES)) {
    const runIndexes = quoteText(JSON.stringify(run.map((file) => indexes.get(file))));
    const file = `(${runIndexes}::INTEGER[])[stored._korvet_file + 1]`;
    await reading(site, { ...merge.definition, schema }, run, (rows) =>
      site.duck.run(`INSERT INTO ${found} ${matches(rows, file)}`),
    );
  }
  return found;
}
