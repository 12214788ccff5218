import { inBatches } from "../../../base/in-batches.ts";

/** Lookups under way at once in one request. Each may read a megabyte. */
const WIDTH = 16;

/** Answers every partition of every topic, a few at a time, keeping the request's shape and order. */
export async function byPartition<T extends { partitions: readonly unknown[] }, Answer>(
  topics: readonly T[],
  answer: (topic: T, partition: T["partitions"][number]) => Promise<Answer>,
): Promise<(Omit<T, "partitions"> & { partitions: Answer[] })[]> {
  const results = topics.map((topic) => ({ ...topic, partitions: [] as Answer[] }));
  const tasks = results.flatMap((result, topicAt) => {
    const topic = topics[topicAt] as T;
    return topic.partitions.map(
      (partition, at) => async () => (result.partitions[at] = await answer(topic, partition)),
    );
  });
  await inBatches(tasks, WIDTH, (task) => task());
  return results;
}
