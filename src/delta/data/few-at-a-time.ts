import { availableParallelism } from "node:os";
import { allOver } from "../../base/in-batches.ts";
import { MAX_QUERIES } from "../duck.ts";

const WIDTH = Math.max(2, Math.min(MAX_QUERIES, availableParallelism()));

/** Maps items, starting the next as soon as one ends. After a failure none starts, and none is left running. */
export async function fewAtATime<T, R>(
  items: readonly T[],
  task: (item: T) => Promise<R>,
  width = WIDTH,
): Promise<R[]> {
  const results: R[] = [];
  // A loop that throws closes a generator, and so ends the other loops too.
  const queue = (function* () {
    yield* items.entries();
  })();
  const work = async (): Promise<void> => {
    for (const [index, item] of queue) results[index] = await task(item);
  };
  await allOver(Array.from({ length: width }, work));
  return results;
}
