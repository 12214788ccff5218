import { type Allocate, type BufferPool, free, MIN_POOLED_BYTES } from "./buffer-pool.ts";
import type { Latch } from "./latch.ts";

interface Waiter {
  readonly holder: Reservation;
  readonly bytes: number;
  readonly grant: () => void;
}

/**
 * The bytes that may be held at once. Those who must wait are served in order. One holder at a time may go past the
 * limit, so that a request larger than the budget is served, and holders who all want more cannot deadlock.
 */
export class MemoryBudget {
  readonly pool: BufferPool;
  readonly limitBytes: number;
  readonly #waiting: Waiter[] = [];
  #usedBytes = 0;
  #overdrawer: Reservation | undefined;

  constructor(limitBytes: number, pool: BufferPool) {
    this.pool = pool;
    this.limitBytes = limitBytes;
  }

  get usedBytes(): number {
    return this.#usedBytes;
  }

  get isAwaited(): boolean {
    return this.#waiting.length > 0;
  }

  get freeBytes(): number {
    return this.isAwaited ? 0 : Math.max(0, this.limitBytes - this.#usedBytes);
  }

  /** Counts bytes that are already in memory, or with a negative number gives bytes back. */
  adjust(holder: Reservation, bytes: number): void {
    this.#usedBytes += bytes;
    const isRepaid = holder.bytes === 0 || this.#usedBytes <= this.limitBytes;
    if (holder === this.#overdrawer && bytes < 0 && isRepaid) this.#overdrawer = undefined;
    this.#serveWaiting();
  }

  /** False if `giveUp` was set before the bytes could be had. */
  acquire(holder: Reservation, bytes: number, giveUp?: Latch): Promise<boolean> {
    return new Promise((settle) => {
      const waiter = { holder, bytes, grant: () => settle(true) };
      if (holder === this.#overdrawer) this.#waiting.unshift(waiter);
      else this.#waiting.push(waiter);
      this.#serveWaiting();
      void giveUp?.wait().then(() => {
        const at = this.#waiting.indexOf(waiter);
        if (at >= 0) this.#waiting.splice(at, 1);
        settle(false);
        this.#serveWaiting();
      });
    });
  }

  #serveWaiting(): void {
    for (let next = this.#waiting[0]; next; next = this.#waiting[0]) {
      if (this.#usedBytes + next.bytes > this.limitBytes) {
        this.#overdrawer ??= next.holder;
        if (this.#overdrawer !== next.holder) return;
      }
      this.#waiting.shift();
      this.#usedBytes += next.bytes;
      next.grant();
    }
  }
}

/** One request's or reply's part of a budget, and the buffers that it has borrowed. */
export class Reservation {
  readonly budget: MemoryBudget;
  readonly #giveUp: Latch | undefined;
  readonly #borrowed: Buffer[] = [];
  #fresh: Buffer | undefined;
  #allocatedBytes = 0;
  #bytes = 0;

  /** Once `giveUp` is set, it takes only what it need not wait for. */
  constructor(budget: MemoryBudget, giveUp?: Latch) {
    this.budget = budget;
    this.#giveUp = giveUp;
  }

  get bytes(): number {
    return this.#bytes;
  }

  get allocatedBytes(): number {
    return this.#allocatedBytes;
  }

  /** The buffer is the holder's until `release`. */
  readonly allocate: Allocate = (sizeBytes) => {
    this.#allocatedBytes += sizeBytes;
    if (sizeBytes < MIN_POOLED_BYTES) return Buffer.allocUnsafe(sizeBytes);
    const buffer = this.budget.pool.take(sizeBytes);
    this.#borrowed.push(buffer);
    return buffer.subarray(0, sizeBytes);
  };

  /** As `allocate`, but once only, and the buffer is new: it takes no memory until it is filled. */
  allocateFresh(sizeBytes: number): Buffer {
    this.#fresh = Buffer.allocUnsafeSlow(sizeBytes);
    return this.#fresh;
  }

  /** Waits for `bytes` more, which is above 0. False if it gave up. */
  async acquire(bytes: number): Promise<boolean> {
    const isGranted = await this.budget.acquire(this, bytes, this.#giveUp);
    if (isGranted) this.#bytes += bytes;
    return isGranted;
  }

  /** Sets the amount held, without waiting. */
  resize(bytes: number): void {
    const change = bytes - this.#bytes;
    this.#bytes = bytes;
    if (change !== 0) this.budget.adjust(this, change);
  }

  /** Takes over all that another holds. */
  absorb(other: Reservation): void {
    this.#borrowed.push(...other.#borrowed.splice(0));
    this.#allocatedBytes += other.#allocatedBytes;
    this.resize(this.#bytes + other.#bytes);
    other.release();
  }

  release(): void {
    for (const buffer of this.#borrowed.splice(0)) this.budget.pool.give(buffer);
    if (this.#fresh) free(this.#fresh);
    this.#fresh = undefined;
    this.#allocatedBytes = 0;
    this.resize(0);
  }
}
