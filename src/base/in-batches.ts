import { setImmediate as nextTurn } from "node:timers/promises";

/** As Promise.all, but a failure is thrown only when all are over, so that nothing is left running behind the caller. */
export async function allOver<T>(promises: readonly (T | Promise<T>)[]): Promise<T[]> {
  try {
    return await Promise.all(promises);
  } catch (error) {
    await Promise.allSettled(promises);
    throw error;
  }
}

/** Maps items, `width` at a time. Other work gets a turn between batches, even if no task waits for anything. */
export async function inBatches<T, R>(items: readonly T[], width: number, task: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let start = 0; start < items.length; start += width) {
    if (start > 0) await nextTurn();
    results.push(...(await allOver(items.slice(start, start + width).map((item) => task(item)))));
  }
  return results;
}
