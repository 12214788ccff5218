import { inBatches } from "../../../base/in-batches.ts";

/** A request can name a quarter of a million groups, and each takes memory while it is looked at. */
export function eachGroup<T, R>(groups: Iterable<T>, answer: (group: T) => Promise<R>): Promise<R[]> {
  return inBatches([...groups], 64, answer);
}
