import { createReadStream } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { crc32 } from "@node-rs/crc32";
import { codeOf, messageOf } from "../../../base/errors.ts";
import { KIB, MIB } from "../../../base/units.ts";
import { UserError } from "../../../base/user-error.ts";
import type { ScratchFolder } from "../../../delta/scratch-folder.ts";
import { fileFailure } from "../../../objects/file-failure.ts";
import { ifPresent } from "../../../objects/file-listing.ts";
import type { ObjectInfo, ObjectStore } from "../../../objects/object-store.ts";

const CHUNK_BYTES = 64 * KIB;
const AHEAD = { files: 8, bytes: 64 * MIB };
const GZIP = "1f8b";
const ENCODING_OF_MARK: Readonly<Record<string, string>> = { fffe: "utf-16le", feff: "utf-16be", efbb: "utf-8" };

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
    const bytes: Readable = this.#isGzipped ? pipeline(raw, createGunzip({ chunkSize: CHUNK_BYTES }), () => {}) : raw;
    let decoder: InstanceType<typeof TextDecoder> | undefined;
    try {
      for await (const chunk of bytes as AsyncIterable<Buffer>) {
        const marked = decoder ? undefined : ENCODING_OF_MARK[chunk.toString("hex", 0, 2)];
        decoder ??= new TextDecoder(marked ?? encoding, { fatal: true });
        if (decoder.encoding === "utf-8" && !isStrict) yield marked ? chunk.subarray(3) : chunk;
        else yield Buffer.from(decoder.decode(chunk, { stream: true }));
      }
      decoder?.decode();
    } catch (cause) {
      const code = String(codeOf(cause));
      if (code.startsWith("Z_")) {
        const problem = `The file ${this.file.key} is not whole gzip data: ${messageOf(cause)}.`;
        throw new UserError(problem, "Write it again, or move it away.", { cause });
      }
      throw code === "ERR_ENCODING_INVALID_ENCODED_DATA"
        ? notText(this.file.key, decoder?.encoding ?? encoding)
        : cause;
    }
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

export function notText(key: string, encoding: string): UserError {
  return new UserError(
    `The file ${key} is not text in the encoding ${encoding.toUpperCase()}.`,
    'Save it as UTF-8, or name its encoding, as in "encoding: windows-1252" or "encoding: UTF-16LE".',
  );
}
