import { type Allocate, allocateNew, BufferPool, MIN_POOLED_BYTES } from "../../../base/buffer-pool.ts";
import { MIB } from "../../../base/units.ts";

/** Shared by the readers of a process, so that an idle one holds nothing. */
const pool = new BufferPool(12 * MIB);

/** The buffers of one round of fetches. Those of a round that fails are never released, and so are left to the collector. */
export class ReplyRoom {
  readonly #taken: Buffer[] = [];

  readonly allocate: Allocate = (sizeBytes) => {
    if (sizeBytes < MIN_POOLED_BYTES) return allocateNew(sizeBytes);
    const buffer = pool.take(sizeBytes);
    this.#taken.push(buffer);
    return buffer.subarray(0, sizeBytes);
  };

  /** Nothing may use the replies from here on. */
  release(): void {
    for (const buffer of this.#taken.splice(0)) pool.give(buffer);
  }
}
