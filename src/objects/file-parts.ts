import { inBatches } from "../base/in-batches.ts";
import { MIB } from "../base/units.ts";
import type { LocalFile } from "./bucket.ts";
import { readRange } from "./durable-files.ts";

export const PART_BYTES = 8 * MIB;
/** S3's limit. Azure's is higher. */
const MAX_PARTS = 10_000;
const PARTS_AT_ONCE = 4;

/** Hands a file to `send` in parts, numbered from 1, and returns the answers in that order. */
export function mapParts<T>(file: LocalFile, send: (bytes: Buffer, number: number) => Promise<T>): Promise<T[]> {
  const partBytes = Math.max(PART_BYTES, Math.ceil(file.sizeBytes / MAX_PARTS));
  const indexes = Array.from({ length: Math.ceil(file.sizeBytes / partBytes) }, (_, index) => index);
  return inBatches(indexes, PARTS_AT_ONCE, async (index) => {
    const start = index * partBytes;
    return send(await readRange(file.path, { start, end: Math.min(start + partBytes, file.sizeBytes) }), index + 1);
  });
}
