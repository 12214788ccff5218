import { describe, expect, test } from "vitest";
import { ManualClock } from "../../support/manual-clock.ts";
import { entry, failureOf, writableLog } from "../../support/store-contract/bench.ts";
import {
  BUILDS,
  change,
  eventually,
  fullTest,
  redisFor,
  storeOn,
  untilHealthy,
  untilProblem,
  without,
} from "./fixtures.ts";

describe.each(BUILDS)("a managed %s with a declared replica", (build) => {
  async function setUp(options = {}, appendonly = "no") {
    const config = { appendonly, "repl-diskless-sync-delay": "0", ...without("CONFIG", "BGREWRITEAOF") };
    const [primary, replica] = [await redisFor(build, config), await redisFor(build, config)];
    await replica.cli("REPLICAOF", "127.0.0.1", `${primary.port}`);
    await eventually(() => primary.info("slave0")).toMatch(/online/);
    const open = (more = {}) => storeOn(primary, { declared: "replicas=1", ...options, ...more });
    return { primary, replica, open };
  }

  test("once the replica is promoted, the old primary vouches for nothing, not even for what is already done", async () => {
    const { replica, open } = await setUp({ clock: new ManualClock() });
    const calls = {
      append: ({ log }) => log.append([entry(0)]),
      conflict: ({ store }) => store.table("t").commit(change("w"), change("other")),
      created: ({ store }) => store.createLog("log"),
      claim: ({ store }) => store.claimTable("owned"),
      confirm: ({ log }) => log.confirm(),
      get: ({ store }) => store.table("t").get("k"),
      list: ({ store }) => store.table("t").list(),
      live: ({ store }) => store.leases.live(),
    };
    // A store for each, so that no call is refused for what another has found out.
    const scenes = [];
    for (const namespace of Object.keys(calls)) {
      const store = await open({ namespace });
      scenes.push({ store, log: await writableLog(store) });
    }
    await replica.cli("REPLICAOF", "NO", "ONE");
    const failures = await Promise.all(Object.values(calls).map((call, n) => failureOf(call(scenes[n]))));
    expect(failures).toEqual([...Array(4).fill("unknown"), ...Array(4).fill("unavailable")]);

    const [{ store }] = scenes;
    expect(store.problem()).toMatch(/0 of the 1 replicas.*KORVET_REDIS_DECLARED/);
    expect(await failureOf(store.table("t").commit(change("v")))).toBe("unavailable");
  });

  test("calls that overlap share barriers, an append costs three commands, and relaxed waits for none", async () => {
    const { primary, replica, open } = await setUp({ clock: new ManualClock() });
    const store = await open();
    const log = await writableLog(store);
    const callsIn = async (task) => {
      const stats = async () => Array.from((await primary.cli("INFO", "commandstats")).matchAll(/_(\w+):calls=(\d+)/g));
      const before = new Map((await stats()).map(([, name, calls]) => [name, Number(calls)]));
      await task();
      const made = (await stats()).map(([, name, calls]) => [name, Number(calls) - (before.get(name) ?? 0)]);
      return Object.fromEntries(made.filter(([name, calls]) => calls !== 0 && name !== "replconf"));
    };
    // One INFO is this test's own.
    expect(await callsIn(() => log.append([entry(0)]))).toEqual({ xadd: 1, wait: 1, info: 2 });
    const commits = () => Promise.all(Array.from({ length: 50 }, () => store.table("t").commit(change("v"))));
    expect(await callsIn(commits)).toMatchObject({ eval: 50, wait: 1 });

    await replica.paused(async () => {
      await (await writableLog(await open({ durability: "relaxed" }))).append([entry(1)]);
    });
  });

  test("a read, as each fetch makes, adds nothing to any append-only file, and so costs no sync", async () => {
    const { primary, replica, open } = await setUp({ clock: new ManualClock() }, "yes");
    const store = await open();
    const table = store.table("t");
    await table.commit(change("v"));
    await eventually(() => replica.cli("INFO", "persistence")).not.toMatch(/aof_rewrite_\w+:1/);
    const sizes = () => Promise.all([primary, replica].map((server) => server.info("aof_current_size")));
    const before = await sizes();
    expect([await table.get("k"), await store.table("absent").get("k")]).toEqual(["v", undefined]);
    expect(await sizes()).toEqual(before);
  });

  fullTest("a silent replica makes a write unknown, then has writes refused until it is back", async () => {
    const { replica, open } = await setUp();
    const store = await open();
    const [first, second] = [await writableLog(store), await writableLog(store, "second")];
    await replica.paused(async () => {
      expect(await failureOf(first.append([entry(0)]))).toBe("unknown");
      await untilProblem(store, new RegExp(`Missing: 127.0.0.1:${replica.port}`));
      expect(await failureOf(second.append([entry(0)]))).toBe("unavailable");
    });
    await untilHealthy(store);
    await second.append([entry(0)]);
    expect((await store.claimLog("log")).endOffset).toBe(1);
  });
});
