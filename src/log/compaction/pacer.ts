import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_MS = 2;

/** Ends a clean early. What it has committed stands. */
export class Interrupted extends Error {}

/** Shares the event loop between a clean and the clients. */
export class Pacer {
  readonly #isStopped: () => boolean;
  #sliceEndMs = 0;

  constructor(isStopped: () => boolean) {
    this.#isStopped = isStopped;
  }

  /** Whether the clean has had its slice of time, or should stop. It then owes a `pause`. */
  get isDue(): boolean {
    return performance.now() >= this.#sliceEndMs || this.#isStopped();
  }

  async pause(): Promise<void> {
    await nextTurn();
    if (this.#isStopped()) throw new Interrupted();
    this.#sliceEndMs = performance.now() + SLICE_MS;
  }
}
