import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../base/errors.ts";
import { DAY_MS } from "../base/units.ts";
import { DRAFT_PREFIX } from "./durable-files.ts";
import { compareKeys } from "./keys.ts";
import type { ObjectInfo } from "./object-store.ts";

const ABANDONED_DRAFT_MS = DAY_MS;

/** `undefined` if `work` finds no file where it looks. */
export async function ifPresent<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EISDIR"].includes(String(codeOf(error)))) return undefined;
    throw error;
  }
}

/** Lists as `ObjectStore.list` does. Links to folders are not followed: they may loop, or lead out of the root. */
export async function* listFiles(
  root: string,
  prefix: string,
  after: string,
  withLinks: boolean,
): AsyncGenerator<ObjectInfo> {
  const folder = prefix.slice(0, prefix.lastIndexOf("/") + 1);
  const keys: string[] = [];
  for (const entry of (await ifPresent(readdir(join(root, folder), { withFileTypes: true }))) ?? []) {
    if (entry.isSymbolicLink() && !withLinks) continue;
    const key = folder + entry.name + (entry.isDirectory() ? "/" : "");
    const reachesPastAfter = compareKeys(key, after) > 0 || (entry.isDirectory() && after.startsWith(key));
    if (entry.name.startsWith(DRAFT_PREFIX)) await sweepDraft(join(root, key));
    else if (key.startsWith(prefix) && reachesPastAfter) keys.push(key);
  }
  for (const key of keys.sort(compareKeys)) {
    if (key.endsWith("/")) {
      yield* listFiles(root, key, after, withLinks);
      continue;
    }
    const stats = await ifPresent(stat(join(root, key)));
    if (stats?.isFile()) yield { key, sizeBytes: stats.size, modifiedMs: Math.floor(stats.mtimeMs) };
  }
}

/** Removes what a killed writer left. A reader may lack the right to, which must not fail its listing. */
async function sweepDraft(path: string): Promise<void> {
  const stats = await ifPresent(stat(path));
  if (stats && Date.now() - stats.mtimeMs > ABANDONED_DRAFT_MS) await rm(path).catch(() => {});
}
