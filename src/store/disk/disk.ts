import fs from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { promisify } from "node:util";
import { sizeOfChunks } from "../../base/chunks.ts";
import { KIB, MIB } from "../../base/units.ts";
import { pageCacheGuess } from "./page-cache.ts";

/** The file operations that logs need, injected so that tests can lose power. Paths are relative to one folder. */
export interface Disk {
  /** Opens a file to read and write. With `create` a missing file is made; nothing is ever emptied. */
  open(path: string, create: boolean): Promise<DiskFile>;
  makeFolder(path: string): Promise<void>;
  list(folder: string): Promise<string[]>;
  /** Removes a file or a whole folder, if it is there. */
  remove(path: string): Promise<void>;
  /** Makes the names in a folder durable. */
  syncFolder(path: string): Promise<void>;
  freeBytes(): number;
}

export interface DiskFile {
  size(): Promise<number>;
  /** Fills `buffer`, or at the end of the file a part of it, and gives what it filled. */
  read(buffer: Buffer, position: number): Promise<Buffer>;
  /** Writes every byte, or fails having written any part of them. */
  write(chunks: readonly Buffer[], position: number): Promise<void>;
  truncate(sizeBytes: number): Promise<void>;
  sync(): Promise<void>;
  close(): Promise<void>;
}

/** Copying this little to the page cache costs less than a trip to the thread pool. */
const INLINE_WRITE_BYTES = 512 * KIB;
/** So does copying this much from it, which leaves the bytes in the cache of the core that checks and sends them. */
const INLINE_READ_BYTES = 2 * MIB;

const isCached = pageCacheGuess();

const open = promisify(fs.open);
const close = promisify(fs.close);
const read = promisify(fs.read);
const writev = promisify(fs.writev);
const ftruncate = promisify(fs.ftruncate);
const fdatasync = promisify(fs.fdatasync);
const fsync = promisify(fs.fsync);

/** Looking up a name costs less than a trip to the thread pool too, and a start does it for every partition. */
export function diskAt(root: string): Disk {
  return {
    async open(path, create) {
      const { O_RDWR, O_CREAT } = fs.constants;
      return fileOf(create ? await open(`${root}/${path}`, O_RDWR | O_CREAT) : fs.openSync(`${root}/${path}`, O_RDWR));
    },
    async makeFolder(path) {
      await fs.promises.mkdir(`${root}/${path}`, { recursive: true });
    },
    list: async (folder) => fs.readdirSync(`${root}/${folder}`),
    remove: (path) => fs.promises.rm(`${root}/${path}`, { recursive: true, force: true }),
    async syncFolder(path) {
      const fd = fs.openSync(`${root}/${path}`, "r");
      await fsync(fd).finally(() => fs.closeSync(fd));
    },
    freeBytes() {
      const { bavail, bsize } = fs.statfsSync(root);
      return bavail * bsize;
    },
  };
}

function fileOf(fd: number): DiskFile {
  return {
    size: async () => fs.fstatSync(fd).size,
    async read(buffer, position) {
      // Scans and compaction let other work in only as they read.
      await nextTurn();
      let filled = buffer.length <= INLINE_READ_BYTES && isCached() ? fs.readSync(fd, buffer, { position }) : 0;
      while (filled < buffer.length) {
        const { bytesRead } = await read(fd, buffer, filled, buffer.length - filled, position + filled);
        if (bytesRead === 0) break;
        filled += bytesRead;
      }
      return buffer.subarray(0, filled);
    },
    async write(chunks, position) {
      const sizeBytes = sizeOfChunks(chunks);
      const written =
        sizeBytes <= INLINE_WRITE_BYTES
          ? fs.writevSync(fd, chunks, position)
          : (await writev(fd, chunks, position)).bytesWritten;
      if (written < sizeBytes) await this.write([Buffer.concat(chunks).subarray(written)], position + written);
    },
    truncate: (sizeBytes) => ftruncate(fd, sizeBytes),
    sync: () => fdatasync(fd),
    // Closing a removed file frees its blocks, which takes time.
    close: async () => (fs.fstatSync(fd).nlink > 0 ? fs.closeSync(fd) : close(fd)),
  };
}
