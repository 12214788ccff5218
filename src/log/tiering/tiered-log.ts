import { present } from "../../base/assert.ts";
import type { Allocate } from "../../base/buffer-pool.ts";
import type { Entry, SegmentLog } from "../../store/segments.ts";
import { type Extent, extentOf } from "../retention.ts";
import { baseOffsetOf, endOffsetOf, type SegmentSummary, type Stretch } from "../segment-summary.ts";
import { ColdReader } from "./cold-reader.ts";
import type { ColdTier } from "./cold-tier.ts";
import { decodeManifest, encodeManifest, type Manifest } from "./manifest.ts";

/** Where a partition's objects go. */
export interface ColdHome {
  readonly tier: ColdTier;
  readonly topicFolder: string;
  readonly folder: string;
}

/**
 * A log in the store, and before it whatever has moved to the cold tier. The two overlap where a segment has been
 * copied and not yet dropped. Its writes are the store's: the caller runs one at a time.
 */
export class TieredLog {
  readonly local: SegmentLog;
  readonly home: ColdHome;
  #reader: ColdReader | undefined;
  #note: string | undefined;
  #manifest: Manifest | undefined;

  constructor(local: SegmentLog, home: ColdHome) {
    this.local = local;
    this.home = home;
    const { objects, locations: [location] = [] } = this.manifest ?? {};
    if (location && objects?.length) home.tier.noteLastLocation(location);
  }

  /** Missing if the partition has never used the cold tier. It changes at the very moment that the store's log does. */
  get manifest(): Manifest | undefined {
    const { note } = this.local;
    if (note !== undefined && note !== this.#note) {
      this.#manifest = decodeManifest(note);
      this.#note = note;
    }
    return this.#manifest;
  }

  get startOffset(): number {
    return (this.manifest ?? this.local).startOffset;
  }

  /** Where the cold tier's part ends. At the start, if it has none. */
  get copiedOffset(): number {
    return this.manifest?.objects.at(-1)?.endOffset ?? this.startOffset;
  }

  get reader(): ColdReader {
    this.#reader ??= new ColdReader(this.home.tier, this.home.folder, () => present(this.manifest, "the manifest"));
    return this.#reader;
  }

  /** As `SegmentLog.read`, from either tier. */
  async read(offset: number, maxBytes: number, allocate?: Allocate): Promise<Entry[]> {
    const isLocal = offset >= this.local.startOffset || !this.manifest;
    const entries = isLocal ? await this.local.read(offset, maxBytes, allocate) : [];
    return entries.length > 0 || !this.manifest ? entries : this.reader.read(offset, maxBytes, this.local.startOffset);
  }

  /** All of the log in order, given the store's segments. One that `opens` comes as its parts. Some may come twice. */
  async *stretches(segments: readonly SegmentSummary[], opens: (stretch: Stretch) => boolean): AsyncIterable<Stretch> {
    const { startOffset } = this.local;
    const cold =
      startOffset > this.startOffset && this.manifest?.objects.filter(({ baseOffset }) => baseOffset < startOffset);
    if (cold) yield* this.reader.stretches(cold, opens);
    for (const segment of segments) {
      const whole = { ...segment, baseOffset: baseOffsetOf(segment), endOffset: endOffsetOf(segment) };
      if (whole.sizeBytes > 0) yield* opens(whole) ? segment.stretches : [whole];
    }
  }

  /** All of the log as retention sees it, given the store's segments. Each byte counts once. */
  extents(segments: readonly SegmentSummary[]): Extent[] {
    const objects = this.manifest?.objects ?? [];
    const copiedOffset = objects.at(-1)?.endOffset ?? 0;
    const uncopied = segments.map((segment) => {
      const extent = extentOf(segment);
      const copied = segment.stretches.filter(({ endOffset }) => endOffset <= copiedOffset);
      return { ...extent, sizeBytes: copied.reduce((left, { sizeBytes }) => left - sizeBytes, extent.sizeBytes) };
    });
    return [...objects, ...uncopied.filter(({ sizeBytes }) => sizeBytes > 0)];
  }

  /** Deletes what lies below `startOffset` in both tiers. The objects go later. */
  trim(startOffset: number): Promise<void> {
    const { manifest } = this;
    return this.local.trim(startOffset, manifest && encodeManifest({ ...manifest, startOffset }));
  }

  record(manifest: Manifest): Promise<void> {
    return this.local.trim(this.local.startOffset, encodeManifest(manifest));
  }
}
