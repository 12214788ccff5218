import type { BatchHeader } from "../records/header.ts";

type Header = Pick<BatchHeader, "endOffset" | "producerId" | "isControl" | "isTransactional">;

/**
 * Makes a test for whether a batch holds records for the application, rather than a marker or an aborted transaction.
 * It must be shown every batch of one partition's fetch, in order.
 */
export function committedBatchTest(
  aborted: readonly { producerId: number; firstOffset: number }[],
): (header: Header) => boolean {
  const ahead = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const aborting = new Set<number>();
  return ({ endOffset, producerId, isControl, isTransactional }) => {
    for (let next = ahead.at(-1); next !== undefined && next.firstOffset < endOffset; next = ahead.at(-1)) {
      aborting.add(next.producerId);
      ahead.pop();
    }
    if (isControl) aborting.delete(producerId);
    return !isControl && !(isTransactional && aborting.has(producerId));
  };
}
