import { createRequire } from "node:module";
import type { Allocate } from "../../base/buffer-pool.ts";
import type { InflateAllowance } from "../allowance.ts";

export interface Compressor {
  compress(plain: Buffer): Buffer;
  /**
   * Throws unless both the Java client and librdkafka can read `payload`: batches are stored as they came, so one
   * that a consumer cannot read would stop it for good. A read past the end throws Buffer's own RangeError. The result
   * may lie in one buffer from `allocate`.
   */
  inflate(payload: Buffer, allowance: InflateAllowance, allocate: Allocate): Buffer;
}

/** Defers `load` to the first call, so that an unused codec costs no start-up time or memory. */
export function onFirstUse<T>(load: (require: NodeJS.Require) => T): () => T {
  let loaded: T | undefined;
  return () => (loaded ??= load(createRequire(import.meta.url)));
}

/** Real producers fill blocks of 1 KiB at the least. */
export const MIN_MEAN_BLOCK_BYTES = 512;
export const FREE_BLOCKS = 64;

/** Adds up the blocks of a payload. A flood of tiny ones is refused, since each costs far more than its bytes. */
export class BlockCounter {
  plainBytes = 0;
  #count = 0;

  add(plainBytes: number): void {
    // Some decoders take an empty block for the end of the payload.
    if (plainBytes === 0) throw new Error("a block is empty");
    this.plainBytes += plainBytes;
    if (++this.#count > FREE_BLOCKS + this.plainBytes / MIN_MEAN_BLOCK_BYTES) throw new Error("its blocks are tiny");
  }
}
