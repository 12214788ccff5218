import { assert } from "../../base/assert.ts";
import { allocateNew } from "../../base/buffer-pool.ts";
import { partitionPoint } from "../../base/search.ts";
import { copyEntries, endOfEntries, sizeOfEntries } from "../entries.ts";
import { type Rewrite, replaceRun } from "../rewrite.ts";
import type { AppendOptions, Entry, SealedSegment, SegmentLog } from "../segments.ts";
import { StoreError } from "../store-error.ts";
import { addToBlocks, readLimit } from "./blocks.ts";
import { type LogKeys, randomId } from "./keys.ts";
import type { Link } from "./link.ts";
import { type LogRecord, type Sealed, type Segment, segmentField, segmentValue } from "./log-record.ts";
import type { Ownership } from "./ownership.ts";
import { scripts } from "./scripts.ts";
import type { Stage } from "./stage.ts";
import { fieldsOf, SEAL, type StreamEntry, soundEntries } from "./stream-entry.ts";

/** A claimed log, each of whose segments is a stream. */
export class RedisLog implements SegmentLog {
  readonly epoch: number;
  startOffset: number;
  snapshot: string | undefined;
  note: string | undefined;
  readonly #link: Link;
  readonly #keys: LogKeys;
  readonly #ownership: Ownership;
  readonly #stage: Stage;
  #sealed: readonly Sealed[];
  #open: Segment;
  #isFrozen = true;
  /** The last write that may have dropped a stream. */
  #lastDrop: Promise<unknown> = Promise.resolve();

  constructor(link: Link, keys: LogKeys, ownership: Ownership, stage: Stage, record: LogRecord) {
    this.#link = link;
    this.#keys = keys;
    this.#ownership = ownership;
    this.#stage = stage;
    this.epoch = record.epoch;
    this.startOffset = record.startOffset;
    this.snapshot = record.snapshot;
    this.note = record.note;
    this.#sealed = record.sealed;
    this.#open = record.open;
  }

  get sealed(): readonly SealedSegment[] {
    return this.#sealed;
  }

  get openOffset(): number {
    return this.#open.baseOffset;
  }

  get endOffset(): number {
    return this.#open.endOffset;
  }

  confirm(): Promise<void> {
    return this.#ownership.confirm();
  }

  async append(entries: readonly Entry[], { useReserve = false }: AppendOptions = {}): Promise<void> {
    assert(!this.#isFrozen, "a claimed log is rolled before it takes appends");
    if (entries.length === 0) return;
    const endOffset = endOfEntries(entries, this.endOffset);
    const bytes = sizeOfEntries(entries);
    const key = this.#keyOf(this.#open);
    const add = useReserve ? scripts.appendWhenFull([key], []) : ["XADD", key, "NOMKSTREAM"];
    const command = [...add, `${endOffset}-0`, ...fieldsOf(entries)];
    const id = await this.#ownership.append(command, bytes, useReserve);
    if (id === null) throw await this.#damage(`The stream ${this.#keyOf(this.#open)} is missing.`);
    addToBlocks(this.#open.blocks, endOffset, bytes);
    this.#open = { ...this.#open, endOffset };
  }

  async read(offset: number, maxBytes: number, allocate = allocateNew): Promise<Entry[]> {
    this.#ownership.require();
    assert(offset < this.endOffset, "a read starts below the end");
    const segment = this.#segmentAt(offset);
    if (!segment) return [];
    // Blocks hold only what was acknowledged, so an append in flight lies past the limit.
    const limit = readLimit(segment, offset, maxBytes) ?? segment.endOffset;
    const command = ["XRANGE", this.#keyOf(segment), `${offset + 1}-0`, `${limit}-0`];
    const entries = await this.#link.readStream(command, (reply: StreamEntry[]) =>
      copyEntries(soundEntries(reply, offset, maxBytes), allocate),
    );
    if (entries.length > 0) return entries;

    await this.#lastDrop;
    if (this.#segmentAt(offset)?.streamId !== segment.streamId) return this.read(offset, maxBytes, allocate);
    throw await this.#damage(`Offset ${offset} in ${this.#keyOf(segment)} is missing or fails its checksum.`);
  }

  async roll(summary: string, snapshot: string): Promise<void> {
    const { endOffset } = this;
    const sealed = endOffset > this.openOffset ? [{ ...this.#open, summary }] : [];
    const next = { streamId: randomId(), baseOffset: endOffset, endOffset, blocks: [] };
    const command = scripts.roll(
      [this.#keys.record, this.#keys.streams, this.#keyOf(this.#open), this.#keyOf(next)],
      [this.#ownership.claimId, next.streamId, endOffset, snapshot, SEAL].concat(
        sealed.flatMap((segment) => [segmentField(segment), segmentValue(segment)]),
      ),
    );
    const outcome = await this.#ownership.write<"done" | "missing">(command);
    if (outcome === "missing") throw new StoreError("damaged", `The stream ${this.#keyOf(this.#open)} is missing.`);
    this.#sealed = [...this.#sealed, ...sealed];
    this.#open = next;
    this.snapshot = snapshot;
    this.#isFrozen = false;
  }

  trim(startOffset: number, note?: string): Promise<void> {
    const trimming = this.#trim(Math.max(this.startOffset, Math.min(startOffset, this.endOffset)), note);
    this.#lastDrop = trimming.catch(() => {});
    return trimming;
  }

  rewrite(baseOffset: number): Rewrite {
    return {
      append: (entries) => this.#stage.append(baseOffset, entries),
      commit: (summary) => {
        const replacing = this.#replace(summary);
        this.#lastDrop = replacing.catch(() => {});
        return replacing;
      },
      close: () => this.#stage.clear().catch(() => {}),
    };
  }

  async #replace(summary: string): Promise<"replaced" | "stale"> {
    const next = { ...this.#stage.segment, summary };
    const run = replaceRun(this.#sealed, next);
    if (!run) return "stale";
    await this.#stage.replace(run.replaced, next);
    this.#sealed = run.sealed;
    return "replaced";
  }

  async #trim(startOffset: number, note: string | undefined): Promise<void> {
    const dropped = this.#sealed.filter(({ endOffset }) => endOffset <= startOffset);
    if (startOffset === this.startOffset && dropped.length === 0 && note === undefined) return;
    const command = scripts.trim(
      [this.#keys.record, this.#keys.streams, ...dropped.map((segment) => this.#keyOf(segment))],
      [
        this.#ownership.claimId,
        startOffset,
        note ?? "",
        ...dropped.flatMap((segment) => [segmentField(segment), segment.streamId]),
      ],
    );
    await this.#ownership.write(command);
    this.startOffset = startOffset;
    this.note = note ?? this.note;
    this.#sealed = this.#sealed.slice(dropped.length);
  }

  /** The segment that holds `offset`, unless it has been dropped. */
  #segmentAt(offset: number): Segment | undefined {
    if (offset >= this.openOffset) return this.#open;
    const index = partitionPoint(this.#sealed, ({ baseOffset }) => baseOffset <= offset) - 1;
    return this.#sealed[index];
  }

  #keyOf({ streamId }: Segment): string {
    return this.#keys.stream(streamId);
  }

  /** Data that is gone is damage only while the log is ours: a later owner may have dropped it. */
  async #damage(message: string): Promise<StoreError> {
    await this.confirm();
    return new StoreError("damaged", message);
  }
}
