import { expect, test } from "vitest";
import { pageCacheGuess } from "./page-cache.ts";

test("reads count as cached until one reaches the device, and again after five seconds without such a read", () => {
  const now = { reads: 7, ms: 0 };
  const isCached = pageCacheGuess(
    () => now.reads,
    () => now.ms,
  );
  const guessAt = (ms: number, reads: number) => Object.assign(now, { ms, reads }) && isCached();
  expect([guessAt(1, 7), guessAt(2, 8), guessAt(4000, 9), guessAt(8999, 9), guessAt(9000, 9)]).toEqual([
    true,
    false,
    false,
    false,
    true,
  ]);
});
