import { allocateNew } from "../base/buffer-pool.ts";
import { messageOf } from "../base/errors.ts";
import type { InflateAllowance } from "./allowance.ts";
import { BatchError } from "./batch-error.ts";
import type { Compressor } from "./codecs/compressor.ts";
import { gzip } from "./codecs/gzip.ts";
import { lz4 } from "./codecs/lz4.ts";
import { snappy } from "./codecs/snappy.ts";
import { zstd } from "./codecs/zstd.ts";
import type { Codec } from "./header.ts";

const COMPRESSORS: Record<Codec, Compressor> = {
  none: { compress: (plain) => plain, inflate: (payload) => payload },
  gzip,
  snappy,
  lz4,
  zstd,
};

export function compress(codec: Codec, plain: Buffer): Buffer {
  return COMPRESSORS[codec].compress(plain);
}

/** Throws only `BatchError`. */
export function inflate(codec: Codec, payload: Buffer, allowance: InflateAllowance, allocate = allocateNew): Buffer {
  try {
    return COMPRESSORS[codec].inflate(payload, allowance, allocate);
  } catch (cause) {
    if (cause instanceof BatchError) throw cause;
    // Not CORRUPT_MESSAGE, which producers retry: the CRC has shown that these are the bytes they meant to send.
    const reason = cause instanceof RangeError ? "it is cut short" : messageOf(cause);
    throw new BatchError("INVALID_RECORD", `The ${codec} payload cannot be decompressed: ${reason}.`, { cause });
  }
}
