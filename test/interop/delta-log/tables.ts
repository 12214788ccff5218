// Tables of one column, `id`, whose data files DuckDB writes directly, so that only the log is under test.

import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { DAY_MS } from "../../../src/base/units.ts";
import type { AddFile } from "../../../src/delta/table.ts";
import { dataFile, definitionWith, type LogRig } from "../../support/delta-log-rig.ts";

async function fileOf(rig: LogRig, id: number): Promise<AddFile> {
  const file = dataFile();
  const path = join(rig.path, file.path);
  mkdirSync(rig.path, { recursive: true });
  await rig.duck.run(`COPY (SELECT ${id}::BIGINT AS id) TO '${path}'`);
  const stats = JSON.stringify({ numRecords: 1, minValues: { id }, maxValues: { id }, nullCount: { id: 0 } });
  return { ...file, size: statSync(path).size, stats };
}

export async function append(rig: LogRig, id: number) {
  return rig.commit({ added: [await fileOf(rig, id)], bookmark: { name: "p", state: id } });
}

/** Leaves the ids 1, 2, 3 and 9 at version 5. The log starts with the checkpoint of version 4, and id 0 is vacuumed. */
export async function writeAgedTable(rig: LogRig, configuration = {}) {
  await rig.commit({ definition: definitionWith({ "delta.checkpointInterval": "2", ...configuration }) });
  const { files } = await append(rig, 0);
  await rig.commit({ operation: "MERGE", removed: files, added: [await fileOf(rig, 1)], readsTable: true });
  await append(rig, 2);
  await append(rig, 3);
  await age(rig);
  return rig.commit({ added: [await fileOf(rig, 9)] });
}

export async function age(rig: LogRig) {
  await rig.clock.advance(31 * DAY_MS);
  await rig.log.tidy(await rig.log.latest());
}

export const oldestVersion = (rig: LogRig) =>
  Number.parseInt(
    rig.namesIn("_delta_log").find((name) => /^\d/.test(name)),
    10,
  );
