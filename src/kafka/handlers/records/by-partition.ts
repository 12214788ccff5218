import { inBatches } from "../../../base/in-batches.ts";

/** Lookups under way at once in one request. Each may read a megabyte. */
const WIDTH = 16;

/** Answers every partition of every topic, a few at a time, keeping the request's shape and order. */
export async function byPartition<T extends { partitions: readonly unknown[] }, Answer>(
  topics: readonly T[],
  answer: (topic: T, partition: T["partitions"][number]) => Promise<Answer>,
): Promise<(Omit<T, "partitions"> & { partitions: Answer[] })[]> {
  const asked = topics.flatMap((topic) => topic.partitions.map((partition) => ({ topic, partition })));
  const answers = await inBatches(asked, WIDTH, ({ topic, partition }) => answer(topic, partition));
  let next = 0;
  return topics.map((topic) => ({ ...topic, partitions: answers.slice(next, (next += topic.partitions.length)) }));
}
