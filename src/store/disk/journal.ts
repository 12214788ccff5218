import { posix } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { sizeOfChunks } from "../../base/chunks.ts";
import { inBatches } from "../../base/in-batches.ts";
import type { Logger } from "../../base/logger.ts";
import { Serial } from "../../base/serial.ts";
import { UserError } from "../../base/user-error.ts";
import { StoreError } from "../store-error.ts";
import type { DiskFile } from "./disk.ts";
import { FRAME_HEADER_BYTES, frameHeader } from "./frame.ts";
import { scanFrames } from "./scan.ts";
import { ignoreMissing, type Volume } from "./volume.ts";

const FOLDER = "journal";
const REPLAYED_AT_ONCE = 256;

/** One write to a segment. In a journal frame: u16 size of the path, u32 position, u32 size, the path, the bytes. */
interface Write {
  readonly path: string;
  readonly position: number;
  readonly chunks: readonly Buffer[];
}
const WRITE_HEADER_BYTES = 10;

interface JournalFile {
  readonly path: string;
  readonly file: DiskFile;
  /** The segments that must be synced before this file may go. */
  readonly covered: Set<string>;
  readonly folders: Set<string>;
  sizeBytes: number;
}

/**
 * Makes small writes to many segments durable with one sync. Each write goes to its segment unsynced, and a copy goes
 * here. A checkpoint syncs the segments and removes the copies; after a crash, `replay` writes them again.
 */
export class Journal {
  readonly #volume: Volume;
  readonly #logger: Logger;
  readonly #checkpointBytes: number;
  readonly #commits = new Serial();
  #gathering: { writes: Write[]; committed: Promise<void> } | undefined;
  #current: JournalFile | undefined;
  readonly #retired: JournalFile[] = [];
  readonly #checkpoints = new Serial();
  #fileCount = 0;
  readonly #replayedEnds = new Map<string, number>();

  constructor(volume: Volume, checkpointBytes: number, logger: Logger) {
    this.#volume = volume;
    this.#checkpointBytes = checkpointBytes;
    this.#logger = logger;
  }

  /**
   * Repairs the segments from what a crash left here. Call it before any other use of the volume. Their syncs, which may be
   * thousands, follow in the background.
   */
  async replay(): Promise<void> {
    const { disk } = this.#volume;
    await disk.makeFolder(FOLDER);
    for (const name of await disk.list(FOLDER)) {
      if (!/^\d+\.log$/.test(name)) continue;
      const path = `${FOLDER}/${name}`;
      const file = await disk.open(path, false);
      const journal: JournalFile = { path, file, covered: new Set(), folders: new Set(), sizeBytes: 0 };
      this.#retired.push(journal);
      this.#fileCount = Math.max(this.#fileCount, Number.parseInt(name, 10) + 1);
      await this.#volume.sync(file);
      const { rest, soundBytes } = await scanFrames(file, async ({ bytes }) => {
        const writes = [...decodeWrites(bytes)];
        cover(journal, writes);
        await inBatches(writes, REPLAYED_AT_ONCE, (write) => this.#writeAgain(write));
      });
      if (rest === "damaged") {
        throw new UserError(
          `${path} in the data folder is damaged at byte ${soundBytes}, so the last writes cannot be restored.`,
          "Restore the data folder from a backup, or move that file away to start with what the segments hold.",
        );
      }
    }
    this.#checkpointSoon();
  }

  /** How much of a segment the replay has shown to be durable. Tells it once. */
  takeReplayedBytes(path: string): number {
    const bytes = this.#replayedEnds.get(path) ?? 0;
    this.#replayedEnds.delete(path);
    return bytes;
  }

  /** Resolves when a write that its segment already has is durable. Writes that arrive together share a sync. */
  commit(write: Write): Promise<void> {
    this.#gathering ??= this.#gather();
    this.#gathering.writes.push(write);
    return this.#gathering.committed;
  }

  /** Resolves when the journal holds no copy of a write that was committed before the call. */
  async checkpoint(): Promise<void> {
    await this.#commits.run(async () => this.#retire());
    await this.#dropRetired();
  }

  /** Spares checkpoints a segment that has been synced and takes no more writes. */
  noteSealed(path: string): void {
    for (const journal of [this.#current, ...this.#retired]) journal?.covered.delete(path);
  }

  /** Makes sure that no write to a file in `folder` will be replayed. */
  async forget(folder: string): Promise<void> {
    if ([this.#current, ...this.#retired].some((journal) => journal?.folders.has(folder))) await this.checkpoint();
  }

  async #writeAgain({ path, position, chunks }: Write): Promise<void> {
    this.#replayedEnds.set(path, Math.max(this.#replayedEnds.get(path) ?? 0, position + sizeOfChunks(chunks)));
    await this.#volume.files.use(path, (segment) => segment.write(chunks, position)).catch(ignoreMissing);
  }

  #dropRetired(): Promise<void> {
    return this.#checkpoints.run(async () => {
      const retired = [...this.#retired];
      if (retired.length === 0) return;
      // One at a time, which leaves the thread pool to the appends.
      for (const path of new Set(retired.flatMap(({ covered }) => [...covered])))
        await this.#volume.syncIfPresent(path);
      for (const { path } of retired) await this.#volume.disk.remove(path);
      await this.#volume.disk.syncFolder(FOLDER);
      for (const { file } of this.#retired.splice(0, retired.length)) await file.close();
    });
  }

  #gather(): { writes: Write[]; committed: Promise<void> } {
    const writes: Write[] = [];
    const committed = this.#commits.run(async () => {
      await nextTurn();
      this.#gathering = undefined;
      await this.#append(writes).catch(async (error: unknown) => {
        if (error instanceof StoreError) throw error;
        // The journal is only a short cut. When it cannot be written, as on a full disk, sync the segments themselves.
        this.#checkpointSoon();
        for (const { path } of writes) await this.#volume.syncIfPresent(path);
      });
    });
    return { writes, committed };
  }

  async #append(writes: readonly Write[]): Promise<void> {
    this.#current ??= await this.#create();
    const journal = this.#current;
    const pieces = writes.flatMap(encodeWrite);
    const header = frameHeader(
      { baseOffset: 0, endOffset: writes.length },
      pieces,
      journal.sizeBytes,
      journal.sizeBytes,
    );
    cover(journal, writes);
    await journal.file.write([header, ...pieces], journal.sizeBytes);
    await this.#volume.sync(journal.file);
    journal.sizeBytes += FRAME_HEADER_BYTES + sizeOfChunks(pieces);
    if (journal.sizeBytes >= this.#checkpointBytes) this.#checkpointSoon();
  }

  async #create(): Promise<JournalFile> {
    const path = `${FOLDER}/${this.#fileCount++}.log`;
    const file = await this.#volume.disk.open(path, true);
    this.#current = { path, file, covered: new Set(), folders: new Set(), sizeBytes: 0 };
    await this.#volume.disk.syncFolder(FOLDER);
    return this.#current;
  }

  #retire(): void {
    if (this.#current) this.#retired.push(this.#current);
    this.#current = undefined;
  }

  #checkpointSoon(): void {
    this.#retire();
    this.#dropRetired().catch((err: unknown) => this.#logger.warn({ err }, "A journal checkpoint failed"));
  }
}

function cover({ covered, folders }: JournalFile, writes: readonly Write[]): void {
  for (const { path } of writes) {
    if (!covered.has(path)) folders.add(posix.dirname(path));
    covered.add(path);
  }
}

function encodeWrite({ path, position, chunks }: Write): Buffer[] {
  const header = Buffer.allocUnsafe(WRITE_HEADER_BYTES + path.length);
  header.writeUInt16LE(path.length, 0);
  header.writeUInt32LE(position, 2);
  header.writeUInt32LE(sizeOfChunks(chunks), 6);
  header.write(path, WRITE_HEADER_BYTES, "latin1");
  return [header, ...chunks];
}

function* decodeWrites(bytes: Buffer): Iterable<Write> {
  for (let at = 0; at < bytes.length; ) {
    const pathEnd = at + WRITE_HEADER_BYTES + bytes.readUInt16LE(at);
    const end = pathEnd + bytes.readUInt32LE(at + 6);
    const path = bytes.toString("latin1", at + WRITE_HEADER_BYTES, pathEnd);
    yield { path, position: bytes.readUInt32LE(at + 2), chunks: [bytes.subarray(pathEnd, end)] };
    at = end;
  }
}
