import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { MAX_RESERVE_ENTRIES } from "../../../src/store/segments.ts";
import { recordingLogger } from "../../support/recording-logger.ts";
import { entry, expectEntries, failureOf, readAll, writableLog } from "../../support/store-contract/bench.ts";
import { FULL } from "../tools/tier.ts";
import { BUILDS, change, redisFor, storeOn, untilHealthy, untilProblem } from "./fixtures.ts";

describe.each(BUILDS)("on %s", (build) => {
  test("appends stop short of maxmemory, all else works even past it, and a trim lets them resume", async () => {
    const limit = 32 << 20;
    const redis = await redisFor(build, { maxmemory: `${limit}` });
    const store = await storeOn(redis);
    let log = await writableLog(store);
    await store.createLog("doomed");
    const append = () => failureOf(log.append([entry(log.endOffset, log.endOffset + 1, 250_000)]));
    let failure = "none";
    while (failure === "none" && log.endOffset < 200) failure = await append();
    expect(failure).toBe("full");
    expect(store.problem()).toMatch(/maxmemory/);
    expect(log.endOffset * 250_000).toBeGreaterThan(limit / 2);
    expect(await redis.cli("SET", "neighbour", "has room")).toBe("OK");

    await redis.cli("CONFIG", "SET", "maxmemory", `${limit / 2}`);
    expect(await redis.cli("SET", "neighbour", "has none")).toMatch(/^OOM/);
    const { endOffset } = log;
    const restarted = await storeOn(redis);
    await restarted.table("t").commit(change("v"));
    await (await restarted.claimTable("owned")).commit(change("v"));
    await restarted.deleteLog("doomed");
    log = await writableLog(restarted);
    expect(await readAll(log)).toHaveLength(endOffset);
    expect(await append()).toBe("full");

    await log.trim(endOffset);
    await untilHealthy(restarted);
    expect(await append()).toBe("none");
  });

  test("a Redis past maxmemory takes an append that may use the reserve, from the owner alone", async () => {
    const redis = await redisFor(build);
    const store = await storeOn(redis);
    const log = await writableLog(store);
    await redis.cli("CONFIG", "SET", "maxmemory", "1");
    await untilProblem(store, /maxmemory/);
    const entries = Array.from({ length: MAX_RESERVE_ENTRIES }, (_, offset) => entry(offset));
    entries[0].bytes.fill(0xff);
    expect(await failureOf(log.append(entries))).toBe("full");
    await log.append(entries, { useReserve: true });
    expectEntries(await readAll(await store.claimLog("log")), entries);
    expect(await failureOf(log.append([entry(entries.length)], { useReserve: true }))).toBe("fenced");
  });

  test("an append that Redis itself refuses for memory is full, and leaves the handle good", async () => {
    const redis = await redisFor(build);
    const log = await writableLog(await storeOn(redis));
    await redis.cli("CONFIG", "SET", "maxmemory", "8mb");
    expect(await failureOf(log.append([entry(0, 1, 10 << 20)]))).toBe("full");
    await redis.cli("CONFIG", "SET", "maxmemory", "0");
    await log.append([entry(0)]);
  });

  const turns = [
    ["appendfsync", "everysec", "always", /CONFIG SET appendfsync always/],
    ["maxmemory-policy", "allkeys-lfu", "noeviction", /CONFIG SET maxmemory-policy noeviction/],
    ["min-replicas-to-write", "1", "0", /NOREPLICAS/],
  ] as const;
  test.each(FULL ? turns : turns.slice(0, 1))(
    "while %s is %s, appends are refused and reads go on; each change is logged once",
    async (name, bad, good, why) => {
      const redis = await redisFor(build, { "aof-load-truncated": "no" });
      const logger = recordingLogger();
      const store = await storeOn(redis, { logger });
      const log = await writableLog(store);
      await log.append([entry(0)]);

      await redis.cli("CONFIG", "SET", name, bad);
      await untilProblem(store, why);
      expect(await failureOf(log.append([entry(1)]))).toBe("unavailable");
      expectEntries(await readAll(log), [entry(0)]);
      // Long enough for another check to find the same.
      await sleep(600);
      await redis.cli("CONFIG", "SET", name, good);
      await untilHealthy(store);
      await log.append([entry(1)]);
      expect(logger.lines.map(({ level }) => level)).toEqual(["error", "info"]);
    },
  );

  test("a Redis that restarts with bad settings serves reads, but no appends", async () => {
    const redis = await redisFor(build, { appendfsync: "everysec" });
    await redis.cli("CONFIG", "SET", "appendfsync", "always");
    const store = await storeOn(redis);
    await (await writableLog(store)).append([entry(0)]);
    await redis.kill();
    await redis.start();

    await untilProblem(store, /appendfsync everysec/);
    const log = await writableLog(store);
    expectEntries(await readAll(log), [entry(0)]);
    expect(await failureOf(log.append([entry(1)]))).toBe("unavailable");
  });

  test("a primary that is made a replica serves nothing", async () => {
    const [redis, other] = [await redisFor(build), await redisFor(build)];
    const store = await storeOn(redis);
    const log = await writableLog(store);
    await redis.cli("REPLICAOF", "127.0.0.1", `${other.port}`);
    expect(await failureOf(log.append([entry(0)]))).toBe("unavailable");
    await untilProblem(store, /is a replica/);
    expect(await failureOf(log.confirm())).toBe("unavailable");
  });

  test("SCRIPT FLUSH neither fails nor reorders commits", async () => {
    const redis = await redisFor(build);
    const table = (await storeOn(redis)).table("t");
    await table.commit(change("0"));
    for (let base = 0; base < 300; base += 100) {
      await redis.cli("SCRIPT", "FLUSH");
      const chain = Array.from({ length: 100 }, (_, n) =>
        table.commit(change(`${base + n + 1}`), change(`${base + n}`)),
      );
      expect(new Set(await Promise.all(chain))).toEqual(new Set(["committed"]));
    }
  });
});
