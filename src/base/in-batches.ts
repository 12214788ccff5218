/** Runs `task` for each item, `width` at a time. After a failure it lets the tasks under way end, then throws. */
export async function inBatches<T>(
  items: readonly T[],
  width: number,
  task: (item: T) => Promise<unknown>,
): Promise<void> {
  for (let start = 0; start < items.length; start += width) {
    for (const result of await Promise.allSettled(items.slice(start, start + width).map(task))) {
      if (result.status === "rejected") throw result.reason;
    }
  }
}
