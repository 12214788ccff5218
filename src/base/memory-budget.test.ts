import { expect, test } from "vitest";
import { BufferPool } from "./buffer-pool.ts";
import { MemoryBudget, Reservation } from "./memory-budget.ts";

test("a release gives a fresh buffer's memory back, and keeps a pooled one for the next holder", () => {
  const budget = new MemoryBudget(1 << 20, new BufferPool(1 << 20));
  const holder = new Reservation(budget);
  const [fresh, pooled] = [holder.allocateFresh(100_000), holder.allocate(100_000)];
  holder.release();
  expect(fresh.buffer.byteLength).toBe(0);
  expect(new Reservation(budget).allocate(100_000).buffer).toBe(pooled.buffer);
});
