import { partitionPoint } from "../../base/search.ts";
import { ObjectError } from "../../objects/object-store.ts";
import type { Entry } from "../../store/segments.ts";
import type { AbortedTransaction } from "../aborted.ts";
import type { Stretch } from "../segment-summary.ts";
import type { ColdTier } from "./cold-tier.ts";
import { type ColdObject, type Manifest, objectOf } from "./manifest.ts";
import { CHECKSUM_BYTES, decodeBlock, decodeHead, type Head, keyOf } from "./object-format.ts";

const READ_AHEAD_BLOCKS = 8;
const MAX_READERS = 16;

interface Block extends Stretch {
  readonly segment: ColdObject;
  readonly position: number;
  readonly cacheKey: string;
}

/** Reads one partition's objects. What a trim takes meanwhile reads as empty; any other failure is an ObjectError. */
export class ColdReader {
  readonly #tier: ColdTier;
  readonly #folder: string;
  readonly #manifest: () => Manifest;
  /** Where the latest reads ended. One that goes on from there is likely to go further. */
  readonly #nextOffsets: number[] = [];

  constructor(tier: ColdTier, folder: string, manifest: () => Manifest) {
    this.#tier = tier;
    this.#folder = folder;
    this.#manifest = manifest;
  }

  /** As `SegmentLog.read`, within one segment. It waits for one block, and reads ahead no further than `endOffset`. */
  async read(offset: number, maxBytes: number, endOffset: number): Promise<Entry[]> {
    const entries = await this.#entriesOf(await this.#blocksFrom(offset), offset, maxBytes);
    const nextOffset = entries.at(-1)?.endOffset ?? endOffset;
    const reader = this.#nextOffsets.indexOf(offset);
    if (reader >= 0 || this.#nextOffsets.length >= MAX_READERS) this.#nextOffsets.splice(Math.max(reader, 0), 1);
    this.#nextOffsets.push(nextOffset);
    // The read that needs these blocks will meet the same error, and report it.
    if (reader >= 0) this.#readAhead(nextOffset, endOffset).catch(() => {});
    return entries;
  }

  /** Those that have records in the segment that holds `offset`. */
  async abortedAround(offset: number): Promise<readonly AbortedTransaction[]> {
    const segment = await this.#segmentAt(offset);
    return (segment && (await this.#head(segment)).aborted) ?? [];
  }

  async segmentsOf(page: ColdObject): Promise<ColdObject[]> {
    return (await this.#head(page)).segments?.map(objectOf) ?? [];
  }

  /** The objects in order, each replaced by its segments or blocks if `opens` says so. */
  async *stretches(objects: readonly ColdObject[], opens: (stretch: Stretch) => boolean): AsyncIterable<Stretch> {
    for (const object of objects) {
      if (object.endOffset <= this.#manifest().startOffset) continue;
      if (!opens(object)) yield object;
      else if (object.kind === "page") yield* this.stretches(await this.segmentsOf(object), opens);
      else yield* (await this.#head(object)).blocks ?? [];
    }
  }

  async #entriesOf(blocks: readonly Block[], offset: number, maxBytes: number): Promise<Entry[]> {
    const cache = this.#tier.blocks;
    const entries: Entry[] = [];
    let sizeBytes = 0;
    for (const block of blocks) {
      const loaded = cache.peek(block.cacheKey);
      if (!loaded && block !== blocks[0]) break;
      const found = loaded ?? (await this.#tier.awaitRead(() => this.#loadBlock(block)));
      for (const entry of found) {
        if (entry.endOffset <= offset) continue;
        sizeBytes += entry.bytes.length;
        if (entries.length > 0 && sizeBytes > maxBytes) return entries;
        entries.push(entry);
      }
      cache.drop(block.cacheKey);
      if (found.length === 0) break;
    }
    return entries;
  }

  async #readAhead(offset: number, endOffset: number): Promise<void> {
    for (let leftCount = READ_AHEAD_BLOCKS; leftCount > 0 && offset < endOffset; ) {
      const blocks = (await this.#blocksFrom(offset)).slice(0, leftCount);
      for (const block of blocks) {
        if (!this.#tier.blocks.hasRoomForGuess || this.#tier.reads.pausedBy) return;
        this.#loadBlock(block).catch(() => {});
      }
      leftCount -= blocks.length;
      offset = blocks.at(-1)?.endOffset ?? endOffset;
    }
  }

  /** From the one that holds `offset` to the end of its segment. */
  async #blocksFrom(offset: number): Promise<Block[]> {
    const segment = await this.#segmentAt(offset);
    if (!segment) return [];
    const key = this.#keyOf(segment);
    let end = segment.headBytes;
    const blocks = ((await this.#head(segment)).blocks ?? []).map((stretch) => {
      const position = end;
      end += stretch.sizeBytes + CHECKSUM_BYTES;
      return { ...stretch, segment, position, cacheKey: `${key} ${position}` };
    });
    return blocks.filter(({ endOffset }) => endOffset > offset);
  }

  async #segmentAt(offset: number, objects = this.#manifest().objects): Promise<ColdObject | undefined> {
    const object = objects[partitionPoint(objects, ({ endOffset }) => endOffset <= offset)];
    if (!object || object.baseOffset > offset) return undefined;
    return object.kind === "page" ? this.#segmentAt(offset, await this.segmentsOf(object)) : object;
  }

  async #head(object: ColdObject): Promise<Head> {
    const key = this.#keyOf(object);
    const fetch = async (): Promise<Head> => {
      const part = await this.#part(object, 0, object.headBytes);
      const head = part ? decodeHead(part) : {};
      if (head) return head;
      throw new ObjectError("refused", `${key} is in a newer format. Upgrade Korvet.`);
    };
    const { heads } = this.#tier;
    return heads.peek(key) ?? this.#tier.awaitRead(() => heads.load(key, object.headBytes, fetch));
  }

  #loadBlock({ segment, position, cacheKey, sizeBytes, baseOffset }: Block): Promise<Entry[]> {
    return this.#tier.blocks.load(cacheKey, sizeBytes, async () => {
      const part = await this.#part(segment, position, position + sizeBytes + CHECKSUM_BYTES);
      return part ? decodeBlock(part, baseOffset) : [];
    });
  }

  async #part(object: ColdObject, start: number, end: number): Promise<Buffer | undefined> {
    try {
      return await this.#tier.getPart(this.#keyOf(object), { start, end }, this.#manifest().locations);
    } catch (error) {
      if (object.endOffset <= this.#manifest().startOffset) return undefined;
      throw error;
    }
  }

  #keyOf(object: ColdObject): string {
    return keyOf(this.#folder, this.#manifest().generation, object);
  }
}
