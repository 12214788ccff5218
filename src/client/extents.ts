import type { Cluster } from "./cluster.ts";
import type { Connection } from "./connection.ts";
import { Layout, type TopicPartition } from "./layout.ts";
import {
  EARLIEST,
  Isolation,
  type IsolationLevel,
  isStorageFault,
  LATEST,
  lookUpOffsets,
  type OffsetRange,
  offsetIn,
} from "./offsets.ts";

/** By partition. One that is refused for a fault of storage has no range. */
export type Extent = readonly (OffsetRange | undefined)[];

/** Where the partitions of many topics start and end, in two requests to each leader. A missing topic is left out. */
export function extentsOf(
  cluster: Cluster,
  names: readonly string[],
  isolation: IsolationLevel = Isolation.uncommitted,
): Promise<Map<string, Extent>> {
  return cluster.retrying(async () => {
    const layout = await Layout.load(cluster, names);
    const topics = [...layout.topics];
    const extents = new Map(
      topics.map(([name, { leaders }]) => [name, Array.from<OffsetRange | undefined>({ length: leaders.size })]),
    );
    const items = topics.flatMap(([topic, { leaders }]) =>
      [...leaders.keys()].map((partition) => ({ topic, partition })),
    );
    await layout.askLeaders(items, async (leader, share) => {
      const startOf = await offsetsAt(leader, share, EARLIEST, isolation);
      const endOf = await offsetsAt(leader, share, LATEST, isolation);
      for (const item of share) {
        const [extent, startOffset, endOffset] = [extents.get(item.topic), startOf(item), endOf(item)];
        if (!extent || startOffset === undefined || endOffset === undefined) continue;
        extent[item.partition] = { partition: item.partition, startOffset, endOffset };
      }
      return [];
    });
    return extents;
  });
}

async function offsetsAt(
  leader: Connection,
  share: readonly TopicPartition[],
  timestamp: number,
  isolationLevel: IsolationLevel,
): Promise<(item: TopicPartition) => number | undefined> {
  const answerOf = await lookUpOffsets(leader, share, () => timestamp, isolationLevel);
  return (item) => (isStorageFault(answerOf(item)) ? undefined : offsetIn(answerOf(item), item));
}
