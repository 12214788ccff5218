import { describe, expect, test } from "vitest";
import { entry, failureOf, writableLog } from "../../support/store-contract/bench.ts";
import { BUILDS, change, eventually, fullTest, sentinelFor, storeOn, untilHealthy, untilProblem } from "./fixtures.ts";
import { Load } from "./load.ts";

describe.each(BUILDS)("Sentinel on %s", (build) => {
  test("a kill of the primary loses nothing; writes wait for it, across a restart too, until it is forgotten", async () => {
    const redis = await sentinelFor({ build, downAfterMs: 700 });
    const store = await storeOn(redis);
    const idle = await writableLog(store, "idle");
    const load = new Load(store);
    await load.progress();
    const old = await redis.primary();
    await old.kill();
    await redis.untilReplaced(old);

    await untilProblem(store, new RegExp(`0 of the 1 replicas.*Missing: 127.0.0.1:${old.port}.*SENTINEL RESET`));
    expect(await failureOf(store.table("t").commit(change("v")))).toBe("unavailable");
    expect(await failureOf(idle.append([entry(0)]))).toBe("fenced");
    const waits = [];
    const starting = storeOn(redis, { holder: "b", logger: { info: (_, text) => waits.push(text), error() {} } });
    await eventually(() => waits.join()).toMatch(/Waiting for replicas.*0 of the 1/);

    for (const sentinel of redis.sentinels) {
      await eventually(() => sentinel.cli("sentinel", "master", redis.name)).not.toContain(`port\n${old.port}`);
      await sentinel.cli("sentinel", "reset", redis.name);
    }
    await load.verify(await starting);
  });

  test("with replication cut, nothing is acknowledged or read, so a promotion takes nothing back", async () => {
    const redis = await sentinelFor({ build, proxied: true });
    const store = await storeOn(redis);
    const owned = await store.claimTable("owned");
    const load = new Load(store);
    await load.progress();
    const old = await redis.primary();
    await redis.cutReplication(old);
    await untilProblem(store, /0 of the 1 replicas/);
    for (const call of [store.table("t").get("k"), store.leases.live(), owned.confirm()].map(failureOf)) {
      expect(await call).toBe("unavailable");
    }

    const next = await redis.failover();
    // The sentinels would do this themselves, some ten seconds later.
    await old.cli("replicaof", "127.0.0.1", `${redis.portOf(next)}`);
    redis.heal();
    await load.verify(store);
    expect(await failureOf(owned.confirm())).toBe("fenced");
  });

  fullTest("SENTINEL FAILOVER, there and back, loses nothing", async () => {
    const redis = await sentinelFor({ build, replicas: 2 });
    const store = await storeOn(redis);
    const load = new Load(store);
    for (let round = 0; round < 2; round++) {
      await load.progress();
      await redis.failover();
      await redis.settled();
    }
    await load.verify(store);
  });

  fullTest("a replica of priority 0 is not waited for, and cannot stand in for another", async () => {
    const redis = await sentinelFor({ build, replicas: 2, downAfterMs: 30_000 });
    const [bystander, promotable] = await redis.replicas();
    await bystander.cli("config", "set", "replica-priority", "0");
    for (const sentinel of redis.sentinels) {
      await eventually(() => sentinel.cli("sentinel", "replicas", redis.name)).toContain("slave-priority\n0");
    }
    const store = await storeOn(redis);
    const log = await writableLog(store);
    await bystander.paused(() => log.append([entry(0)]));
    expect(await promotable.paused(() => failureOf(log.append([entry(1)])))).toBe("unknown");
    await untilHealthy(store);
  });
});
