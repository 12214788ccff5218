export type Defer = (cleanUp: () => unknown) => void;

/** Runs `work`, and then what it deferred, last first. If both fail, the error is that of the work. */
export async function withCleanUp<T>(work: (defer: Defer) => Promise<T>) {
  const cleanUps: (() => unknown)[] = [];
  const working = work((cleanUp) => cleanUps.unshift(cleanUp));
  await Promise.allSettled([working]);
  try {
    for (const cleanUp of cleanUps) await cleanUp();
  } finally {
    await working;
  }
  return working;
}
