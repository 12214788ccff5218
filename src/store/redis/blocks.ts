import { partitionPoint } from "../../base/search.ts";
import { KIB } from "../../base/units.ts";

const BLOCK_BYTES = 32 * KIB;

/** A run of stream entries of up to BLOCK_BYTES in all, or a single larger one. */
export type Block = [endOffset: number, bytes: number];

/** Notes a stream entry in its segment's blocks. XRANGE limits by count alone, so these are what sizes a read. */
export function addToBlocks(blocks: Block[], endOffset: number, bytes: number): void {
  const last = blocks.at(-1);
  if (last && last[1] + bytes <= BLOCK_BYTES) blocks[blocks.length - 1] = [endOffset, last[1] + bytes];
  else blocks.push([endOffset, bytes]);
}

/** Where a read from `offset` should stop to bring about `maxBytes`. `undefined` if no block holds the offset. */
export function readLimit(
  { baseOffset, blocks }: { baseOffset: number; blocks: readonly Block[] },
  offset: number,
  maxBytes: number,
): number | undefined {
  const first = partitionPoint(blocks, ([endOffset]) => endOffset <= offset);
  const block = blocks[first];
  if (!block) return undefined;
  let [limit, total] = block;
  // Only the part of the first block from `offset` on counts; its offsets are the best guess at that share.
  total *= (limit - offset) / (limit - (blocks[first - 1]?.[0] ?? baseOffset));
  for (const [endOffset, bytes] of blocks.slice(first + 1)) {
    if (total >= maxBytes || total + bytes > maxBytes + BLOCK_BYTES) break;
    limit = endOffset;
    total += bytes;
  }
  return limit;
}
