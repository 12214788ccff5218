// Reads and writes local files, so that each appears whole and survives a power cut.
import { randomUUID } from "node:crypto";
import { type FileHandle, mkdir, open, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { ByteRange } from "./object-store.ts";

/** Starts with a dot, so that Spark and Delta readers pass over such files too. */
export const DRAFT_PREFIX = ".korvet-draft-";

export async function withFile<T>(path: string, flags: string, use: (file: FileHandle) => Promise<T>): Promise<T> {
  const file = await open(path, flags);
  try {
    return await use(file);
  } finally {
    await file.close();
  }
}

/** Makes the folder of `path`, lets `name` create the entry there, with a spare name to work under, and syncs it. */
export async function publish<T>(path: string, name: (draft: string) => Promise<T>): Promise<T> {
  const folder = dirname(path);
  const highestMade = await mkdir(folder, { recursive: true });
  for (let made = folder; highestMade && made.length >= highestMade.length; made = dirname(made)) {
    await syncFolder(dirname(made));
  }
  const draft = join(folder, DRAFT_PREFIX + randomUUID());
  const result = await name(draft).finally(() => rm(draft, { force: true }));
  await syncFolder(folder);
  return result;
}

export function writeSynced(path: string, bytes: Buffer): Promise<void> {
  return withFile(path, "wx", async (file) => {
    await file.writeFile(bytes);
    await file.sync();
  });
}

export async function syncFolder(path: string): Promise<void> {
  // Windows cannot sync a folder.
  if (process.platform !== "win32") await withFile(path, "r", (folder) => folder.sync());
}

export function readRange(path: string, { start, end }: ByteRange): Promise<Buffer> {
  return withFile(path, "r", async (file) => {
    const bytes = Buffer.allocUnsafe(end - start);
    for (let filled = 0; filled < bytes.length; ) {
      const { bytesRead } = await file.read(bytes, filled, bytes.length - filled, start + filled);
      if (bytesRead === 0) throw new RangeError(`it ends before byte ${end}`);
      filled += bytesRead;
    }
    return bytes;
  });
}
