import { setTimeout as sleep } from "node:timers/promises";
import slotOf from "cluster-key-slot";
import { describe, expect, test } from "vitest";
import { entry, failureOf, writableLog } from "../../support/store-contract/bench.ts";
import { FULL } from "../tools/tier.ts";
import {
  BUILDS,
  change,
  clusterFor,
  eventually,
  fullTest,
  refusal,
  storeOn,
  untilHealthy,
  untilProblem,
} from "./fixtures.ts";
import { Load } from "./load.ts";

/** The first name whose log or table is on that one of three shards. */
function nameOn(shard: number, kind: "log" | "table") {
  const names = Array.from({ length: 50 }, (_, n) => `n${n}`);
  return names.find((name) => Math.floor((slotOf(`{${kind}:${name}}`) * 3) / 16384) === shard);
}
const HOME = Math.floor((slotOf("{store}") * 3) / 16384);
const OTHER = (HOME + 1) % 3;

describe.each(BUILDS)("a Cluster of %s", (build) => {
  test("slot migration, CLUSTER FAILOVER and a kill of a primary lose nothing under load", async () => {
    // A primary that a slow sync holds up for this long is replaced unasked.
    const redis = await clusterFor({ build, replicas: 1, nodeTimeoutMs: 4000 });
    const store = await storeOn({ uri: redis.uri.split(",")[0] });
    const load = new Load(store);
    await load.progress();

    const used = await redis.usedSlots();
    const logSlots = ["a", "b", "c", "d", "e", "f"].map((name) => slotOf(`{log:${name}}`));
    expect(new Set(logSlots.map((slot) => used.get(slot))).size).toBe(3);
    for (const slot of [slotOf("{table:load}"), slotOf("{store}"), ...logSlots.slice(0, FULL ? 6 : 1)]) {
      await redis.moveSlot(slot, used.get(slot), (used.get(slot) + 1) % 3);
    }
    await load.progress();
    expect(load.failures.fenced).toBeUndefined();

    await redis.failover(OTHER);
    await load.progress();
    await (await redis.primary((HOME + 2) % 3)).kill();
    await load.progress();
    expect((load.failures.fenced ?? 0) + (load.failures.unknown ?? 0)).toBeGreaterThan(0);
    await load.verify(await storeOn(redis, { holder: "b" }));
  });

  fullTest("each shard is full, down or flushed by itself, and says so", async () => {
    const redis = await clusterFor({ build, nodeTimeoutMs: 60_000 });
    const store = await storeOn(redis);
    const [well, ill] = [await writableLog(store, nameOn(HOME, "log")), await writableLog(store, nameOn(OTHER, "log"))];
    const table = store.table(nameOn(OTHER, "table"));
    await table.commit(change("v"));
    const server = await redis.primary(OTHER);
    const append = (log) => failureOf(log.append([entry(log.endOffset)]));

    await server.cli("config", "set", "maxmemory", "1");
    await untilProblem(store, new RegExp(`${server.port} is near its maxmemory`));
    expect([await append(well), await append(ill), store.room().isShort]).toEqual(["none", "full", true]);

    await server.kill();
    await untilProblem(store, new RegExp(`Cannot reach .*${server.port}`));
    expect([await append(well), await append(ill)]).toEqual(["none", "unavailable"]);
    const second = await storeOn(redis, { holder: "b" });
    expect((await second.leases.live()).size).toBe(2);
    await server.start();
    await eventually(() => table.get("k").catch(String)).toBe("v");
    expect(await append(ill)).toBe("fenced");

    await server.cli("flushall");
    expect(await failureOf(table.list())).toBe("unavailable");
    expect(store.problem()).toMatch(/lost Korvet's data/);
    expect(await append(well)).toBe("none");
    const third = await storeOn(redis, { holder: "c" });
    const fix = /"(HDEL .*?)"/.exec(third.problem())[1];
    await (await redis.primary(HOME)).cli(...fix.split(" "));
    await storeOn(redis, { holder: "c" });
    await untilHealthy(store);
    expect(await table.list()).toEqual(new Map());

    await (await redis.primary(HOME)).cli("flushall");
    expect(await refusal(redis.uri)).toMatch(/lost Korvet's data/);
  });

  fullTest("a half-moved slot takes appends and commits, and a roll waits for the move", async () => {
    const redis = await clusterFor({ build });
    const store = await storeOn(redis);
    const log = await writableLog(store, nameOn(0, "log"));
    let rolling: Promise<void>;
    let keysLeft = 3;
    await redis.moveSlot(slotOf(`{log:${nameOn(0, "log")}}`), 0, 1, async () => {
      await log.append([entry(log.endOffset)]);
      await log.confirm();
      if (keysLeft-- === 0) rolling = log.roll("", "");
    });
    await rolling;
    await log.append([entry(4)]);
    expect(await store.claimLog(nameOn(0, "log"))).toMatchObject({ openOffset: 4, endOffset: 5 });
  });

  fullTest("cut replication then a takeover, or a pause of a primary, loses nothing", async () => {
    const redis = await clusterFor({ build, replicas: 1, proxied: true });
    const store = await storeOn(redis);
    const load = new Load(store);
    await load.progress();
    await redis.cutReplication(await redis.primary(HOME));
    await untilProblem(store, /0 of the 1 replicas.*CLUSTER FORGET/);
    await redis.failover(HOME, "takeover");
    redis.heal();
    await load.progress();
    await (await redis.primary(OTHER)).paused(() => load.progress());
    await redis.settled();
    await load.verify(store);
  });

  fullTest("a slot whose node fails over in mid-move is refused until the move ends", async () => {
    const redis = await clusterFor({ build, replicas: 1 });
    const store = await storeOn(redis);
    const table = store.table(nameOn(0, "table"));
    await table.commit(change("v"));
    const slot = slotOf(`{table:${nameOn(0, "table")}}`);
    let steps = 0;
    const moving = redis.moveSlot(slot, 0, 1, async () => {
      if (steps++ === 1) throw new Error("interrupted");
    });
    await expect(moving).rejects.toThrow("interrupted");
    expect(await table.get("k")).toBe("v");

    await redis.failover(0);
    // Valkey's replicas know of the move, and go on with it.
    const expected = build === "valkey-9" ? /^v$/ : /interrupted the move.*--cluster fix/;
    const read = async () => (await table.get("k").catch(String)) ?? expect.fail("the record passed for missing");
    while (!expected.test(await read())) await sleep(20);
    const primaries = await redis.primaries();
    const id = await primaries[1].cli("cluster", "myid");
    for (const shard of [1, 0, 2]) await primaries[shard].cli("cluster", "setslot", `${slot}`, "node", id);
    await eventually(read).toBe("v");
  });

  // This is why a failed primary need not be waited for.
  fullTest("an old primary that has not synced is not promoted", async () => {
    const redis = await clusterFor({ build, replicas: 1, proxied: true, nodeTimeoutMs: 1000 });
    const [old, next] = redis.shards[0];
    await eventually(() => next.info("slave_repl_offset")).not.toBe("0");
    await old.paused(async () => {
      await eventually(() => next.info("role")).toBe("master");
      await redis.cutReplication(next);
    });
    await eventually(() => old.info("role")).toBe("slave");
    await next.kill();
    await eventually(() => old.program.stdout).toMatch(/unable to failover: Disconnected from/);
    expect(await old.info("role")).toBe("slave");
  });

  fullTest("a dead replica stops its shard until the Cluster forgets it", async () => {
    const redis = await clusterFor({ build, replicas: 1 });
    const store = await storeOn(redis);
    const log = await writableLog(store, nameOn(OTHER, "log"));
    const replica = redis.shards[OTHER][1];
    const id = await replica.cli("cluster", "myid");
    await replica.kill();
    await untilProblem(store, /0 of the 1 replicas.*CLUSTER FORGET/);
    expect(await failureOf(log.append([entry(0)]))).toBe("unavailable");
    for (const server of redis.servers) if (server !== replica) await server.cli("cluster", "forget", id);
    await untilHealthy(store);
    await log.append([entry(0)]);
  });
});
