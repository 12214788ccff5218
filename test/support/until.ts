import { vi } from "vitest";

/** Polls until `check` gives something truthy, and gives that. A check that costs much needs a longer interval. */
export const until = <T>(check: () => T | Promise<T>, intervalMs = 2) =>
  vi.waitUntil(check, { interval: intervalMs, timeout: 25_000 });
