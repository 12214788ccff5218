import { DescribeProducers } from "../protocol/messages/describe-producers.ts";
import { Isolation, isStorageFault, LATEST, lookUpOffsets } from "./offsets.ts";
import type { Topic } from "./topic.ts";

/** The partitions that their leaders refuse for a fault of storage, each with the reason. */
export async function outagesOf(topic: Topic): Promise<Map<number, string>> {
  const { name } = topic;
  const items = topic.partitions.map((partition) => ({ topic: name, partition }));
  const outages = await topic.askLeaders(items, async (leader, share): Promise<[number, string][]> => {
    const answerOf = await lookUpOffsets(leader, share, () => LATEST, Isolation.uncommitted);
    const partitionIndexes = share.filter((item) => isStorageFault(answerOf(item))).map(({ partition }) => partition);
    if (partitionIndexes.length === 0) return [];

    // Of the requests that only read a partition, this one alone has room for a message in its reply.
    const reply = await leader.send(DescribeProducers, { topics: [{ name, partitionIndexes }] });
    const reasons = (reply.topics[0]?.partitions ?? []).filter(isStorageFault);
    const reasonOf = new Map(reasons.map(({ partitionIndex, errorMessage }) => [partitionIndex, errorMessage]));
    return partitionIndexes.map((index) => [
      index,
      reasonOf.get(index) ?? `Partition ${name}-${index} has a storage error.`,
    ]);
  });
  return new Map(outages);
}
