import { present } from "../base/assert.ts";
import { partitionPoint } from "../base/search.ts";
import { KIB } from "../base/units.ts";
import type { Entry } from "../store/segments.ts";

const ENTRY_OVERHEAD_BYTES = KIB;

/** Recent entries of one log, in order. */
export type Tail = Entry[];

/** Keeps the newest entries of all partitions in memory, so that consumers who keep up never touch the store. */
export class TailCache {
  readonly #limitBytes: number;
  /** One item for each cached entry, oldest first: the tail that it is in. */
  #ages: Tail[] = [];
  /** An entry is a slice that keeps its whole request alive, so requests are what is counted. */
  readonly #sliceCounts = new Map<ArrayBufferLike, number>();
  #usedBytes = 0;

  constructor(limitBytes: number) {
    this.#limitBytes = limitBytes;
  }

  add(tail: Tail, entries: readonly Entry[]): void {
    for (const entry of entries) {
      tail.push(entry);
      this.#ages.push(tail);
      this.#count(entry, 1);
    }
    while (this.#usedBytes > this.#limitBytes) this.#count(present(this.#ages.shift()?.shift(), "a cached entry"), -1);
  }

  /** Forgets a tail's entries below `offset`. */
  dropBelow(tail: Tail, offset: number): void {
    let leftCount = partitionPoint(tail, ({ baseOffset }) => baseOffset < offset);
    if (leftCount === 0) return;
    for (const entry of tail.splice(0, leftCount)) this.#count(entry, -1);
    this.#ages = this.#ages.filter((owner) => owner !== tail || leftCount-- <= 0);
  }

  #count({ bytes: { buffer } }: Entry, change: 1 | -1): void {
    const before = this.#sliceCounts.get(buffer) ?? 0;
    const after = before + change;
    if (after === 0) this.#sliceCounts.delete(buffer);
    else this.#sliceCounts.set(buffer, after);
    this.#usedBytes += change * (ENTRY_OVERHEAD_BYTES + (before === 0 || after === 0 ? buffer.byteLength : 0));
  }
}

/** Reads as SegmentLog.read does, or gives nothing if the tail does not hold `offset`. */
export function readTail(tail: Tail, offset: number, maxBytes: number): Entry[] | undefined {
  const first = partitionPoint(tail, ({ endOffset }) => endOffset <= offset);
  let sizeBytes = 0;
  let end = first;
  for (let entry = tail[end]; entry; entry = tail[++end]) {
    sizeBytes += entry.bytes.length;
    if (entry.baseOffset > offset || (end > first && sizeBytes > maxBytes)) break;
    offset = entry.endOffset;
  }
  return end > first ? tail.slice(first, end) : undefined;
}
