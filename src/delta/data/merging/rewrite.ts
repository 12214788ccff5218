import { quoteName } from "../../duck-text.ts";
import type { AddFile } from "../../table.ts";
import { FILE_BYTES, writePartition } from "../parquet-files.ts";
import { fileSchema } from "../partitions.ts";
import { reading } from "../scan.ts";
import type { Merge } from "./job.ts";
import type { TouchedFile } from "./plan.ts";

/** A file of narrow rows can have tens of millions, which is more than a join can hold. */
const MAX_HITS_AT_ONCE = 1_000_000;

/** Copies a file without its `hits`, but for those that have a row at their position in `replacements`. */
export function rewrite(
  { site, definition }: Merge,
  touched: TouchedFile,
  hits: string,
  replacements: string,
): Promise<AddFile[]> {
  const { file, index } = touched;
  const columns = fileSchema(definition).fields.map(({ name }) => {
    const column = quoteName(name);
    return `CASE WHEN _korvet_match < 0 THEN old.${column} ELSE new.${column} END AS ${column}`;
  });
  const select = (rows: string, inSlice: string): string => {
    const own = `WHERE _korvet_file = ${index} AND ${inSlice}`;
    // An outer join would put the rows that match apart from the rest, so the rest match a blank row instead.
    return `
      SELECT ${columns.join(", ")} FROM (
        SELECT *,
          if(_korvet_position IN (SELECT _korvet_position FROM ${replacements} ${own}), _korvet_position, -1)
            AS _korvet_match
        FROM (FROM (${rows}) WHERE ${inSlice})
        ANTI JOIN (FROM ${hits} ${own} AND NOT _korvet_stays) USING (_korvet_position)
      ) AS old
      JOIN (FROM ${replacements} ${own} UNION ALL BY NAME SELECT -1 AS _korvet_position) AS new
        ON new._korvet_position = _korvet_match`;
  };

  // Room to grow, or a full file would shed a tiny one at every merge.
  const to = { site, definition, fileBytes: 2 * FILE_BYTES, keepsCopies: true };
  return reading(site, definition, [file], async (rows) => {
    const written: AddFile[] = [];
    for (const slice of slicesOf(touched)) {
      written.push(...(await writePartition(to, file.partitionValues, select(rows, slice))));
    }
    return written;
  });
}

/** Conditions on the position, of which each row meets one. */
function slicesOf({ hitCount, lastHitPosition }: TouchedFile): string[] {
  const last = hitCount > MAX_HITS_AT_ONCE ? Math.floor(lastHitPosition / MAX_HITS_AT_ONCE) : 0;
  return Array.from({ length: last + 1 }, (_, slice) => {
    const from = `_korvet_position >= ${slice * MAX_HITS_AT_ONCE}`;
    return slice === last ? from : `${from} AND _korvet_position < ${(slice + 1) * MAX_HITS_AT_ONCE}`;
  });
}
