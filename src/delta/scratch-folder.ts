import { randomUUID } from "node:crypto";
import { type FileHandle, mkdir, mkdtemp, open, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { tryLock } from "fs-native-extensions";
import { assert } from "../base/assert.ts";

const PREFIX = "korvet-scratch-";
const LOCK = "lock";

/** A private folder for files in passing. What a killed process leaves goes when the next one makes its own. */
export class ScratchFolder {
  readonly path: string;
  readonly #lock: FileHandle;

  static async create(parent: string): Promise<ScratchFolder> {
    await mkdir(parent, { recursive: true });
    const others = (await readdir(parent)).filter((name) => name.startsWith(PREFIX));
    // Some are other users', or have gone meanwhile.
    await Promise.allSettled(others.map((name) => removeIfAbandoned(join(parent, name))));

    const path = await mkdtemp(join(parent, PREFIX));
    const lock = await open(join(path, LOCK), "wx");
    assert(tryLock(lock.fd), "an empty lock file is free");
    await lock.write("held");
    return new ScratchFolder(path, lock);
  }

  private constructor(path: string, lock: FileHandle) {
    this.path = path;
    this.#lock = lock;
  }

  /** A path that nothing has yet. */
  newPath(suffix = ""): string {
    return join(this.path, randomUUID() + suffix);
  }

  async remove(): Promise<void> {
    await this.#lock.close();
    await rm(this.path, { recursive: true, force: true });
  }
}

/** A lock file stays empty until its owner has locked it. */
async function removeIfAbandoned(path: string): Promise<void> {
  const lock = await open(join(path, LOCK), "r+");
  try {
    if ((await lock.stat()).size > 0 && tryLock(lock.fd)) await rm(path, { recursive: true });
  } finally {
    await lock.close();
  }
}
