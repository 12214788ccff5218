import type { LRUCache } from "lru-cache";
import { assert, present } from "../../base/assert.ts";
import { allocateNew } from "../../base/buffer-pool.ts";
import { partitionPoint } from "../../base/search.ts";
import { Serial } from "../../base/serial.ts";
import { type Rewrite, replaceRun } from "../rewrite.ts";
import type { AppendOptions, Entry, SegmentLog } from "../segments.ts";
import { StoreError } from "../store-error.ts";
import type { KeyValues } from "./key-values.ts";
import {
  dropSegment,
  type LogHead,
  putHead,
  putSegment,
  readHead,
  readSealed,
  type SealedFile,
} from "./log-records.ts";
import { OpenSegment, type WriteContext } from "./open-segment.ts";
import {
  createSegmentFile,
  damageAt,
  folderOf,
  loadIndex,
  readEntries,
  removeSegmentFile,
  saveIndex,
  segmentPath,
  segmentPathOf,
} from "./segment-file.ts";
import type { SegmentIndex } from "./segment-index.ts";
import { StagedSegment } from "./staged-segment.ts";
import { storeErrorOf } from "./volume.ts";

export interface LogContext extends WriteContext {
  readonly keyValues: KeyValues;
  /** The indexes of the sealed segments that were read last. */
  readonly indexes: LRUCache<SealedFile, SegmentIndex>;
}

/** A log as a folder of segment files. The key space says which files count. */
export class DiskLog implements SegmentLog {
  sealed: readonly SealedFile[];
  readonly #context: LogContext;
  readonly #name: string;
  #head: LogHead;
  #open: OpenSegment;
  #isFrozen = true;
  #isSpent = false;
  #lastWrite: Promise<unknown> = Promise.resolve();
  /** The work of rewrites that runs beside the log's writes. */
  readonly #staging = new Serial();
  #stagedPath: string | undefined;
  #rewriteCount = 0;

  /** Any earlier handle must have been fenced. */
  static async claim(context: LogContext, name: string, minEpoch: number): Promise<DiskLog> {
    const head = readHead(context.keyValues, name);
    if (!head) throw new StoreError("damaged", `The tables have no record of the log ${name}`);
    const log = new DiskLog(context, name, { ...head, epoch: Math.max(head.epoch + 1, minEpoch) });
    await log.#write(async () => {
      await log.#open.recover();
      if (log.endOffset < log.startOffset) throw damageAt(log.#open.path, log.#open.sizeBytes);
      await log.#removeDropped();
      await context.keyValues.commit([putHead(name, log.#head)]);
    });
    return log;
  }

  private constructor(context: LogContext, name: string, head: LogHead) {
    this.#context = context;
    this.#name = name;
    this.#head = head;
    this.sealed = readSealed(context.keyValues, name);
    this.#open = new OpenSegment(context, segmentPath(name, head.openOffset), head.openOffset);
  }

  get epoch(): number {
    return this.#head.epoch;
  }

  get startOffset(): number {
    return this.#head.startOffset;
  }

  get openOffset(): number {
    return this.#head.openOffset;
  }

  get endOffset(): number {
    return this.#open.endOffset;
  }

  get snapshot(): string | undefined {
    return this.#head.snapshot;
  }

  get note(): string | undefined {
    return this.#head.note;
  }

  async confirm(): Promise<void> {
    this.#checkOwner();
  }

  /** Refuses further writes, and waits for the one under way. */
  async fence(): Promise<void> {
    this.#isSpent = true;
    await this.#lastWrite.catch(() => {});
    await this.#staging.run(async () => {});
  }

  append(entries: readonly Entry[], options: AppendOptions = {}): Promise<void> {
    return this.#write(() => {
      assert(!this.#isFrozen, "a roll follows the claim");
      assert(entries[0]?.baseOffset === this.endOffset, "entries continue the log");
      return this.#open.append(entries, options);
    });
  }

  async read(offset: number, maxBytes: number, allocate = allocateNew): Promise<Entry[]> {
    if (offset < this.#firstOffset) return [];
    const open = this.#open;
    const sealed = this.#sealedAt(offset);
    const path = this.#pathOf(sealed);
    try {
      const index = sealed ? await this.#indexOf(sealed, path) : open.index;
      const span = index.span(offset, maxBytes, (sealed ?? open).sizeBytes);
      return await this.#context.volume.files.use(path, (file) =>
        readEntries(file, path, span, offset, maxBytes, allocate),
      );
    } catch (error) {
      if (offset < this.#firstOffset) return [];
      this.#checkOwner();
      if (path !== this.#pathOf(this.#sealedAt(offset))) return this.read(offset, maxBytes, allocate);
      throw storeErrorOf(`read ${path}`, error);
    }
  }

  roll(summary: string, snapshot: string): Promise<void> {
    return this.#write(async () => {
      const { volume, keyValues, journal } = this.#context;
      const { path, baseOffset, endOffset, sizeBytes } = this.#open;
      const head = { ...this.#head, openOffset: endOffset, snapshot };
      if (sizeBytes === 0) {
        await keyValues.commit([putHead(this.#name, head)]);
      } else {
        const segment = { baseOffset, endOffset, sizeBytes, summary };
        await Promise.all([this.#open.sync(), createSegmentFile(volume, this.#name, endOffset)]);
        await keyValues.commit([putHead(this.#name, head), putSegment(this.#name, segment)]);
        journal.noteSealed(path);
        await this.#saveIndex(this.#open);
        this.sealed = [...this.sealed, segment];
        this.#open = new OpenSegment(this.#context, segmentPath(this.#name, endOffset), endOffset);
      }
      this.#head = head;
      this.#isFrozen = false;
    });
  }

  trim(startOffset: number, note = this.note): Promise<void> {
    return this.#write(async () => {
      const head = {
        ...this.#head,
        startOffset: Math.max(this.startOffset, Math.min(startOffset, this.endOffset)),
        note,
      };
      const dropped = this.sealed.filter(({ endOffset }) => endOffset <= head.startOffset);
      // Under relaxed durability, a power cut must not leave the start beyond the end.
      if (head.startOffset > this.openOffset) await this.#open.sync();
      const drops = dropped.map((segment) => dropSegment(this.#name, segment));
      await this.#context.keyValues.commit([putHead(this.#name, head), ...drops]);
      this.#head = head;
      this.sealed = this.sealed.slice(dropped.length);
      if (dropped.length > 0) await this.#removeDropped();
    });
  }

  rewrite(baseOffset: number): Rewrite {
    assert(this.#stagedPath === undefined, "one rewrite at a time");
    const { volume } = this.#context;
    // The journal replays by path, so the new file must not take the name of an old one.
    const tag = `${this.epoch}-${this.#rewriteCount++}`;
    const staged = new StagedSegment(volume, segmentPath(this.#name, baseOffset, tag), baseOffset);
    this.#stagedPath = staged.path;
    return {
      append: (entries) =>
        this.#staging.run(async () => {
          this.#checkOwner();
          volume.checkTrusted();
          await staged.append(entries).catch((cause: unknown) => {
            throw storeErrorOf(`write ${staged.path}`, cause);
          });
        }),
      commit: (summary) => {
        const { endOffset, sizeBytes } = staged;
        return this.#write(() => this.#replace({ baseOffset, endOffset, sizeBytes, summary, tag }, staged));
      },
      close: () =>
        this.#staging.run(async () => {
          this.#stagedPath = undefined;
          // A spent handle does not know which files count.
          if (!this.#isSpent) await this.#removeDropped();
        }),
    };
  }

  async #replace(segment: SealedFile, staged: StagedSegment): Promise<"replaced" | "stale"> {
    const run = replaceRun(this.sealed, segment);
    if (!run) return "stale";
    await this.#saveIndex(staged);
    const drops = run.replaced.slice(1).map((replaced) => dropSegment(this.#name, replaced));
    await this.#context.keyValues.commit([putSegment(this.#name, segment), ...drops]);
    this.sealed = run.sealed;
    return "replaced";
  }

  async #saveIndex({ path, index, sizeBytes }: OpenSegment | StagedSegment): Promise<void> {
    const { volume, logger } = this.#context;
    await saveIndex(volume, path, index, sizeBytes).catch((err: unknown) =>
      logger.warn({ err }, "Cannot save an index"),
    );
  }

  #sealedAt(offset: number): SealedFile | undefined {
    return this.sealed[partitionPoint(this.sealed, ({ endOffset }) => endOffset <= offset)];
  }

  /** The path of a sealed segment, or else of the open one. */
  #pathOf(sealed: SealedFile | undefined): string {
    return sealed ? segmentPath(this.#name, sealed.baseOffset, sealed.tag) : this.#open.path;
  }

  get #firstOffset(): number {
    return this.sealed[0]?.baseOffset ?? this.openOffset;
  }

  #checkOwner(): void {
    if (this.#isSpent) throw new StoreError("fenced", `This handle no longer owns the log ${this.#name}`);
  }

  async #write<T>(write: () => Promise<T>): Promise<T> {
    this.#checkOwner();
    this.#context.volume.checkTrusted();
    const writing = write();
    this.#lastWrite = writing;
    try {
      return await writing;
    } catch (cause) {
      const error = storeErrorOf(`write the log ${this.#name}`, cause);
      if (error.failure === "unknown") this.#isSpent = true;
      throw error;
    }
  }

  async #indexOf(segment: SealedFile, path: string): Promise<SegmentIndex> {
    const { indexes, volume } = this.#context;
    if (!indexes.has(segment)) indexes.set(segment, await loadIndex(volume, path, segment));
    return present(indexes.get(segment), "the index just loaded");
  }

  /** Removes the files below the open segment that do not count. What a crash or an error leaves goes the next time. */
  async #removeDropped(): Promise<void> {
    const { volume, logger } = this.#context;
    try {
      for (const file of await volume.disk.list(folderOf(this.#name))) {
        const baseOffset = Number.parseInt(file, 10);
        const path = segmentPathOf(this.#name, file);
        const counts = path === this.#stagedPath || path === this.#pathOf(this.#sealedAt(baseOffset));
        if (baseOffset < this.openOffset && !counts) await removeSegmentFile(volume, path);
      }
    } catch (err) {
      logger.warn({ err, log: this.#name }, "Cannot remove a dropped segment");
    }
  }
}
