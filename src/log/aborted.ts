import { partitionPoint } from "../base/search.ts";

export interface AbortedTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
  readonly markerOffset: number;
  /** The last stable offset just after the marker. No transaction that ends later began below it. */
  readonly stableOffset: number;
}

/** Of transactions in the order of their markers, those that touch the offsets from `offset` up to `endOffset`. */
export function abortedBetween(
  all: readonly AbortedTransaction[],
  offset: number,
  endOffset: number,
): AbortedTransaction[] {
  const found: AbortedTransaction[] = [];
  let at = partitionPoint(all, ({ markerOffset }) => markerOffset < offset);
  for (let aborted = all[at]; aborted; aborted = all[++at]) {
    if (aborted.firstOffset < endOffset) found.push(aborted);
    if (aborted.stableOffset >= endOffset) break;
  }
  return found;
}
