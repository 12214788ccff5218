import type { Room } from "../store.ts";
import type { Info } from "./info.ts";

// The rest of maxmemory is for replies to readers, commits, and whatever else shares the server.
const APPEND_SHARE = 0.9;
// Redis can take this much more memory than the payload.
const OVERHEAD = 1.25;
// Without maxmemory nothing is refused, but a rewrite of the append-only file can double Redis's memory.
const MACHINE_SHARE = 0.5;
const SHORT_SHARE = 1 / 3;

/** How much more may be appended to a Redis with `maxmemory`: the last measurement, less what was sent since. */
export class Headroom {
  #freeBytes = Number.POSITIVE_INFINITY;
  #capacityBytes = Number.POSITIVE_INFINITY;
  #usedBytes = 0;
  #unmeasuredBytes = 0;
  #inFlightBytes = 0;

  /** Whether the last measurement found no room. */
  get isFull(): boolean {
    return this.#freeBytes <= 0;
  }

  /** Whether an append may go ahead without a fresh measurement. */
  get hasRoom(): boolean {
    return this.#freeBytes > this.#unmeasuredBytes * OVERHEAD;
  }

  get room(): Room {
    const spareBytes = Math.max(0, this.#capacityBytes - this.#usedBytes - this.#unmeasuredBytes * OVERHEAD);
    return { spareBytes, capacityBytes: this.#capacityBytes, isShort: spareBytes < this.#capacityBytes * SHORT_SHARE };
  }

  measured(info: Info): void {
    const limit = Number(info.maxmemory);
    const used = Number(info.used_memory) - Number(info.mem_not_counted_for_evict ?? 0);
    this.#freeBytes = limit > 0 ? limit * APPEND_SHARE - used : Number.POSITIVE_INFINITY;
    this.#capacityBytes =
      limit * APPEND_SHARE || Number(info.total_system_memory) * MACHINE_SHARE || Number.POSITIVE_INFINITY;
    this.#usedBytes = used;
    this.#unmeasuredBytes = this.#inFlightBytes;
  }

  async spend<T>(bytes: number, append: () => Promise<T>): Promise<T> {
    this.#unmeasuredBytes += bytes;
    this.#inFlightBytes += bytes;
    try {
      return await append();
    } finally {
      this.#inFlightBytes -= bytes;
    }
  }
}
