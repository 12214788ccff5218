import { assert } from "../base/assert.ts";
import type { Entry, SealedSegment } from "./segments.ts";

/**
 * A segment in the making, which no read sees until `commit`. Its methods run one at a time. After a failure of any,
 * only `close` may follow. A crash leaves the old segments or the new one, and the next claim frees the other.
 */
export interface Rewrite {
  /** Adds entries that continue without a gap. It may overlap the log's writes, and is refused when the store is full. */
  append(entries: readonly Entry[]): Promise<void>;

  /**
   * In one step, puts the new segment in place of the sealed ones that its entries cover exactly. This is a write of
   * the log, like `roll`. It gives `stale`, and changes nothing, if a trim has dropped any of them.
   */
  commit(summary: string): Promise<"replaced" | "stale">;

  /** Frees what is not part of the log, committed or not. Never rejects: what it cannot free goes later. */
  close(): Promise<void>;
}

/** The segments that `next` replaces, and the list with it in their place. Nothing, if a trim has reached them. */
export function replaceRun<T extends SealedSegment>(
  sealed: readonly T[],
  next: T,
): { replaced: T[]; sealed: T[] } | undefined {
  if (next.baseOffset < (sealed[0]?.baseOffset ?? Infinity)) return undefined;
  const first = sealed.findIndex(({ baseOffset }) => baseOffset === next.baseOffset);
  const last = sealed.findIndex(({ endOffset }) => endOffset === next.endOffset);
  assert(first >= 0 && last >= first, "a rewrite covers whole sealed segments");
  return {
    replaced: sealed.slice(first, last + 1),
    sealed: [...sealed.slice(0, first), next, ...sealed.slice(last + 1)],
  };
}
