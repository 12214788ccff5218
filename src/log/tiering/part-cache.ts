import { LRUCache } from "lru-cache";
import type { Clock } from "../../base/clock.ts";
import { KIB } from "../../base/units.ts";

const KEEP_MS = 30_000;
/** A part counts as at least this much, which bounds their number too. */
const MIN_PART_BYTES = 8 * KIB;

interface Slot<T> {
  readonly loading: Promise<T>;
  value?: T;
}

/** The parts of objects that were read last, and those on their way. */
export class PartCache<T> {
  readonly #slots: LRUCache<string, Slot<T>>;

  constructor(maxBytes: number, clock: Clock) {
    const perf = { now: () => clock.nowMs() };
    this.#slots = new LRUCache({ maxSize: maxBytes, ttl: KEEP_MS, ttlResolution: 0, updateAgeOnGet: true, perf });
  }

  /** Whether a guess at what will be read can come in, and still leave room for what is asked for. */
  get hasRoomForGuess(): boolean {
    return this.#slots.calculatedSize < this.#slots.maxSize * 0.75;
  }

  /** The part, if it has arrived. */
  peek(key: string): T | undefined {
    return this.#slots.get(key)?.value;
  }

  /** Callers that overlap share one load. A failure is not kept. A part larger than the cache has it to itself. */
  load(key: string, sizeBytes: number, fetch: () => Promise<T>): Promise<T> {
    const found = this.#slots.get(key);
    if (found) return found.loading;
    const slot: Slot<T> = { loading: fetch() };
    slot.loading.then(
      (value) => (slot.value = value),
      () => this.#slots.peek(key) === slot && this.drop(key),
    );
    this.#slots.set(key, slot, { size: Math.min(Math.max(sizeBytes, MIN_PART_BYTES), this.#slots.maxSize) });
    return slot.loading;
  }

  drop(key: string): void {
    this.#slots.delete(key);
  }

  dropUnused(): void {
    this.#slots.purgeStale();
  }
}
