import { type Allocate, BufferPool, MIN_POOLED_BYTES } from "./buffer-pool.ts";

/** The bytes that requests and replies may hold at once. Those who must wait are served in order. */
export class MemoryBudget {
  readonly pool: BufferPool;
  readonly #limitBytes: number;
  readonly #waiting: { readonly bytes: number; readonly grant: () => void }[] = [];
  #usedBytes = 0;

  constructor(limitBytes: number) {
    this.pool = new BufferPool(limitBytes / 2);
    this.#limitBytes = limitBytes;
  }

  get freeBytes(): number {
    return this.#waiting.length > 0 ? 0 : Math.max(0, this.#limitBytes - this.#usedBytes);
  }

  /** Counts bytes that are already in memory, or with a negative number gives bytes back. */
  adjust(bytes: number): void {
    this.#usedBytes += bytes;
    for (let next = this.#waiting[0]; next && this.#fits(next.bytes); next = this.#waiting[0]) {
      this.#waiting.shift();
      this.#usedBytes += next.bytes;
      next.grant();
    }
  }

  acquire(bytes: number): Promise<void> {
    return new Promise((grant) => {
      this.#waiting.push({ bytes, grant });
      this.adjust(0);
    });
  }

  /** A request larger than the whole budget gets its turn once half is free. */
  #fits(bytes: number): boolean {
    return this.#usedBytes + Math.min(bytes, this.#limitBytes / 2) <= this.#limitBytes;
  }
}

/** One request's part of the budget, and the buffers that it has borrowed. */
export class Reservation {
  readonly budget: MemoryBudget;
  readonly #borrowed: Buffer[] = [];
  #allocatedBytes = 0;
  #bytes = 0;

  constructor(budget: MemoryBudget) {
    this.budget = budget;
  }

  get allocatedBytes(): number {
    return this.#allocatedBytes;
  }

  /** The buffer is the request's until `release`. */
  readonly allocate: Allocate = (sizeBytes) => {
    this.#allocatedBytes += sizeBytes;
    if (sizeBytes < MIN_POOLED_BYTES) return Buffer.allocUnsafe(sizeBytes);
    const buffer = this.budget.pool.take(sizeBytes);
    this.#borrowed.push(buffer);
    return buffer.subarray(0, sizeBytes);
  };

  release(): void {
    for (const buffer of this.#borrowed.splice(0)) this.budget.pool.give(buffer);
    this.#allocatedBytes = 0;
    this.resize(0);
  }

  /** Gives back what is held, then waits for `bytes`. Nobody waits while holding, so waiting cannot deadlock. */
  async acquire(bytes: number): Promise<void> {
    this.resize(0);
    await this.budget.acquire(bytes);
    this.#bytes += bytes;
  }

  /** Sets the amount held, without waiting. */
  resize(bytes: number): void {
    const change = bytes - this.#bytes;
    this.#bytes = bytes;
    this.budget.adjust(change);
  }
}
