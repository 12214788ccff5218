// Finds a table's state: afresh from a listing, or onward from a state that is known.
import { allOver } from "../../base/in-batches.ts";
import type { TableSite } from "../table.ts";
import { readCheckpoint } from "./checkpoint.ts";
import {
  type Checkpoint,
  type Commit,
  checkpointsAmong,
  commitKey,
  DamagedLog,
  digestOf,
  type LogFile,
  lastCheckpointVersion,
  listLog,
  readCommit,
} from "./log-files.ts";
import { advance, type Replay, type TableState } from "./table-state.ts";

const READS_AT_ONCE = 16;
/** Past so many new commits, a checkpoint is the shorter way. */
const MAX_COMMITS_FOLLOWED = 200;

export interface Head {
  /** `undefined` if there is no table. */
  readonly state: TableState | undefined;
  /** What came after the known state. `undefined` if the log no longer leads on from it. */
  readonly commits: readonly Commit[] | undefined;
  readonly checkpointVersion: number;
}

/** As a rule this needs no listing, which on disk and on Azure costs as much as the log is long. */
export async function readHead(site: TableSite, known: TableState | undefined): Promise<Head> {
  const checkpointVersion = await lastCheckpointVersion(site.objects);
  const commits = known && (await commitsAfter(site, known, checkpointVersion));
  if (known && commits) {
    return { state: commits.length > 0 ? advance(site, known, commits) : known, commits, checkpointVersion };
  }
  const state = await loadNewest(site, checkpointVersion);
  const isSame = known && state?.tableId === known.tableId && state.version === known.version;
  return { state, commits: isSame && state.digest === known.digest ? [] : undefined, checkpointVersion };
}

async function commitsAfter(
  { objects }: TableSite,
  known: TableState,
  checkpointVersion: number,
): Promise<Commit[] | undefined> {
  const commits: Commit[] = [];
  while (commits.length < MAX_COMMITS_FOLLOWED) {
    const version = known.version + commits.length;
    const [next, afterNext] = await allOver([readCommit(objects, version + 1), readCommit(objects, version + 2)]);
    if (next) commits.push(next);
    if (next && afterNext) commits.push(afterNext);
    else if (afterNext) {
      // Either both have just been made, or there is a gap.
      if (!(await objects.get(commitKey(version + 1)))) return undefined;
    } else {
      // Read last, so that what followed is of the same table. Clean-up leaves holes only below a checkpoint.
      const bytes = await objects.get(commitKey(known.version));
      const leadsOn = bytes && digestOf(bytes) === known.digest && checkpointVersion <= known.version + commits.length;
      return leadsOn ? commits : undefined;
    }
  }
  return undefined;
}

async function loadNewest(site: TableSite, checkpointVersion: number): Promise<TableState | undefined> {
  const loadFrom = async (fromVersion: number): Promise<TableState | undefined> => {
    const files = await filesBetween(site, fromVersion, Infinity);
    const newestCommit = files.findLast(({ suffix }) => suffix === "json")?.version ?? -1;
    const newest = Math.max(newestCommit, checkpointsAmong(files)[0]?.version ?? -1, checkpointVersion || -1);
    return newest < 0 ? undefined : load(site, files, newest);
  };
  try {
    return await loadFrom(checkpointVersion);
  } catch (error) {
    // An older checkpoint may serve. A listing that ran beside a commit or a clean-up also deserves a second look.
    if (error instanceof DamagedLog) return loadFrom(0);
    throw error;
  }
}

/** `undefined` if the log does not reach back to that version, or has not come to it. */
export async function readVersion(site: TableSite, version: number): Promise<TableState | undefined> {
  const files = await filesBetween(site, 0, version);
  const hasStart = checkpointsAmong(files).length > 0 || files.some(({ key }) => key === commitKey(0));
  return hasStart && files.at(-1)?.version === version ? load(site, files, version) : undefined;
}

async function filesBetween({ objects }: TableSite, fromVersion: number, toVersion: number): Promise<LogFile[]> {
  const files: LogFile[] = [];
  for await (const file of listLog(objects, fromVersion)) {
    if (file.suffix.endsWith("crc")) continue;
    if (file.version > toVersion) break;
    files.push(file);
  }
  return files;
}

/** Starts from the newest checkpoint that can be read, or else from version 0. */
async function load(site: TableSite, files: readonly LogFile[], version: number): Promise<TableState> {
  const listed = new Set(files.filter(({ suffix }) => suffix === "json").map((file) => file.version));
  let missing = version;
  while (listed.has(missing)) missing--;

  const starts = [...checkpointsAmong(files), { version: -1, keys: [] }].filter((start) => start.version >= missing);
  let damage: DamagedLog | undefined;
  for (const start of starts) {
    const replay = await readCheckpoint(site, start).catch((error: unknown) => {
      if (!(error instanceof DamagedLog)) throw error;
      site.logger.warn({ err: error }, "Passing over a checkpoint that cannot be read");
      damage ??= error;
    });
    if (replay) return replayCommits(site, replay, start, version);
  }
  throw damage ?? new DamagedLog(site.objects.url, `${commitKey(missing)} is missing, and no checkpoint covers it`);
}

async function replayCommits(site: TableSite, replay: Replay, start: Checkpoint, version: number): Promise<TableState> {
  const { objects, clock } = site;
  let digest = start.version === version ? (await readCommit(objects, version))?.digest : undefined;
  for (let first = start.version + 1; first <= version; first += READS_AT_ONCE) {
    const length = Math.min(READS_AT_ONCE, version - first + 1);
    const commits = await allOver(Array.from({ length }, (_, index) => readCommit(objects, first + index)));
    for (const [index, commit] of commits.entries()) {
      if (!commit) throw new DamagedLog(objects.url, `${commitKey(first + index)} is missing`);
      for (const action of commit.actions) replay.apply(action);
      digest = commit.digest;
    }
  }
  return replay.finish(objects.url, { version, digest }, clock.nowMs());
}
