// Writes the data files and deletion vectors of a merge.

import { isOn } from "../../commits/properties.ts";
import { ChangeColumn } from "../../rows.ts";
import { struct } from "../../schema.ts";
import type { AddFile, Draft } from "../../table.ts";
import { columnList } from "../conform.ts";
import { deletedRows, VectorFile } from "../deletion-vectors.ts";
import { fewAtATime } from "../few-at-a-time.ts";
import { statsOf, widened } from "../file-stats.ts";
import { fileSchema } from "../partitions.ts";
import { writeSelect } from "../write-files.ts";
import type { Merge } from "./job.ts";
import type { Plan, TouchedFile } from "./plan.ts";
import { rewrite } from "./rewrite.ts";

const MAX_DELETED_SHARE = 0.5;

export async function applyPlan(merge: Merge, plan: Plan): Promise<Pick<Draft, "added" | "removed">> {
  const { site, definition, keys, tables } = merge;
  const masked = new Set(isOn(definition, "delta.enableDeletionVectors") ? plan.touched.filter(isWorthMasking) : []);
  const maskedIndexes = [-1, ...[...masked].map(({ index }) => index)].join(", ");

  // An updated row keeps its place in a rewritten file, so that the file's range of keys stays as narrow as it was.
  const inPlace = `(FROM ${plan.hits} WHERE _korvet_stays AND _korvet_file NOT IN (${maskedIndexes}))`;
  const others = await writeSelect(
    { site, definition, keepsCopies: true },
    `SELECT ${columnList(definition.schema)} FROM ${plan.changes} ANTI JOIN ${inPlace} USING (_korvet_change)
    WHERE ${ChangeColumn.action} <> 'delete' ORDER BY ${columnList(struct(keys))}, _korvet_change`,
  );
  const replacements = await tables.spool(`
    SELECT _korvet_file, _korvet_position, ${columnList(fileSchema(definition))}
    FROM ${plan.changes} JOIN ${inPlace} USING (_korvet_change) ORDER BY _korvet_file, _korvet_position`);

  const vectors = new VectorFile();
  const survivors = await fewAtATime(plan.touched, (touched) =>
    masked.has(touched) ? mask(merge, plan, touched, vectors) : rewrite(merge, touched, plan.hits, replacements),
  );
  await vectors.store(site.objects);
  return { added: [...survivors.flat(), ...others], removed: plan.touched.map(({ file }) => file) };
}

/** A file with a deletion vector must state its number of rows. */
function isWorthMasking({ file, hitCount }: TouchedFile): boolean {
  const deletedCount = hitCount + (file.deletionVector?.cardinality ?? 0);
  return deletedCount <= (statsOf(file).numRecords ?? 0) * MAX_DELETED_SHARE;
}

async function mask(
  { site }: Merge,
  plan: Plan,
  { file, index }: TouchedFile,
  vectors: VectorFile,
): Promise<AddFile[]> {
  const lists = [await deletedRows(site.objects, file)];
  await site.duck.connected(async (connection) => {
    const select = `SELECT _korvet_position::UINTEGER FROM ${plan.hits} WHERE _korvet_file = ${index}`;
    for await (const chunk of await connection.run(select))
      lists.push(Uint32Array.from(chunk.getColumnValues(0), Number));
  });
  return [{ ...file, stats: widened(file.stats ?? "{}"), deletionVector: await vectors.add(lists) }];
}
