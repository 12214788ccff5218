// What a partition has in the cold tier. It is the note of its log, so that the log's fencing covers it.
import { StoreError } from "../../store/store-error.ts";
import type { Extent } from "../retention.ts";

const FORMAT = 1;
/** This many segments are listed in one page, which keeps a manifest of 100,000 of them under 100 KB. */
export const PAGE_SEGMENTS = 256;

/** A segment holds batches. A page lists segments. */
export interface ColdObject extends Extent {
  readonly kind: "segment" | "page";
  readonly baseOffset: number;
  readonly maxTimestampMs: number;
  /** The size of its first part: a segment's index, or all of a page. */
  readonly headBytes: number;
  /** Follows from its content. */
  readonly tag: string;
}

export interface Manifest {
  /** Where the partition starts, in either tier. */
  readonly startOffset: number;
  /** Rises when the tier is turned off, which disowns every object so far. */
  readonly generation: number;
  /** Each that objects were written to, the latest first. */
  readonly locations: readonly string[];
  readonly maxBatchBytes: number;
  /** In order, without a gap. The first holds `startOffset`. */
  readonly objects: readonly ColdObject[];
}

export type Row = [
  kind: ColdObject["kind"],
  baseOffset: number,
  endOffset: number,
  sizeBytes: number,
  maxTimestampMs: number,
  newestMs: number,
  headBytes: number,
  tag: string,
];

export function rowOf(object: ColdObject): Row {
  const { kind, baseOffset, endOffset, sizeBytes, maxTimestampMs, newestMs, headBytes, tag } = object;
  return [kind, baseOffset, endOffset, sizeBytes, maxTimestampMs, newestMs, headBytes, tag];
}

export function objectOf(row: Row): ColdObject {
  const [kind, baseOffset, endOffset, sizeBytes, maxTimestampMs, newestMs, headBytes, tag] = row;
  return { kind, baseOffset, endOffset, sizeBytes, maxTimestampMs, newestMs, headBytes, tag };
}

export function encodeManifest(manifest: Manifest): string {
  const objects = manifest.objects.filter(({ endOffset }) => endOffset > manifest.startOffset);
  return JSON.stringify({ format: FORMAT, ...manifest, objects: objects.map(rowOf) });
}

export function decodeManifest(note: string): Manifest {
  try {
    const { format, objects, ...rest } = JSON.parse(note) as Omit<Manifest, "objects"> & {
      format: number;
      objects: Row[];
    };
    if (format === FORMAT) return { ...rest, objects: objects.map(objectOf) };
  } catch (cause) {
    throw new StoreError("damaged", "The list of its cold segments is unreadable", { cause });
  }
  throw new StoreError("damaged", "The list of its cold segments is in a newer format. Upgrade Korvet");
}

/** The segments that are due to become a page. The oldest never are, since retention looks at them one by one. */
export function nextPage(objects: readonly ColdObject[]): ColdObject[] | undefined {
  const first = objects.findLastIndex(({ kind }) => kind === "page") + 1 || PAGE_SEGMENTS;
  return objects.length >= first + PAGE_SEGMENTS ? objects.slice(first, first + PAGE_SEGMENTS) : undefined;
}

/** Puts `others` in place of the objects that have their offsets. */
export function withObjects(manifest: Manifest, others: readonly ColdObject[]): Manifest {
  const [baseOffset, endOffset] = [others[0]?.baseOffset ?? 0, others.at(-1)?.endOffset ?? 0];
  const before = manifest.objects.filter((object) => object.endOffset <= baseOffset);
  const after = manifest.objects.filter((object) => object.baseOffset >= endOffset);
  return { ...manifest, objects: [...before, ...others, ...after] };
}
