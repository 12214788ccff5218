import { setImmediate as turn } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { ManualClock } from "../../test/support/manual-clock.ts";
import { MemoryTables } from "../../test/support/memory-tables.ts";
import { Latch } from "../base/latch.ts";
import { FOLLOW_POLL_MS, Following, TELL_WAIT_MS } from "./following.ts";

const put = (table, value) => table.change((commit) => commit([{ key: "k", value }]));

test("a silent broker holds up one change, and no more until it has answered", async () => {
  const clock = new ManualClock();
  let answer = new Latch();
  const tell = vi.fn(() => [["silent", answer.wait()] as const]);
  const table = await new Following(tell, clock).follow("t", new MemoryTables().table("t"));
  async function expectHeldUp(value) {
    const [ended, calls] = [vi.fn(), tell.mock.calls.length];
    const change = put(table, value).then(ended);
    while (tell.mock.calls.length === calls) await turn();
    await clock.advance(TELL_WAIT_MS - 1);
    expect(ended).not.toHaveBeenCalled();
    await clock.advance(1);
    await change;
  }
  await expectHeldUp("1");
  await put(table, "2");
  expect(tell).toHaveBeenCalledTimes(2);
  answer.set();
  answer = new Latch();
  await expectHeldUp("3");
});

test("a broker that was not told finds a change by itself", async () => {
  const [clock, tables] = [new ManualClock(), new MemoryTables()];
  const [a, b] = await Promise.all([1, 2].map(() => new Following(() => [], clock).follow("t", tables.table("t"))));
  await put(a, "1");
  expect(b.records.size).toBe(0);
  await clock.advance(FOLLOW_POLL_MS);
  await expect.poll(() => b.records.get("k")).toBe("1");
});
