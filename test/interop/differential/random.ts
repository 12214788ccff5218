import { createHash } from "node:crypto";

/** Choices that a seed replays. */
export class Random {
  readonly #seed: string;
  #count = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  /** From `min` to `max`, both included. */
  int(min: number, max: number) {
    return (
      min +
      (createHash("sha1")
        .update(`${this.#seed} ${this.#count++}`)
        .digest()
        .readUInt32BE() %
        (max - min + 1))
    );
  }

  oneIn(count: number) {
    return this.int(1, count) === 1;
  }

  pick<T>(items: readonly T[]) {
    return items[this.int(0, items.length - 1)];
  }

  /** Mostly `usual`, and one time in six one of the others. */
  mostly<T>(usual: T, ...others: T[]) {
    return this.oneIn(6) ? this.pick(others) : usual;
  }

  list<T>(min: number, max: number, make: (at: number) => T) {
    return Array.from({ length: this.int(min, max) }, (_, at) => make(at));
  }

  /** Distinct items, in any order. */
  some<T>(items: readonly T[], min = 1, max = items.length) {
    const left = [...items];
    return this.list(min, Math.min(max, items.length), () => left.splice(this.int(0, left.length - 1), 1)[0]);
  }
}
