import { codeOf, messageOf } from "../../base/errors.ts";
import { MIB } from "../../base/units.ts";
import type { Room } from "../store.ts";
import { StoreError } from "../store-error.ts";
import type { Disk, DiskFile } from "./disk.ts";
import { OpenFiles } from "./open-files.ts";

/** Appends stop this far short of a full disk, so that offset commits, rolls and deletes go on. */
export const RESERVE_BYTES = 64 * MIB;
const SHORT_BYTES = 1024 * MIB;
const SPACE_CHECK_BYTES = MIB;

const isOutOfSpace = (error: unknown): boolean => codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT";

/** The disk as all logs share it: its open files, its free space, and whether it can still be trusted. */
export class Volume {
  readonly disk: Disk;
  readonly files: OpenFiles;
  readonly #onFailure: (error: Error) => void;
  #failure: StoreError | undefined;
  #bytesUntilSpaceCheck = 0;

  constructor(disk: Disk, maxOpenFiles: number, onFailure: (error: Error) => void) {
    this.disk = disk;
    this.files = new OpenFiles(disk, maxOpenFiles);
    this.#onFailure = onFailure;
  }

  room(): Room {
    const spareBytes = Math.max(0, this.disk.freeBytes() - RESERVE_BYTES);
    return { spareBytes, capacityBytes: Infinity, isShort: spareBytes < SHORT_BYTES };
  }

  problem(): string | undefined {
    if (this.#failure) return this.#failure.message;
    if (this.disk.freeBytes() > RESERVE_BYTES) return undefined;
    return `The disk has under ${RESERVE_BYTES / MIB} MiB free. Delete topics or records, or add space.`;
  }

  checkTrusted(): void {
    if (this.#failure) throw new StoreError("unavailable", this.#failure.message);
  }

  checkRoomFor(sizeBytes: number): void {
    this.#bytesUntilSpaceCheck -= sizeBytes;
    if (this.#bytesUntilSpaceCheck >= 0) return;
    if (this.disk.freeBytes() - sizeBytes < RESERVE_BYTES) throw new StoreError("full", "The disk is full");
    this.#bytesUntilSpaceCheck = SPACE_CHECK_BYTES;
  }

  /** A failed sync is final: file systems mark the pages clean, so a second try would succeed and mean nothing. */
  async sync(file: DiskFile): Promise<void> {
    try {
      await file.sync();
    } catch (cause) {
      if (!this.#failure) {
        this.#failure = new StoreError("unknown", `The disk failed to sync: ${messageOf(cause)}`, { cause });
        this.#onFailure(this.#failure);
      }
    }
    if (this.#failure) throw this.#failure;
  }

  /** Syncs a file, unless it has been removed. */
  async syncIfPresent(path: string): Promise<void> {
    await this.files.use(path, (file) => this.sync(file)).catch(ignoreMissing);
  }
}

export function ignoreMissing(error: unknown): void {
  if (codeOf(error) !== "ENOENT") throw error;
}

/** Words an error of the file system that left nothing changed. */
export function storeErrorOf(doing: string, cause: unknown): StoreError {
  if (cause instanceof StoreError) return cause;
  const failure = isOutOfSpace(cause) ? "full" : codeOf(cause) === "ENOENT" ? "damaged" : "unavailable";
  return new StoreError(failure, `Cannot ${doing}: ${messageOf(cause)}`, { cause });
}
