// Which files in a table's folder are the table's, and which of those may go.

import { posix } from "node:path";
import { DAY_MS } from "../../base/units.ts";
import { UserError } from "../../base/user-error.ts";
import type { ObjectInfo, ObjectStore } from "../../objects/object-store.ts";
import type { Draft, TableSite } from "../table.ts";
import { fileRetentionMs } from "./properties.ts";
import { decodedPath, type LogicalFile, type TableState } from "./table-state.ts";
import { vectorFileKey } from "./vector-file.ts";

/** A file that no commit has named may be waiting for one, however short the table's retention. */
const MIN_ORPHAN_AGE_MS = 7 * DAY_MS;

const UUID = "[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}";
const PARTITIONS = "(?:[^/=]+=[^/]*/)*";
const VECTORS = `deletion_vector_${UUID}\\.bin`;
const KORVET_FILE = new RegExp(
  `^(?:_change_data/)?${PARTITIONS}(?:(?:part|cdc)-${UUID}(?:\\.\\w+)?\\.parquet|${VECTORS})$`,
);
/**
 * Databricks may put two random characters in place of a partition's folders. Spark names plain Parquet files in the
 * same way, so one that is older than the table is not taken for the table's.
 */
const SPARK_FILE = new RegExp(
  `^(?:_change_data/)?(?:${PARTITIONS}|[A-Za-z\\d]{2}/)(?:(?:part|cdc)-\\d{5}-${UUID}[-.]c\\d{3}(?:\\.\\w+)?\\.parquet|${VECTORS})$`,
);

/** As in Spark, a partition's folder is not hidden even if its column starts with `_`. */
function isHidden(key: string, partitionColumns: readonly string[]): boolean {
  const isPartition = (part: string): boolean => partitionColumns.some((name) => part.startsWith(`${name}=`));
  return key
    .replace(/^_change_data\//, "")
    .split("/")
    .some((part) => /^[_.]/.test(part) && !isPartition(part));
}

/** Any engine's VACUUM would delete the files that a new table finds in its folder. Leftovers of a first load may go. */
export async function refuseOccupiedFolder(objects: ObjectStore, draft?: Draft): Promise<void> {
  const own = new Set([...(draft?.added ?? []), ...(draft?.changeFiles ?? [])].flatMap(keysOf));
  for await (const { key } of objects.list("")) {
    if (own.has(key) || KORVET_FILE.test(key) || (isHidden(key, []) && !SPARK_FILE.test(key))) continue;
    throw new UserError(
      `${objects.url} is not a Delta table, but holds other files, such as ${key}.`,
      "Give the table an empty folder of its own, since VACUUM deletes what else it finds there. To make a table of Parquet files, run CONVERT TO DELTA in Spark.",
    );
  }
}

export async function hasPendingLoad(objects: ObjectStore): Promise<boolean> {
  for await (const _ of objects.list("_korvet/loads/")) return true;
  return false;
}

function keysOf({ path, deletionVector }: LogicalFile): string[] {
  const vectorKey = deletionVector && vectorFileKey(deletionVector);
  return (vectorKey === undefined ? [path] : [path, vectorKey]).map(decodedPath);
}

/** Deletes what the table gave up longer ago than its retention and, if `takesOrphans`, what it never came to name. */
export async function vacuum(site: TableSite, state: TableState, takesOrphans: boolean): Promise<void> {
  const { objects, clock, logger } = site;
  const { definition, metadata } = state;
  const cutoffMs = clock.nowMs() - fileRetentionMs(definition);
  const orphanCutoffMs = Math.min(cutoffMs, clock.nowMs() - MIN_ORPHAN_AGE_MS);
  const recent = state.tombstones.filter(({ deletionTimestamp = 0 }) => deletionTimestamp >= cutoffMs);
  // By name alone, as the log may give a path in this folder as an absolute one.
  const needed = new Set([...state.files, ...recent].flatMap(keysOf).map((key) => posix.basename(key)));
  const removed = new Set(state.tombstones.flatMap(keysOf));

  const isOrphan = ({ key, modifiedMs }: ObjectInfo): boolean =>
    takesOrphans &&
    modifiedMs < orphanCutoffMs &&
    (KORVET_FILE.test(key) || (SPARK_FILE.test(key) && modifiedMs >= (metadata.createdTime ?? Infinity)));

  const garbage: string[] = [];
  const nestedTables = new Set<string>();
  for await (const object of objects.list("")) {
    const { key } = object;
    const nested = /^(.+?\/)(?:_delta_log|_korvet|_spark_metadata)\//.exec(key)?.[1];
    if (nested) nestedTables.add(nested);
    if (needed.has(posix.basename(key)) || isHidden(key, definition.partitionColumns)) continue;
    if (removed.has(key) || isOrphan(object)) garbage.push(key);
  }

  const folders = [...nestedTables];
  const keys = garbage.filter((key) => !folders.some((folder) => key.startsWith(folder)));
  if (keys.length === 0) return;
  await objects.delete(keys);
  logger.info({ table: objects.url, files: keys.length }, "Vacuumed a table");
}
