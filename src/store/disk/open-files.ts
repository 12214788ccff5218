import type { Disk, DiskFile } from "./disk.ts";

interface OpenFile {
  readonly file: Promise<DiskFile>;
  users: number;
}

/** Keeps files open between uses, `maxOpen` at most. The one unused for longest makes way. */
export class OpenFiles {
  readonly #disk: Disk;
  readonly #maxOpen: number;
  readonly #open = new Map<string, OpenFile>();
  readonly #waiting: (() => void)[] = [];

  constructor(disk: Disk, maxOpen: number) {
    this.#disk = disk;
    this.#maxOpen = maxOpen;
  }

  /** `work` must not wait for another file. */
  async use<T>(path: string, work: (file: DiskFile) => Promise<T>, { create = false } = {}): Promise<T> {
    while (!this.#open.has(path) && !this.#makeRoom()) await new Promise<void>((wake) => this.#waiting.push(wake));
    const held = this.#open.get(path) ?? { file: this.#disk.open(path, create), users: 0 };
    this.#open.delete(path);
    this.#open.set(path, held);
    held.users++;
    try {
      const file = await held.file.catch((error: unknown) => {
        if (this.#open.get(path) === held) this.#open.delete(path);
        throw error;
      });
      return await work(file);
    } finally {
      held.users--;
      if (this.#open.get(path) !== held) void closeIfUnused(held);
      this.#waiting.shift()?.();
    }
  }

  /** Closes a file as soon as it is unused. A removed file holds its space until then. */
  async forget(path: string): Promise<void> {
    const held = this.#open.get(path);
    this.#open.delete(path);
    if (held) await closeIfUnused(held);
  }

  async forgetAll(prefix: string): Promise<void> {
    await Promise.all(
      [...this.#open.keys()].filter((path) => path.startsWith(prefix)).map((path) => this.forget(path)),
    );
  }

  #makeRoom(): boolean {
    if (this.#open.size < this.#maxOpen) return true;
    for (const [path, { users }] of this.#open) {
      if (users > 0) continue;
      void this.forget(path);
      return true;
    }
    return false;
  }
}

async function closeIfUnused({ file, users }: OpenFile): Promise<void> {
  // Durability rests on sync, never on close, so a failure here loses nothing.
  if (users === 0) await file.then((opened) => opened.close()).catch(() => {});
}
