import { partitionPoint } from "../../base/search.ts";
import type { BatchHeader } from "../../records/header.ts";
import type { AbortedTransaction } from "../aborted.ts";

/** Tells whether a batch of records belongs to one of these transactions, which are in the order of their markers. */
export function abortedBatches(all: readonly AbortedTransaction[]): (header: BatchHeader) => boolean {
  const byProducer = new Map<number, AbortedTransaction[]>();
  for (const aborted of all) {
    const own = byProducer.get(aborted.producerId);
    if (own) own.push(aborted);
    else byProducer.set(aborted.producerId, [aborted]);
  }
  return ({ producerId, baseOffset }) => {
    const own = byProducer.get(producerId) ?? [];
    const next = own[partitionPoint(own, ({ markerOffset }) => markerOffset < baseOffset)];
    return next !== undefined && next.firstOffset <= baseOffset;
  };
}
