import { createReadStream } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { Readable } from "node:stream";
import { crc32 } from "@node-rs/crc32";
import { codeOf } from "../../../base/errors.ts";
import { CHUNK_BYTES, textOf } from "../../../base/text-file.ts";
import { MIB } from "../../../base/units.ts";
import type { ScratchFolder } from "../../../delta/scratch-folder.ts";
import { fileFailure } from "../../../objects/file-failure.ts";
import { ifPresent } from "../../../objects/file-listing.ts";
import type { ObjectInfo, ObjectStore } from "../../../objects/object-store.ts";
import { advice } from "../option-readers.ts";

const AHEAD = { files: 8, bytes: 64 * MIB };
const GZIP = "1f8b";

/** A source file on this machine: the file itself, or a download of it. */
export class LocalCopy {
  readonly file: ObjectInfo;
  readonly path: string;
  checksum = 0;
  readonly #isDownload: boolean;
  #isGzipped = false;
  #holders = 1;
  /** The whole of a file of one chunk, which is then opened only once. */
  #bytes: Buffer | undefined;

  /** `undefined` if the file has gone. */
  static async of(
    file: ObjectInfo,
    objects: ObjectStore,
    scratch: ScratchFolder,
    signal: AbortSignal,
  ): Promise<LocalCopy | undefined> {
    const ownPath = objects.localPath(file.key);
    const copy = new LocalCopy(file, ownPath ?? scratch.newPath(), ownPath === undefined);
    try {
      if (copy.#isDownload && !(await objects.download(file.key, copy.path))) return undefined;
      let isFirst = true;
      for await (const chunk of createReadStream(copy.path, { signal }) as AsyncIterable<Buffer>) {
        if (isFirst) copy.#isGzipped = chunk.toString("hex", 0, 2) === GZIP;
        copy.#bytes = isFirst ? chunk : undefined;
        isFirst = false;
        copy.checksum = crc32(chunk, copy.checksum);
      }
      return copy;
    } catch (error) {
      await copy.release();
      if (codeOf(error) === "ENOENT") return undefined;
      throw error instanceof Error && "syscall" in error ? fileFailure("read", copy.path, error) : error;
    }
  }

  private constructor(file: ObjectInfo, path: string, isDownload: boolean) {
    this.file = file;
    this.path = path;
    this.#isDownload = isDownload;
  }

  /** The content as UTF-8 with no byte order mark. Only with `isStrict` is text that should be UTF-8 checked. */
  async *text(encoding: string, isStrict: boolean): AsyncGenerator<Buffer> {
    const raw = this.#bytes
      ? Readable.from([this.#bytes])
      : createReadStream(this.path, { highWaterMark: CHUNK_BYTES });
    yield* textOf(raw, { key: this.file.key, encoding, isGzipped: this.#isGzipped, advice }, isStrict);
  }

  /** Throws an error that may pass, if a local file is no longer as it was listed. */
  async checkUnchanged(): Promise<void> {
    const now = this.#isDownload ? undefined : await ifPresent(stat(this.path));
    if (now && (now.size !== this.file.sizeBytes || Math.floor(now.mtimeMs) !== this.file.modifiedMs)) {
      throw new Error(`The file ${this.file.key} changed while it was read`);
    }
  }

  /** Keeps the copy until one more `release`. */
  hold(): void {
    this.#holders++;
  }

  async release(): Promise<void> {
    if (--this.#holders === 0 && this.#isDownload) await rm(this.path, { force: true });
  }
}

/** Lends a copy of each file in turn, and fetches the next few meanwhile. There is no copy of a file that has gone. */
export async function* copiesOf(
  files: readonly ObjectInfo[],
  objects: ObjectStore,
  scratch: ScratchFolder,
  signal: AbortSignal,
): AsyncGenerator<{ readonly key: string; readonly copy: LocalCopy | undefined }> {
  const ahead: Promise<LocalCopy | undefined>[] = [];
  let aheadBytes = 0;
  try {
    for (const [index, { key, sizeBytes }] of files.entries()) {
      for (const next of files.slice(index + ahead.length, index + AHEAD.files)) {
        if (ahead.length > 0 && aheadBytes + next.sizeBytes > AHEAD.bytes) break;
        aheadBytes += next.sizeBytes;
        const fetching = LocalCopy.of(next, objects, scratch, signal);
        // Its failure is thrown when its turn comes.
        fetching.catch(() => {});
        ahead.push(fetching);
      }
      const copy = await ahead[0];
      yield { key, copy };
      await copy?.release();
      void ahead.shift();
      aheadBytes -= sizeBytes;
    }
  } finally {
    await Promise.allSettled(ahead.map(async (fetching) => (await fetching)?.release()));
  }
}
