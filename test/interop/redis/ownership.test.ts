import { describe, expect, test } from "vitest";
import { ManualClock } from "../../support/manual-clock.ts";
import { entry, expectEntries, failureOf, readAll, writableLog } from "../../support/store-contract/bench.ts";
import { BUILDS, change, eventually, fullTest, keysOf, proxyTo, redisFor, storeOn, untilProblem } from "./fixtures.ts";

const LEASES = "korvet:{store}:leases";
const idsOf = (...stores) => new Set(stores.map(({ leases }) => leases.id));

describe.each(BUILDS)("two live stores on %s", (build) => {
  test("of stores that race for a log, the one with the highest epoch owns it", async () => {
    const redis = await redisFor(build);
    const stores = await Promise.all(["a", "b", "c"].map((holder) => storeOn(redis, { holder })));
    for (let round = 0; round < 10; round++) {
      await stores[0].createLog(`log-${round}`);
      const claims = await Promise.all(stores.map((store) => store.claimLog(`log-${round}`)));
      const confirms = claims.sort((a, b) => a.epoch - b.epoch).map((log) => failureOf(log.confirm()));
      expect(await Promise.all(confirms)).toEqual(["fenced", "fenced", "none"]);
    }
  });

  fullTest("a lease runs out in an outage and is taken up again; only what another claimed is fenced", async () => {
    const redis = await redisFor(build);
    const proxy = await proxyTo(redis);
    const [a, b] = [await storeOn(proxy), await storeOn(redis, { holder: "b:9092" })];
    const [stale, kept] = [await writableLog(a), await writableLog(a, "kept")];
    const staleTable = await a.claimTable("t");
    await stale.append([entry(0)]);

    proxy.onRequest = () => "cut";
    await eventually(() => b.leases.live()).toEqual(idsOf(b));
    await b.claimTable("t");
    const log = await writableLog(b);
    await log.append([entry(1, 2, 7)]);
    proxy.forwardAll();
    await eventually(() => b.leases.live()).toEqual(idsOf(a, b));

    expect(await failureOf(stale.append([entry(1, 9)]))).toBe("fenced");
    expect(await failureOf(staleTable.commit(change("stale")))).toBe("fenced");
    expectEntries(await readAll(log), [entry(0), entry(1, 2, 7)]);
    await kept.append([entry(0)]);
    await a.close();
    expect(await b.leases.live()).toEqual(idsOf(b));
  });

  test.each([
    ["is as it was", (term, nowMs) => `${term} ${nowMs + 60_000}`, false],
    ["was away", (term) => `${term} 1`, true],
    ["failed over", (_, nowMs) => `other ${nowMs + 60_000}`, true],
  ])("when Redis %s, a lease past its end has grace or not", async (_, lastRenewal, hasGrace) => {
    const redis = await redisFor(build, { "aof-load-truncated": "no" });
    const store = await storeOn(redis, { clock: new ManualClock() });
    const [term, nowMs] = (await redis.cli("HGET", LEASES, "")).split(" ");
    await redis.cli("HSET", LEASES, "b:9092", "ended 1", "", lastRenewal(term, Number(nowMs)));
    expect((await store.leases.live()).has("ended")).toBe(hasGrace);

    await storeOn(redis, { holder: "c:9092", clock: new ManualClock() });
    const renewedMs = Number((await redis.cli("HGET", LEASES, "")).split(" ")[1]);
    expect(await redis.cli("HGET", LEASES, "b:9092")).toBe(hasGrace ? `ended ${renewedMs + 3000}` : "");
  });

  test("a new store of the same holder ends the earlier lease at once, and for good while it runs", async () => {
    const redis = await redisFor(build);
    const earlier = await storeOn(redis);
    await earlier.createLog("log");
    const later = await storeOn(redis);
    expect(await later.leases.live()).toEqual(idsOf(later));

    await untilProblem(earlier, /Another broker has started as a:9092/);
    expect(await failureOf(earlier.claimLog("log"))).toBe("unavailable");
    await earlier.close();
    expect(await later.leases.live()).toEqual(idsOf(later));
  });

  test("a stalled append and read hold up neither renewal nor confirm, and end in bounded time", async () => {
    const redis = await redisFor(build, { "aof-load-truncated": "no" });
    const proxy = await proxyTo(redis);
    const clock = new ManualClock();
    const store = await storeOn(proxy, { clock });
    const log = await writableLog(store);
    await log.append([entry(0)]);

    const stalled = new Set();
    proxy.onRequest = (chunk, connection) => {
      if (/\nX(ADD|RANGE)\r/.test(chunk.toString("latin1"))) stalled.add(connection);
      return stalled.has(connection) ? "drop" : "forward";
    };
    const calls = [failureOf(log.append([entry(1, 2, 8 << 20)])), failureOf(log.read(0, 1))];
    await eventually(() => stalled.size).toBe(2);
    const lease = () => redis.cli("HGET", LEASES, "a:9092");
    const before = await lease();
    await clock.advance(1000);
    await eventually(lease).not.toBe(before);
    await log.confirm();
    await store.table("t").commit(change("v"));

    await clock.advance(10_000);
    expect(await Promise.all(calls)).toEqual(["unknown", "unavailable"]);
    expect(store.problem()).toMatch(/silent for 10 s/);
  });

  test("concurrent confirms share a check", async () => {
    const proxy = await proxyTo(await redisFor(build));
    const log = await writableLog(await storeOn(proxy));
    let checks = 0;
    proxy.onRequest = (chunk) => {
      checks += chunk.toString().split("\nclaim\r").length - 1;
      return "forward";
    };
    await Promise.all(Array.from({ length: 100 }, () => log.confirm()));
    expect(checks).toBe(1);
  });

  test("namespaces and databases are apart", async () => {
    const redis = await redisFor(build);
    const stores = [
      await storeOn(redis),
      await storeOn(redis, { namespace: "korvet:eu" }),
      await storeOn({ uri: `${redis.uri}/3` }),
    ];
    const logs = await Promise.all(stores.map((store) => writableLog(store)));
    for (const [n, store] of stores.entries()) {
      await logs[n].append([entry(0, n + 1)]);
      expect(await store.table("t").commit(change(`${n}`), change(undefined))).toBe("committed");
    }
    await stores[0].deleteLog("log");
    for (const n of [1, 2]) expectEntries(await readAll(logs[n]), [entry(0, n + 1)]);
    expect(await keysOf(redis, "korvet:{*")).toEqual(["korvet:{store}", "korvet:{store}:leases", "korvet:{table:t}"]);
  });
});
