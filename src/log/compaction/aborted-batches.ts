import { groupBy } from "../../base/group-by.ts";
import { partitionPoint } from "../../base/search.ts";
import type { BatchHeader } from "../../records/header.ts";
import type { AbortedTransaction } from "../aborted.ts";

/** Tells whether a batch of records belongs to one of these transactions, which are in the order of their markers. */
export function abortedBatches(all: readonly AbortedTransaction[]): (header: BatchHeader) => boolean {
  const byProducer = groupBy(all, ({ producerId }) => producerId);
  return ({ producerId, baseOffset }) => {
    const own = byProducer.get(producerId) ?? [];
    const next = own[partitionPoint(own, ({ markerOffset }) => markerOffset < baseOffset)];
    return next !== undefined && next.firstOffset <= baseOffset;
  };
}
