import { MessageChannel } from "node:worker_threads";
import { KIB } from "./units.ts";

/** Gives a buffer of exactly this size, holding whatever it held before. */
export type Allocate = (sizeBytes: number) => Buffer;

export const allocateNew: Allocate = (sizeBytes) => Buffer.allocUnsafe(sizeBytes);

/** Smaller buffers are left to the garbage collector. */
export const MIN_POOLED_BYTES = 16 * KIB;

const nowhere = new MessageChannel().port1;
nowhere.close();

/** Empties a buffer that owns its memory, and gives that back now rather than at the next full collection. */
export function free({ buffer }: Buffer): void {
  // What is moved to a closed port is dropped. Node.js 20 has no other way.
  nowhere.postMessage(null, [buffer as ArrayBuffer]);
}

/**
 * Reuses large buffers. V8 answers every few tens of megabytes of new ones with a full collection, which at a few
 * hundred megabytes a second costs more than all of the broker's own work.
 */
export class BufferPool {
  readonly #maxIdleBytes: number;
  readonly #idle = new Map<number, Buffer[]>();
  #idleBytes = 0;

  constructor(maxIdleBytes: number) {
    this.#maxIdleBytes = maxIdleBytes;
  }

  /** A buffer up to a quarter larger than asked for. */
  take(sizeBytes: number): Buffer {
    const step = 2 ** (29 - Math.clz32(sizeBytes));
    const capacity = Math.ceil(sizeBytes / step) * step;
    const buffer = this.#idle.get(capacity)?.pop();
    if (buffer) this.#idleBytes -= capacity;
    return buffer ?? Buffer.allocUnsafeSlow(capacity);
  }

  /** Nothing may use the buffer, or any view of it, from here on. */
  give(buffer: Buffer): void {
    const { length } = buffer;
    if (length > this.#maxIdleBytes) return;
    // The sizes in demand change, so other sizes make way.
    for (const [capacity, buffers] of this.#idle) {
      while (this.#idleBytes + length > this.#maxIdleBytes && buffers.pop()) this.#idleBytes -= capacity;
    }
    const buffers = this.#idle.get(length) ?? [];
    this.#idle.delete(length);
    this.#idle.set(length, buffers);
    buffers.push(buffer);
    this.#idleBytes += length;
  }
}
