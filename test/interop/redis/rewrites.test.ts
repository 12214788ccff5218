import { describe, expect, test } from "vitest";
import { entry, expectEntries, failureOf, readAll, writableLog } from "../../support/store-contract/bench.ts";
import { replace, staged } from "../../support/store-contract/rewrites.ts";
import { BUILDS, keysOf, LOG_KEY, redisFor, storeOn } from "./fixtures.ts";

const OLD = [entry(0), entry(1)];

describe.each(BUILDS)("on %s", (build) => {
  async function twoSegments() {
    const redis = await redisFor(build, { "aof-load-truncated": "no" });
    const store = await storeOn(redis);
    const log = await writableLog(store);
    for (const each of OLD) {
      await log.append([each]);
      await log.roll("old", "snapshot");
    }
    const expectStreams = async (count: number) => {
      expect(await keysOf(redis, `${LOG_KEY}*`)).toHaveLength(count + 2);
      expect(await redis.cli("SCARD", `${LOG_KEY}:streams`)).toBe(String(count));
    };
    return { redis, store, log, expectStreams };
  }

  test("a rewrite leaves no key behind, whether it is closed, left, committed or deleted", async () => {
    const { redis, store, log, expectStreams } = await twoSegments();
    const rewrite = await staged(log, [entry(0, 2)]);
    await expectStreams(4);
    await rewrite.close();
    await expectStreams(3);

    await staged(log, [entry(0, 2)]);
    const next = await writableLog(store);
    await expectStreams(3);
    await replace(next, [entry(0, 2)]);
    await expectStreams(2);

    await staged(next, [entry(0, 2)]);
    await store.deleteLog("log");
    expect(await keysOf(redis, `${LOG_KEY}*`)).toEqual([]);
  });

  test("kill -9 of Redis keeps the old segments before the commit, and the new one after it", async () => {
    const { redis, store, log, expectStreams } = await twoSegments();
    const crash = async () => {
      await redis.kill();
      await redis.start();
      return writableLog(await storeOn(redis));
    };
    await staged(log, [entry(0, 2)]);
    await store.close();
    const next = await crash();
    expectEntries(await readAll(next), OLD);
    await expectStreams(3);

    await (await staged(next, [entry(0, 2)])).commit("new");
    expectEntries(await readAll(await crash()), [entry(0, 2)]);
    await expectStreams(2);
  });

  test("a full Redis refuses a rewrite's entries, and the log is as it was", async () => {
    const { redis, log, expectStreams } = await twoSegments();
    await redis.cli("CONFIG", "SET", "maxmemory", "1");
    const rewrite = log.rewrite(0);
    expect(await failureOf(rewrite.append([entry(0, 2)]))).toBe("full");
    await rewrite.close();
    await expectStreams(3);
    await redis.cli("CONFIG", "SET", "maxmemory", "0");
    expectEntries(await readAll(log), OLD);
    await replace(log, [entry(0, 2)]);
  });
});
