import { createRequire } from "node:module";
import type { InflateAllowance } from "../allowance.ts";

export interface Compressor {
  compress(plain: Buffer): Buffer;
  /**
   * Throws unless both the Java client and librdkafka can read `payload`: batches are stored as they came, so one
   * that a consumer cannot read would stop it for good. A read past the end throws Buffer's own RangeError.
   */
  inflate(payload: Buffer, allowance: InflateAllowance): Buffer;
}

/** Defers `load` to the first call, so that an unused codec costs no start-up time or memory. */
export function onFirstUse<T>(load: (require: NodeJS.Require) => T): () => T {
  let loaded: T | undefined;
  return () => (loaded ??= load(createRequire(import.meta.url)));
}
