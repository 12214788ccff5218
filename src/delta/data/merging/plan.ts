// Works out which stored rows go, and where each new row belongs.
import { present } from "../../../base/assert.ts";
import { ChangeColumn } from "../../rows.ts";
import { struct } from "../../schema.ts";
import type { AddFile } from "../../table.ts";
import { columnList } from "../conform.ts";
import { partitionFields } from "../partitions.ts";
import { agreeIn, type Merge } from "./job.ts";
import { probe } from "./probe.ts";

const { action } = ChangeColumn;

export interface TouchedFile {
  readonly file: AddFile;
  /** Its `_korvet_file`. */
  readonly index: number;
  /** How many of its rows go or change. */
  readonly hitCount: number;
  readonly lastHitPosition: number;
}

export interface Plan {
  /** What `latestChanges` gave. */
  readonly changes: string;
  /**
   * A table of the stored rows that go or change, sorted by `_korvet_file` and `_korvet_position`, each with its
   * `_korvet_change`. An upsert updates one row of its key, which has `_korvet_is_updated`, and deletes any others.
   * `_korvet_stays` marks an updated row whose partition stays the same.
   */
  readonly hits: string;
  readonly touched: readonly TouchedFile[];
}

export async function planMerge(merge: Merge, changes: string): Promise<Plan> {
  const { site, definition, keys, tables } = merge;
  const partitions = partitionFields(definition);
  const wanted = `(
    SELECT ${columnList(struct([...new Set([...keys, ...partitions])]))}, _korvet_change, ${action}
    FROM ${changes} WHERE ${action} <> 'insert')`;
  const selectList = `wanted._korvet_change, wanted.${action} = 'upsert' AS is_upsert,
    ${agreeIn(partitions, "stored", "wanted")} AS is_same_partition`;
  const found = await probe(merge, wanted, partitions, selectList);

  const place = "(_korvet_file::BIGINT << 32) + _korvet_position";
  const hits = await tables.create(`
    SELECT _korvet_file, _korvet_position, _korvet_change,
      is_upsert AND coalesce(${place} = last_place, true) AS _korvet_is_updated,
      _korvet_is_updated AND is_same_partition AS _korvet_stays
    FROM ${found} LEFT JOIN (
      SELECT _korvet_change, max(${place}) AS last_place FROM ${found} GROUP BY 1 HAVING count(*) > 1
    ) USING (_korvet_change)
    ORDER BY _korvet_file, _korvet_position`);
  await tables.drop(found);

  const counts = await site.duck.all<Omit<TouchedFile, "file">>(
    `SELECT _korvet_file AS index, count(*)::DOUBLE AS hitCount, max(_korvet_position)::DOUBLE AS lastHitPosition
    FROM ${hits} GROUP BY 1 ORDER BY 1`,
  );
  const touched = counts.map((count) => ({ ...count, file: present(merge.files[count.index], "a probed file") }));
  return { changes, hits, touched };
}
