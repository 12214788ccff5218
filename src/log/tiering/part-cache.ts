import type { Clock } from "../../base/clock.ts";
import { KIB } from "../../base/units.ts";

const KEEP_MS = 30_000;
/** A part counts as at least this much, which bounds their number too. */
const MIN_PART_BYTES = 8 * KIB;

interface Slot<T> {
  readonly loading: Promise<T>;
  readonly sizeBytes: number;
  usedMs: number;
  value?: T;
}

/** The parts of objects that were read last, and those on their way. */
export class PartCache<T> {
  readonly #maxBytes: number;
  readonly #clock: Clock;
  /** The longest unused first. */
  readonly #slots = new Map<string, Slot<T>>();
  #sizeBytes = 0;

  constructor(maxBytes: number, clock: Clock) {
    this.#maxBytes = maxBytes;
    this.#clock = clock;
  }

  /** Whether a guess at what will be read can come in, and still leave room for what is asked for. */
  get hasRoomForGuess(): boolean {
    return this.#sizeBytes < this.#maxBytes * 0.75;
  }

  /** The part, if it has arrived. */
  peek(key: string): T | undefined {
    return this.#use(key)?.value;
  }

  /** Callers that overlap share one load. A failure is not kept. */
  load(key: string, sizeBytes: number, fetch: () => Promise<T>): Promise<T> {
    const found = this.#use(key);
    if (found) return found.loading;
    const slot: Slot<T> = {
      loading: fetch(),
      sizeBytes: Math.max(sizeBytes, MIN_PART_BYTES),
      usedMs: this.#clock.nowMs(),
    };
    slot.loading.then(
      (value) => (slot.value = value),
      () => this.#slots.get(key) === slot && this.drop(key),
    );
    this.#sizeBytes += slot.sizeBytes;
    this.shrink();
    this.#slots.set(key, slot);
    return slot.loading;
  }

  drop(key: string): void {
    this.#sizeBytes -= this.#slots.get(key)?.sizeBytes ?? 0;
    this.#slots.delete(key);
  }

  /** Drops what is over the limit, or has lain unused. */
  shrink(): void {
    for (const [key, { usedMs }] of this.#slots) {
      if (this.#sizeBytes <= this.#maxBytes && this.#clock.nowMs() - usedMs < KEEP_MS) return;
      this.drop(key);
    }
  }

  #use(key: string): Slot<T> | undefined {
    const slot = this.#slots.get(key);
    if (!slot) return undefined;
    slot.usedMs = this.#clock.nowMs();
    this.#slots.delete(key);
    this.#slots.set(key, slot);
    return slot;
  }
}
