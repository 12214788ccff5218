import { HOUR_MS } from "../../base/units.ts";
import type { TableSite } from "../table.ts";
import { readCheckpoint } from "./checkpoint.ts";
import { checkpointsAmong, type LogFile, lastCheckpointVersion, listLog } from "./log-files.ts";
import { logRetentionMs } from "./properties.ts";
import type { TableState } from "./table-state.ts";

/** So that a version cannot be made and cleaned up between a writer's look at the log and its put. */
const MIN_RETENTION_MS = HOUR_MS;

/** Deletes what lies before the newest expired checkpoint. That one stays, with its commit. */
export async function cleanUpLog(site: TableSite, { definition }: TableState): Promise<void> {
  const { objects, clock, logger } = site;
  const cutoffMs = clock.nowMs() - Math.max(logRetentionMs(definition), MIN_RETENTION_MS);
  // Writers rely on `_last_checkpoint` to tell that the version after theirs has been cleaned up.
  let endVersion = (await lastCheckpointVersion(objects)) + 1;
  const files: LogFile[] = [];
  for await (const file of listLog(objects, 0)) {
    files.push(file);
    if (file.suffix !== "json" || (file.version < endVersion && file.modifiedMs <= cutoffMs)) continue;
    endVersion = Math.min(endVersion, file.version);
    break;
  }

  const kept = checkpointsAmong(files).find(({ version }) => version < endVersion);
  const expired = files.filter(({ version }) => kept && version < kept.version);
  if (!kept || expired.length === 0) return;
  // It is about to be the only record of those versions, so it must be whole.
  await readCheckpoint(site, kept);
  await objects.delete(expired.map(({ key }) => key));
  logger.info({ table: objects.url, files: expired.length, oldestVersion: kept.version }, "Cleaned up a table's log");
}
