import { type PartitionKey, partitionKey } from "./partitions.ts";
import { audiences, type Subscriber } from "./subscriber.ts";

/**
 * Cuts each topic into consecutive ranges, one for each of its subscribers in order. Topics with the same subscribers
 * and partition count are thus cut alike, as a join of them needs.
 */
export function assignRanges(subscribers: readonly Subscriber[]): Set<PartitionKey>[] {
  const shares = subscribers.map(({ topics }) => ({ topics, partitions: new Set<PartitionKey>() }));
  for (const [{ id, partitionCount }, audience] of audiences(shares)) {
    let next = 0;
    for (const [index, { partitions }] of audience.entries()) {
      if (next === partitionCount) break;
      const end = next + Math.ceil((partitionCount - next) / (audience.length - index));
      while (next < end) partitions.add(partitionKey(id, next++));
    }
  }
  return shares.map(({ partitions }) => partitions);
}
