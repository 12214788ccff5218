import { copyFile, link, readFile, rename, rm, stat, unlink } from "node:fs/promises";
import { dirname, join, resolve, sep } from "node:path";
import { codeOf, messageOf } from "../base/errors.ts";
import { publish, syncFolder, withFile, writeSynced } from "./durable-files.ts";
import { ifPresent, listFiles } from "./file-listing.ts";
import { checkedKey, checkedPrefix } from "./keys.ts";
import { type ByteRange, ObjectError, type ObjectInfo, type ObjectStore } from "./object-store.ts";

/** What a person must do about a system error. Any other, such as a full disk, may pass. */
const FIXES: Readonly<Record<string, string>> = {
  EACCES: "Give the user that runs Korvet the right to read and write there.",
  EPERM: "Use a folder that Korvet may write, on a file system with hard links.",
  ENOTSUP: "Use a file system with hard links.",
  ENOSYS: "Use a file system with hard links.",
  EROFS: "Use a folder that is not read-only.",
  ENOTDIR: "A file lies where a folder is needed: move it, or use another path.",
  EEXIST: "A file lies where a folder is needed: move it, or use another path.",
  EISDIR: "A folder lies where a file is needed: move it, or use another path.",
  ENAMETOOLONG: "Use shorter names.",
  ELOOP: "Remove the loop of symbolic links.",
};

/** The files under a folder, which the first write creates. */
export function fileStore(path: string): ObjectStore {
  return new FileStore(resolve(path));
}

class FileStore implements ObjectStore {
  readonly kind = "file";
  readonly url: string;

  constructor(root: string) {
    this.url = root;
  }

  within(prefix: string): ObjectStore {
    return new FileStore(this.localPath(prefix));
  }

  localPath(key: string): string {
    return join(this.url, checkedKey(this.url, key.replaceAll(sep, "/")));
  }

  get(key: string, range?: ByteRange): Promise<Buffer | undefined> {
    return this.#at("read", key, (path) => ifPresent(range ? readRange(path, range) : readFile(path)));
  }

  download(key: string, target: string): Promise<boolean> {
    return this.#at("copy", key, async (path) => {
      if (!(await ifPresent(stat(path)))?.isFile()) return false;
      await copyFile(path, target);
      return true;
    });
  }

  async *list(prefix: string, after = ""): AsyncIterable<ObjectInfo> {
    checkedPrefix(this.url, prefix.replaceAll(sep, "/"));
    try {
      yield* listFiles(this.url, prefix, after);
    } catch (error) {
      throw failure("list", this.url, error);
    }
  }

  put(key: string, bytes: Buffer): Promise<void> {
    return this.#at("write", key, (path) =>
      publish(path, async (draft) => {
        await writeSynced(draft, bytes);
        await rename(draft, path);
      }),
    );
  }

  putIfAbsent(key: string, bytes: Buffer): Promise<"created" | "exists"> {
    return this.#at("write", key, (path) =>
      publish(path, async (draft) => {
        await writeSynced(draft, bytes);
        try {
          await link(draft, path);
          return "created";
        } catch (error) {
          if (codeOf(error) === "EEXIST") return "exists";
          throw error;
        }
      }),
    );
  }

  upload(key: string, source: string): Promise<void> {
    return this.#at("write", key, (path) =>
      publish(path, async (draft) => {
        try {
          await syncAndRename(source, path);
        } catch (error) {
          if (codeOf(error) !== "EXDEV") throw error;
          await copyFile(source, draft);
          await syncAndRename(draft, path);
          await rm(source);
        }
      }),
    );
  }

  /** Leaves empty folders, since another program may be about to write in one. */
  async delete(keys: readonly string[]): Promise<void> {
    const folders = new Set(keys.map((key) => dirname(this.localPath(key))));
    for (const key of keys) await this.#at("delete", key, (path) => ifPresent(unlink(path)));
    for (const folder of folders) {
      await ifPresent(syncFolder(folder)).catch((error: unknown) => {
        throw failure("delete in", folder, error);
      });
    }
  }

  async #at<T>(verb: string, key: string, work: (path: string) => Promise<T>): Promise<T> {
    const path = this.localPath(key);
    try {
      return await work(path);
    } catch (error) {
      throw failure(verb, path, error);
    }
  }
}

function failure(verb: string, path: string, cause: unknown): ObjectError {
  const fix = FIXES[String(codeOf(cause))];
  const problem = `Cannot ${verb} ${path}: ${messageOf(cause)}.`;
  if (fix) return new ObjectError("refused", `${problem} ${fix}`, { cause });
  return new ObjectError(cause instanceof RangeError ? "refused" : "unavailable", problem, { cause });
}

function readRange(path: string, { start, end }: ByteRange): Promise<Buffer> {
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

/** Dates the file by its arrival, as a bucket would. */
async function syncAndRename(source: string, target: string): Promise<void> {
  await withFile(source, "r+", async (file) => {
    await file.utimes(new Date(), new Date());
    await file.sync();
  });
  await rename(source, target);
}
