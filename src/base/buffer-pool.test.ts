import { expect, test } from "vitest";
import { BufferPool } from "./buffer-pool.ts";
import { MIB } from "./units.ts";

test("a buffer is lent to one taker at a time, again for a like size, and never much too large", () => {
  const pool = new BufferPool(4 * MIB);
  const first = pool.take(1_000_000);
  expect(first.length).toBe(MIB);
  pool.give(first);
  expect(pool.take(990_000) === first).toBe(true);
  expect(pool.take(990_000) === first).toBe(false);
  expect(pool.take(MIB + 1).length).toBe(1.25 * MIB);
});

test("idle buffers stay within the limit, and the size given back longest ago makes way", () => {
  const pool = new BufferPool(3 * MIB);
  const [old, recent, large] = [pool.take(MIB), pool.take(MIB / 2), pool.take(2 * MIB)];
  for (const buffer of [old, recent, large]) pool.give(buffer);
  expect([old, recent, large].map((buffer) => pool.take(buffer.length) === buffer)).toEqual([false, true, true]);
});
