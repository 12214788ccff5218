import { MIB } from "../base/units.ts";
import { BatchError } from "./batch-error.ts";

export const MAX_BATCH_MIB = 64;
export const MAX_REQUEST_MIB = 256;

/** Bounds the decompression that one Produce request can cause. Bytes are paid for first, so failures count too. */
export class InflateAllowance {
  #leftBytes = MAX_REQUEST_MIB * MIB;

  /** The most that the next batch may inflate to. */
  get batchBytes(): number {
    return Math.min(this.#leftBytes, MAX_BATCH_MIB * MIB);
  }

  /** Pays for one batch, and throws if it costs more than `batchBytes`. */
  spend(bytes: number): void {
    const { batchBytes } = this;
    this.#leftBytes -= Math.min(bytes, batchBytes);
    if (bytes <= batchBytes) return;
    throw new BatchError(
      "MESSAGE_TOO_LARGE",
      `Records may decompress to at most ${MAX_BATCH_MIB} MiB per batch and ${MAX_REQUEST_MIB} MiB per request.`,
    );
  }
}
