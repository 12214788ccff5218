import { present } from "../../base/assert.ts";
import { partitionPoint } from "../../base/search.ts";
import { MIB } from "../../base/units.ts";
import { ObjectError } from "../../objects/object-store.ts";
import { abortedBetween } from "../aborted.ts";
import { entriesBetween } from "../entries-between.ts";
import type { LogConfig } from "../log-config.ts";
import type { LogState } from "../log-state.ts";
import { endOffsetOf, newestMsOf, type SegmentSummary, type Stretch } from "../segment-summary.ts";
import { deleteBelow } from "./delete-below.ts";
import { type Manifest, nextPage, withObjects } from "./manifest.ts";
import { type Encoded, encodePage, keyBound, keyOf, ObjectWriter } from "./object-format.ts";
import type { TieredLog } from "./tiered-log.ts";

/** An object is built in memory, so a larger segment of the store becomes several. */
export const MAX_OBJECT_BYTES = 16 * MIB;

/** The partition, as its offload sees it. */
interface Offloadable {
  readonly log: TieredLog;
  readonly state: LogState;
  readonly config: () => LogConfig;
  /** Runs a task between the partition's other writes. */
  readonly write: <T>(task: () => Promise<T>) => Promise<T>;
}

/**
 * A partition's writes to object storage. An object is stored before the manifest names it, and deleted only once the
 * durable start has passed it. That start never falls, so even an owner that has been replaced deletes nothing in use.
 */
export class Offload {
  readonly #target: Offloadable;
  #sweptBound: string | undefined;

  constructor(target: Offloadable) {
    this.#target = target;
  }

  /** Whether a step has anything to do now. */
  get isDue(): boolean {
    const { manifest, home } = this.#target.log;
    if (!home.tier.writes.pausedBy && this.#nextSegment()) return true;
    if (!home.tier.deletes.pausedBy && this.#sweepBound()) return true;
    return manifest?.objects[0]?.kind === "page";
  }

  /** Does a bounded piece of the work, and says whether more is waiting. The caller runs one at a time. */
  async step(): Promise<boolean> {
    const { writes, deletes } = this.#target.log.home.tier;
    const hasCopied = this.#nextSegment() !== undefined && (await writes.attempt(() => this.#copy()));
    await this.#openFirstPage();
    const bound = this.#sweepBound();
    const hasSwept = bound !== undefined && (await deletes.attempt(() => this.#sweep(bound)));
    return (hasCopied || hasSwept) && this.isDue;
  }

  /** Only what no open transaction reaches into is copied, so that an object can list all of its aborted ones. */
  #nextSegment(): SegmentSummary | undefined {
    const { log, state, config } = this.#target;
    if (!config().tiering?.isCopying) return undefined;
    const { copiedOffset } = log;
    const segment = state.sealed[partitionPoint(state.sealed, (each) => endOffsetOf(each) <= copiedOffset)];
    return segment && endOffsetOf(segment) <= (state.firstUnstableOffset ?? Infinity) ? segment : undefined;
  }

  async #copy(): Promise<void> {
    const { log, write } = this.#target;
    const { tier, topicFolder } = log.home;
    if (log.manifest?.locations[0] !== tier.location) {
      await tier.folders.register(topicFolder);
      await write(() => log.record(writtenTo(tier.location, log.manifest ?? newManifest(log.startOffset))));
    }
    const { generation } = present(log.manifest, "the manifest");
    // A clean from before the tier was turned on may still be replacing a segment.
    const segment = await write(async () => this.#nextSegment());
    const encoded = segment && (await this.#encode(segment));
    if (!encoded) return;
    await this.#store(encoded, generation, segment.maxBatchBytes);
    const page = nextPage(log.manifest?.objects ?? []);
    if (page) await this.#store(encodePage(page), generation, 0);
  }

  /** The next object of the segment. Nothing, if a trim overtakes it or the tier is turned off. */
  async #encode({ stretches, lastWriteMs }: SegmentSummary): Promise<Encoded | undefined> {
    const { log, state, config } = this.#target;
    const { copiedOffset } = log;
    let sizeBytes = 0;
    const blocks: Stretch[] = stretches
      .filter(({ endOffset }) => endOffset > copiedOffset)
      .filter((stretch, at) => (sizeBytes += stretch.sizeBytes) <= MAX_OBJECT_BYTES || at === 0);
    const [first, last] = [blocks[0], blocks.at(-1)];
    if (!first || !last) return undefined;

    const writer = new ObjectWriter({
      blocks,
      aborted: abortedBetween(state.aborted, first.baseOffset, last.endOffset),
    });
    for (const { baseOffset, endOffset, sizeBytes } of blocks) {
      const batches: Buffer[] = [];
      for await (const { bytes } of entriesBetween(log.local, baseOffset, endOffset)) batches.push(bytes);
      if (log.startOffset >= last.endOffset || !config().tiering) return undefined;
      writer.addPart(batches, sizeBytes);
    }
    const maxTimestampMs = Math.max(...blocks.map((block) => block.maxTimestampMs));
    return writer.finish("segment", blocks, newestMsOf({ maxTimestampMs, lastWriteMs }));
  }

  async #store({ object, bytes }: Encoded, generation: number, batchBytes: number): Promise<void> {
    const { tier, folder } = this.#target.log.home;
    await (await tier.objects()).put(keyOf(folder, generation, object), bytes);
    await this.#amend(generation, (manifest) => {
      return { ...withObjects(manifest, [object]), maxBatchBytes: Math.max(manifest.maxBatchBytes, batchBytes) };
    });
  }

  /** Retention takes a page whole or not at all, so the oldest is listed by its segments again. */
  async #openFirstPage(): Promise<void> {
    const { manifest, reader } = this.#target.log;
    const page = manifest?.objects[0];
    if (!manifest || page?.kind !== "page") return;
    try {
      const segments = await reader.segmentsOf(page);
      await this.#amend(manifest.generation, (latest) => withObjects(latest, segments));
    } catch (error) {
      // The reader has logged it.
      if (!(error instanceof ObjectError)) throw error;
    }
  }

  /** Changes the manifest, unless the tier has been turned off since `generation`. */
  #amend(generation: number, change: (manifest: Manifest) => Manifest): Promise<void> {
    const { log, write } = this.#target;
    return write(async () => {
      if (log.manifest?.generation === generation) await log.record(change(log.manifest));
    });
  }

  /** The key below which objects are of no more use, if they have not been deleted yet. */
  #sweepBound(): string | undefined {
    const { manifest, home } = this.#target.log;
    if (!manifest) return undefined;
    const bound = keyBound(
      home.folder,
      manifest.generation,
      this.#target.config().tiering ? manifest.startOffset + 1 : 0,
    );
    return bound === this.#sweptBound ? undefined : bound;
  }

  async #sweep(bound: string): Promise<void> {
    const { tier, folder } = this.#target.log.home;
    if (await deleteBelow(await tier.objects(), folder, bound)) this.#sweptBound = bound;
  }
}

function newManifest(startOffset: number): Manifest {
  return { startOffset, generation: 0, locations: [], maxBatchBytes: 0, objects: [] };
}

function writtenTo(location: string, manifest: Manifest): Manifest {
  return { ...manifest, locations: [...new Set([location, ...manifest.locations])] };
}
