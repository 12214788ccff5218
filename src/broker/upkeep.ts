import { type Clock, repeat } from "../base/clock.ts";
import type { Logger } from "../base/logger.ts";
import type { Partition } from "../log/partition.ts";
import type { Topic } from "./topic.ts";
import type { Topics } from "./topics.ts";

/**
 * Visits each partition in turn, every `intervalMs`, to apply its retention. Compaction makes rounds of its own, as one
 * clean can take long. Returns the way to stop.
 */
export function startUpkeep(topics: Topics, intervalMs: number, clock: Clock, logger: Logger): () => Promise<void> {
  let isStopping = false;
  const makeRounds = (job: string, visit: (partition: Partition, topic: Topic) => unknown): (() => Promise<void>) =>
    repeat(clock, intervalMs, async () => {
      for (const topic of topics.all()) {
        for (const index of topic.indexes) {
          if (isStopping) return;
          const partition = topic.partition(index);
          try {
            if (partition) await visit(partition, topic);
          } catch (err) {
            logger.error({ err, partition: `${topic.name}-${index}` }, `${job} failed`);
          }
        }
      }
    });
  const stoppers = [
    makeRounds("Retention", (partition) => partition.use((log) => log.applyRetention())),
    makeRounds("Compaction", (partition, { config }) => config.compacts && partition.compact(() => isStopping)),
  ];
  return async () => {
    isStopping = true;
    await Promise.all(stoppers.map((stop) => stop()));
  };
}
