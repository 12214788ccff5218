/** A flag that is set once and can be awaited: an AbortSignal without the cost of one on every request. */
export class Latch {
  #isSet = false;
  #promise: Promise<void> | undefined;
  #resolve: (() => void) | undefined;

  get isSet(): boolean {
    return this.#isSet;
  }

  set(): void {
    this.#isSet = true;
    this.#resolve?.();
  }

  wait(): Promise<void> {
    this.#promise ??= this.#isSet ? Promise.resolve() : new Promise((resolve) => (this.#resolve = resolve));
    return this.#promise;
  }
}
