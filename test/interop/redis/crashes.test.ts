import { cpSync, readdirSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isListening } from "../../support/ports.ts";
import { recordingLogger } from "../../support/recording-logger.ts";
import { entry, expectEntries, failureOf, readAll, writableLog } from "../../support/store-contract/bench.ts";
import type { RedisServer } from "../tools/redis-server.ts";
import { BUILDS, eventually, fullTest, keysOf, redisFor, storeOn, untilHealthy, untilProblem } from "./fixtures.ts";

const aofFolder = (redis: RedisServer) => join(redis.folder.path, "appendonlydir");
const rewrites = async (redis: RedisServer) => Number(/aof_rewrites:(\d+)/.exec(await redis.cli("INFO"))[1]);

/** Crashes Redis with its file torn in the middle of a commit, and starts it again. */
async function tear(redis: RedisServer, store) {
  await store.table("t").commit(["first", "torn-here"].map((key) => ({ key, value: "unacknowledged" })));
  await redis.kill();
  const name = readdirSync(aofFolder(redis)).find((name) => name.endsWith(".incr.aof"));
  const path = join(aofFolder(redis), name);
  truncateSync(path, readFileSync(path).indexOf("torn-here"));
  await untilProblem(store, /Cannot reach/);
  await redis.start();
}

describe.each(BUILDS)("on %s", (build) => {
  test("kill -9 under appends, rolls and commits loses nothing acknowledged", async () => {
    const redis = await redisFor(build);
    const logger = recordingLogger();
    const store = await storeOn(redis, { logger });
    const names = ["a", "b", "c"];
    const acknowledged = { a: 0, b: 0, c: 0 };
    const sized = (offset) => entry(offset, offset + 1, 1 + ((offset * 7919) % 50_000));

    for (let round = 1; round <= 2; round++) {
      const logs = await Promise.all(names.map((name) => writableLog(store, name)));
      const idle = await writableLog(store, "idle");
      const writers = logs.map(async (log, n) => {
        for (;;) {
          await log.append([sized(log.endOffset)]);
          acknowledged[names[n]] = log.endOffset;
          if (log.endOffset % 7 === 0) await log.roll("", "");
        }
      });
      const ends = Promise.all(writers.map(failureOf));
      await eventually(() => Math.min(...Object.values(acknowledged))).toBeGreaterThan(
        Math.max(...Object.values(acknowledged)) + 30,
      );
      await store.table("t").commit([{ key: "round", value: `${round}` }]);
      await redis.kill();
      for (const failure of await ends) expect(["unknown", "unavailable"]).toContain(failure);
      await untilProblem(store, /Cannot reach/);
      expect(await failureOf(idle.append([entry(0)]))).toBe("unavailable");
      expect(await failureOf(store.table("t").commit([]))).toBe("unavailable");

      await redis.start();
      await untilHealthy(store);
      expect(await rewrites(redis)).toBe(1);
      expect(await failureOf(idle.append([entry(0)]))).toBe("fenced");
      expect(await failureOf(idle.confirm())).toBe("fenced");
      expect(await store.table("t").get("round")).toBe(`${round}`);
      for (const name of names) {
        const log = await store.claimLog(name);
        expect([0, 1]).toContain(log.endOffset - acknowledged[name]);
        const expected = Array.from({ length: log.endOffset }, (_, offset) => sized(offset));
        expectEntries(await readAll(log), expected);
      }
    }
    expect(logger.lines.filter(({ message }) => message === "Redis takes appends again")).toHaveLength(2);
    for (const name of [...names, "idle"]) await store.deleteLog(name);
    expect(await keysOf(redis, "*log*")).toEqual([]);
  });

  // The relaxed case skips the rewrite, and so shows that this tear does harm without it: half the commit comes back.
  test.each([
    ["strict", "running", []],
    ["strict", "restarted", []],
    ["relaxed", "restarted", ["first"]],
  ] as const)(
    "after a torn AOF and two restarts, a %s, %s store has its records and the keys %j",
    async (durability, how, keys) => {
      const redis = await redisFor(build);
      let store = await storeOn(redis, { durability });
      await (await writableLog(store)).append([entry(0)]);
      await tear(redis, store);
      if (how === "restarted") {
        await store.close();
        store = await storeOn(redis, { durability });
      }
      await untilHealthy(store);
      await (await writableLog(store)).append([entry(1)]);
      await store.close();
      await redis.kill();
      await redis.start();

      const found = await storeOn(redis, { durability });
      expectEntries(await readAll(await found.claimLog("log")), [entry(0), entry(1)]);
      expect([...(await found.table("t").list()).keys()]).toEqual(keys);
    },
  );

  test("rewrites once for each run of Redis, and never under aof-load-truncated no", async () => {
    const redis = await redisFor(build);
    await (await storeOn(redis)).close();
    const once = await rewrites(redis);
    await (await storeOn(redis)).close();
    await redis.cli("CONFIG", "SET", "aof-load-truncated", "no");
    await storeOn(redis, { namespace: "other" });
    expect([once, await rewrites(redis)]).toEqual([1, 1]);
  });

  fullTest("a start waits for a Redis that is still loading", async () => {
    const slowLoad = { "key-load-delay": "2000", "loading-process-events-interval-bytes": "1024" };
    const redis = await redisFor(build, { ...slowLoad, rdbcompression: "no" });
    await redis.cli("EVAL", "for n = 1, 500 do redis.call('SET', n, ('x'):rep(1000)) end", "0");
    await (await storeOn(redis)).close();
    await redis.kill();
    const starting = redis.start();
    await eventually(() => isListening(redis.port)).toBe(true);

    const logger = recordingLogger();
    expect((await storeOn(redis, { logger })).problem()).toBeUndefined();
    expect(logger.lines[0].message).toBe("Waiting for Redis to load its data");
    await starting;
  });

  fullTest("a Redis that comes back empty is left empty, and serves again once restored", async () => {
    const redis = await redisFor(build);
    const store = await storeOn(redis);
    await (await writableLog(store)).append([entry(0)]);
    await redis.kill();
    const backup = join(redis.folder.path, "backup");
    cpSync(aofFolder(redis), backup, { recursive: true });
    rmSync(aofFolder(redis), { recursive: true });
    await redis.start();

    await untilProblem(store, /lost Korvet's data/);
    expect(await failureOf(store.table("t").list())).toBe("unavailable");
    expect(await failureOf(store.createLog("log"))).toBe("unavailable");
    expect(await keysOf(redis)).toEqual([]);

    await redis.kill();
    rmSync(aofFolder(redis), { recursive: true });
    cpSync(backup, aofFolder(redis), { recursive: true });
    await redis.start();
    await untilHealthy(store);
    expectEntries(await readAll(await store.claimLog("log")), [entry(0)]);
  });

  test("a Redis that rolls back fences its claims, and gives a shorter log a higher epoch", async () => {
    const redis = await redisFor(build, { "aof-load-truncated": "no" });
    const store = await storeOn(redis);
    await (await writableLog(store)).append([entry(0)]);
    const backup = join(redis.folder.path, "backup");
    await redis.paused(() => cpSync(aofFolder(redis), backup, { recursive: true }));
    const lost = await writableLog(store);
    await lost.append([entry(1)]);
    // The epoch of a broker that saw none of this rests on Redis's time alone.
    await eventually(() => Date.now() / 1000 - Date.UTC(2026, 0) / 1000).toBeGreaterThan(lost.epoch + 1);
    await redis.kill();
    await untilProblem(store, /Cannot reach/);
    cpSync(backup, aofFolder(redis), { recursive: true });
    await redis.start();
    await untilHealthy(store);

    for (const call of [() => lost.append([entry(2)]), () => lost.read(1, 1), () => lost.roll("", "")]) {
      expect(await failureOf(call())).toBe("fenced");
    }
    const log = await (await storeOn(redis, { holder: "b" })).claimLog("log");
    expectEntries(await readAll(log), [entry(0)]);
    expect(log.epoch).toBeGreaterThan(lost.epoch);
  });

  test("a flushed Redis never passes for one with empty tables", async () => {
    const redis = await redisFor(build);
    const store = await storeOn(redis);
    await store.table("t").commit([{ key: "k", value: "v" }]);
    await redis.cli("FLUSHALL");
    expect(await failureOf(store.table("t").list())).toBe("unavailable");
    expect(store.problem()).toMatch(/lost Korvet's data/);
    await store.close();
    expect(await keysOf(redis)).toEqual([]);
  });
});
