import type { Clock } from "../base/clock.ts";

/** Resolves when `event` settles or the time is up, and leaves no timer behind. */
export function waitAtMost(clock: Clock, waitMs: number, event: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const cancel = clock.after(waitMs, resolve);
    const settle = (): void => {
      cancel();
      resolve();
    };
    event.then(settle, settle);
  });
}
