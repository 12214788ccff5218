import { ChangeColumn } from "../../rows.ts";
import type { DataFile } from "../../table.ts";
import { writeChanges } from "../change-feed.ts";
import { fewAtATime } from "../few-at-a-time.ts";
import { runsOf } from "../local-files.ts";
import { FILE_BYTES } from "../parquet-files.ts";
import { reading } from "../scan.ts";
import type { Merge } from "./job.ts";
import type { Plan } from "./plan.ts";

const RUN_BYTES = 8 * FILE_BYTES;

/** Writes the change data feed of a merge: the stored rows as they were, and the new rows. */
export async function feedOfPlan({ site, definition }: Merge, { changes, hits, touched }: Plan): Promise<DataFile[]> {
  const files = touched.map(({ file, index }) => ({ ...file, index }));
  const before = await fewAtATime(runsOf(files, RUN_BYTES), (run) =>
    reading(site, definition, run, (rows) => {
      const indexes = run.map(({ index }) => index);
      const select = `
        SELECT old.*, hit._korvet_is_updated FROM (${rows}) AS old
        JOIN (FROM ${hits} WHERE _korvet_file BETWEEN ${indexes[0]} AND ${indexes.at(-1)}) AS hit
          ON hit._korvet_file = [${indexes.join(", ")}][old._korvet_file + 1]
          AND hit._korvet_position = old._korvet_position`;
      return writeChanges(site, definition, select, "if(_korvet_is_updated, 'update_preimage', 'delete')");
    }),
  );
  const after = await writeChanges(
    site,
    definition,
    `FROM ${changes} LEFT JOIN (FROM ${hits} WHERE _korvet_is_updated) USING (_korvet_change)
    WHERE ${ChangeColumn.action} <> 'delete'`,
    "if(_korvet_is_updated, 'update_postimage', 'insert')",
  );
  return [...before.flat(), ...after];
}
