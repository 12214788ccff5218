// DuckDB reads only local files. Remote ones are copied to the scratch folder, and the latest copies are kept.
import { existsSync, linkSync, rmSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { LRUCache } from "lru-cache";
import { MIB } from "../../base/units.ts";
import type { Duck } from "../duck.ts";
import type { DataFile, TableSite } from "../table.ts";
import { fewAtATime } from "./few-at-a-time.ts";
import { keyOfUri, missingFile } from "./file-paths.ts";

export const CACHE_BYTES = 2048 * MIB;
const CACHE_FILES = 10_000;
const DOWNLOADS_AT_ONCE = 8;

/** Paths by URL. A data file never changes. Each user has a hard link of its own, so eviction takes nothing away. */
const caches = new WeakMap<Duck, LRUCache<string, string>>();

function cacheOf(duck: Duck): LRUCache<string, string> {
  const cache =
    caches.get(duck) ??
    new LRUCache<string, string>({
      max: CACHE_FILES,
      maxSize: CACHE_BYTES,
      dispose: (path) => rmSync(path, { force: true }),
    });
  caches.set(duck, cache);
  return cache;
}

/** Keeps the content of a scratch file as that of the object `key`, if the object is remote. */
export function keepCopy({ objects, duck }: TableSite, key: string, path: string): void {
  if (objects.localPath(key) !== undefined) return;
  const { size } = statSync(path);
  if (size === 0 || size > CACHE_BYTES) return;
  const copy = duck.scratch.newPath();
  linkSync(path, copy);
  cacheOf(duck).set(`${objects.url}/${key}`, copy, { size });
}

export interface LocalFiles {
  readonly paths: readonly string[];
  release(): Promise<void>;
}

export async function localFiles(site: TableSite, files: readonly DataFile[]): Promise<LocalFiles> {
  const { objects, duck } = site;
  const copies: string[] = [];
  const release = async (): Promise<void> => {
    for (const copy of copies.splice(0)) await rm(copy, { force: true });
  };

  async function pathOf(key: string): Promise<string> {
    const local = objects.localPath(key);
    if (local !== undefined) {
      if (!existsSync(local)) throw missingFile(objects, key);
      return local;
    }
    const copy = duck.scratch.newPath(".parquet");
    copies.push(copy);
    const cached = cacheOf(duck).get(`${objects.url}/${key}`);
    if (cached !== undefined) linkSync(cached, copy);
    else if (await objects.download(key, copy)) keepCopy(site, key, copy);
    else throw missingFile(objects, key);
    return copy;
  }

  try {
    const keys = files.map(({ path }) => keyOfUri(objects, path));
    return { paths: await fewAtATime(keys, pathOf, DOWNLOADS_AT_ONCE), release };
  } catch (error) {
    await release();
    throw error;
  }
}

// Well below the partitions that one write may fill.
const MAX_RUN_FILES = 2000;

/** Runs of files, in order, that hold at most `maxBytes` each, or one file. */
export function runsOf<File extends DataFile>(files: readonly File[], maxBytes: number): File[][] {
  const runs: File[][] = [];
  let bytes = Number.POSITIVE_INFINITY;
  for (const file of files) {
    bytes += file.size;
    if (bytes > maxBytes || runs.at(-1)?.length === MAX_RUN_FILES) {
      runs.push([]);
      bytes = file.size;
    }
    runs.at(-1)?.push(file);
  }
  return runs;
}
