import { inBatches } from "../../../base/in-batches.ts";
import type { Topic } from "../../../broker/topic.ts";
import { ErrorCode } from "../../../protocol/error-codes.ts";

const OPENED_AT_ONCE = 64;

interface PartitionState {
  readonly errorCode?: number;
  readonly partitionIndex: number;
  readonly leaderId: number;
  readonly leaderEpoch?: number;
  readonly replicaNodes: readonly number[];
  readonly isrNodes?: readonly number[];
  readonly offlineReplicas?: readonly number[];
}

/** Opening a partition begins a leader epoch, and a client that names a topic is about to need that epoch. */
export async function openPartitions(topic: Topic, indexes: readonly number[]): Promise<void> {
  const closed = indexes.filter((index) => !topic.partition(index)?.log);
  await inBatches(closed, OPENED_AT_ONCE, async (index) => topic.partition(index)?.use(() => {}));
}

/** Who leads each partition, as Metadata and DescribeTopicPartitions tell it. */
export function partitionStates(topic: Topic, indexes: readonly number[], nodeId: number): PartitionState[] {
  const replicaNodes = [nodeId];
  return indexes.map((partitionIndex) => {
    const partition = topic.partitions.get(partitionIndex);
    if (partition?.problem) {
      const errorCode = ErrorCode.LEADER_NOT_AVAILABLE;
      return { errorCode, partitionIndex, leaderId: -1, replicaNodes, offlineReplicas: replicaNodes };
    }
    const leaderEpoch = partition?.log?.epoch;
    return { partitionIndex, leaderId: nodeId, leaderEpoch, replicaNodes, isrNodes: replicaNodes };
  });
}
