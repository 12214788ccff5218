// The names in `_delta_log`, and the files that are read whole.
import { createHash } from "node:crypto";
import { messageOf } from "../../base/errors.ts";
import { UserError } from "../../base/user-error.ts";
import type { ObjectStore } from "../../objects/object-store.ts";
import { type Action, parseActions } from "./actions.ts";

export const LOG_FOLDER = "_delta_log/";
export const LAST_CHECKPOINT = `${LOG_FOLDER}_last_checkpoint`;

const stem = (version: number): string => LOG_FOLDER + String(version).padStart(20, "0");
export const commitKey = (version: number): string => `${stem(version)}.json`;
export const checkpointKey = (version: number): string => `${stem(version)}.checkpoint.parquet`;

export class DamagedLog extends UserError {
  constructor(url: string, problem: string, options?: ErrorOptions) {
    const fix = "Restore the table's _delta_log folder from a backup, or delete the table's folder and load it again.";
    super(`The log of the Delta table at ${url} is damaged: ${problem}.`, fix, options);
  }
}

export interface Commit {
  readonly version: number;
  readonly digest: string;
  readonly actions: readonly Action[];
}

export const digestOf = (bytes: Buffer): string => createHash("sha256").update(bytes).digest("base64");

export function parseCommit(url: string, version: number, bytes: Buffer): Commit {
  try {
    return { version, digest: digestOf(bytes), actions: parseActions(bytes) };
  } catch (cause) {
    throw new DamagedLog(url, `${commitKey(version)} cannot be read (${messageOf(cause)})`, { cause });
  }
}

export async function readCommit(objects: ObjectStore, version: number): Promise<Commit | undefined> {
  const bytes = await objects.get(commitKey(version));
  return bytes && parseCommit(objects.url, version, bytes);
}

/** The version that `_last_checkpoint` names, or 0. Some engines write it in place, so a torn one is no damage. */
export async function lastCheckpointVersion(objects: ObjectStore): Promise<number> {
  const bytes = await objects.get(LAST_CHECKPOINT);
  try {
    const { version } = JSON.parse(String(bytes)) as { version: number };
    return Number.isSafeInteger(version) ? version : 0;
  } catch {
    return 0;
  }
}

export interface LogFile {
  readonly key: string;
  readonly version: number;
  /** What follows the version and its dot, such as `json`. */
  readonly suffix: string;
  readonly modifiedMs: number;
}

/** The files of `fromVersion` and later, by version. From 0, the `.NAME.crc` files of Hadoop come first. */
export async function* listLog(objects: ObjectStore, fromVersion: number): AsyncGenerator<LogFile> {
  for await (const { key, modifiedMs } of objects.list(LOG_FOLDER, fromVersion > 0 ? stem(fromVersion) : undefined)) {
    const [, digits, suffix] = /^(?:\.(?=.*\.crc$))?(\d{20})\.([^/]+)$/.exec(key.slice(LOG_FOLDER.length)) ?? [];
    if (suffix) yield { key, version: Number(digits), suffix, modifiedMs };
  }
}

export interface Checkpoint {
  readonly version: number;
  readonly keys: readonly string[];
}

/** The checkpoints that have all their parts, newest first. */
export function checkpointsAmong(files: readonly LogFile[]): Checkpoint[] {
  const found = new Map<string, { version: number; keys: string[]; partCount: number }>();
  for (const { key, version, suffix } of files) {
    const match = /^checkpoint\.(?:parquet|\d{10}\.(\d{10})\.parquet|[\da-f-]{36}\.(?:json|parquet))$/.exec(suffix);
    if (!match) continue;
    const id = match[1] ? `${version}/${match[1]}` : key;
    const checkpoint = found.get(id) ?? { version, keys: [], partCount: Number(match[1] ?? 1) };
    checkpoint.keys.push(key);
    found.set(id, checkpoint);
  }
  return [...found.values()].filter(({ keys, partCount }) => keys.length === partCount).reverse();
}
