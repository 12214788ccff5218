import { type Clock, repeat } from "../base/clock.ts";
import type { Logger } from "../base/logger.ts";
import type { Topics } from "./topics.ts";

/** Visits each partition in turn, every `intervalMs`, to apply its retention. Returns the way to stop. */
export function startUpkeep(topics: Topics, intervalMs: number, clock: Clock, logger: Logger): () => Promise<void> {
  let isStopping = false;
  const visitAll = async (): Promise<void> => {
    for (const topic of topics.all()) {
      for (const index of topic.indexes) {
        if (isStopping) return;
        await topic.partition(index)?.use((log) => log.applyRetention());
      }
    }
  };
  const stop = repeat(clock, intervalMs, () =>
    visitAll().catch((err: unknown) => logger.error({ err }, "Upkeep failed")),
  );
  return () => {
    isStopping = true;
    return stop();
  };
}
