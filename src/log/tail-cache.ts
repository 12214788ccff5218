import type { Allocate } from "../base/buffer-pool.ts";
import { partitionPoint } from "../base/search.ts";
import { KIB } from "../base/units.ts";
import { copyEntries } from "../store/entries.ts";
import type { Entry } from "../store/segments.ts";

/** An entry takes at least this much of the ring, which bounds their number too. */
const MIN_SLOT_BYTES = KIB;

/** Recent entries of one log, in order. Their bytes lie in the ring, and last only until the next `add`. */
export type Tail = Entry[];

/** Keeps the newest entries of all partitions in one ring, so that consumers who keep up never touch the store. */
export class TailCache {
  readonly #ring: Buffer;
  /** One for each cached entry, oldest first. A position counts bytes from the first `add`, and never wraps. */
  #slots: { readonly tail: Tail; readonly position: number }[] = [];
  #position = 0;

  constructor(sizeBytes: number) {
    this.#ring = Buffer.allocUnsafeSlow(Math.floor(sizeBytes));
  }

  add(tail: Tail, entries: readonly Entry[]): void {
    const ringBytes = this.#ring.length;
    for (const { baseOffset, endOffset, bytes } of entries) {
      const slotBytes = Math.max(bytes.length, MIN_SLOT_BYTES);
      if (slotBytes > ringBytes) continue;
      const roomBytes = ringBytes - (this.#position % ringBytes);
      const position = this.#position + (slotBytes > roomBytes ? roomBytes : 0);
      this.#position = position + slotBytes;
      while ((this.#slots[0]?.position ?? Infinity) < this.#position - ringBytes) this.#slots.shift()?.tail.shift();

      const start = position % ringBytes;
      tail.push({ baseOffset, endOffset, bytes: this.#ring.subarray(start, start + bytes.copy(this.#ring, start)) });
      this.#slots.push({ tail, position });
    }
  }

  /** Forgets a tail's entries below `offset`. */
  dropBelow(tail: Tail, offset: number): void {
    let leftCount = partitionPoint(tail, ({ baseOffset }) => baseOffset < offset);
    if (leftCount === 0) return;
    tail.splice(0, leftCount);
    this.#slots = this.#slots.filter((slot) => slot.tail !== tail || leftCount-- <= 0);
  }
}

/** Reads as SegmentLog.read does, or gives nothing if the tail does not hold `offset`. */
export function readTail(tail: Tail, offset: number, maxBytes: number, allocate: Allocate): Entry[] | undefined {
  const first = partitionPoint(tail, ({ endOffset }) => endOffset <= offset);
  let sizeBytes = 0;
  let end = first;
  for (let entry = tail[end]; entry; entry = tail[++end]) {
    if (entry.baseOffset > offset || (end > first && sizeBytes + entry.bytes.length > maxBytes)) break;
    sizeBytes += entry.bytes.length;
    offset = entry.endOffset;
  }
  return end === first ? undefined : copyEntries(tail.slice(first, end), allocate);
}
