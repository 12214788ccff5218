import { once } from "node:events";
import { connect } from "node:net";
import { describe, expect, test } from "vitest";
import { entry, expectEntries, failureOf, readAll, stateOf, writableLog } from "../../support/store-contract/bench.ts";
import type { TcpProxy } from "../../support/tcp-proxy.ts";
import type { RedisServer } from "../tools/redis-server.ts";
import { BUILDS, change, fullTest, keysOf, proxyTo, redisFor, storeOn, untilHealthy } from "./fixtures.ts";

/** Lets Redis run the next command that holds `text`, and cuts the connection in place of the reply. */
function loseReplyTo(proxy: TcpProxy, text: string) {
  proxy.onRequest = (request, doomed) => {
    if (!request.includes(text)) return "forward";
    proxy.forwardAll();
    proxy.onReply = (_, connection) => (connection === doomed ? "cut" : "forward");
    return "forward";
  };
}

/** Cuts the connection in place of the next command that holds `text`, and returns a way to deliver it late. */
function delay(proxy: TcpProxy, redis: RedisServer, text: string) {
  let held: Buffer;
  proxy.onRequest = (request) => {
    if (!request.includes(text)) return "forward";
    held = request;
    proxy.forwardAll();
    return "cut";
  };
  return async () => {
    const socket = connect(redis.port, "127.0.0.1");
    socket.write(held);
    const [reply] = await once(socket, "data");
    socket.destroy();
    return String(reply);
  };
}

describe.each(BUILDS)("on %s", (build) => {
  async function setUp() {
    const redis = await redisFor(build);
    const proxy = await proxyTo(redis);
    const store = await storeOn(proxy);
    const log = await writableLog(store);
    await log.append([entry(0)]);
    await log.roll("summary", "second");
    await log.append([entry(1)]);
    return { redis, proxy, store, log };
  }

  test.each([
    ["append", "NOMKSTREAM", (log) => log.append([entry(2), entry(3)]), { endOffset: 4 }],
    ["roll", "Seals the open stream", (log) => log.roll("", "third"), { openOffset: 2, snapshot: "third" }],
    ["trim", "Raises a log's start", (log) => log.trim(1), { startOffset: 1, sealed: [] }],
  ])("a lost reply to %s is unknown and spends the handle; the next claim finds it", async (_, text, write, found) => {
    const { redis, proxy, store, log: spent } = await setUp();
    const before = stateOf(spent);
    loseReplyTo(proxy, text);
    expect(await failureOf(write(spent))).toBe("unknown");
    expect(stateOf(spent)).toEqual(before);
    await untilHealthy(store);
    expect(await failureOf(write(spent))).toBe("fenced");

    const log = await store.claimLog("log");
    expect(stateOf(log)).toMatchObject(found);
    expect((await readAll(log)).length).toBe(log.endOffset - log.startOffset);
    // The record, the set of streams, the open stream and the sealed ones.
    expect(await keysOf(redis, "*log*")).toHaveLength(3 + log.sealed.length);
  });

  test("a claim whose reply is lost can be made again", async () => {
    const { proxy, store, log } = await setUp();
    loseReplyTo(proxy, "Takes a log");
    expect(await failureOf(store.claimLog("log"))).toBe("unknown");
    await untilHealthy(store);
    expect(stateOf(await store.claimLog("log"))).toEqual(stateOf(log));
  });

  test("a lost reply to a commit is unknown, and spends an owned table but no other handle", async () => {
    const { proxy, store, log } = await setUp();
    const table = await store.claimTable("t");
    loseReplyTo(proxy, "=landed");
    expect(await failureOf(table.commit(change("landed")))).toBe("unknown");
    await untilHealthy(store);
    expect(await failureOf(table.commit(change("again")))).toBe("fenced");
    expect(await (await store.claimTable("t")).get("k")).toBe("landed");
    await log.append([entry(2)]);
  });

  test("an append that arrives after the next claim is refused", async () => {
    const { redis, proxy, store, log: spent } = await setUp();
    const deliver = delay(proxy, redis, "NOMKSTREAM");
    expect(await failureOf(spent.append([entry(2, 9)]))).toBe("unknown");
    await untilHealthy(store);
    const log = await writableLog(store);
    expect(await deliver()).toMatch(/^-ERR .* equal or smaller/);
    expectEntries(await readAll(log), [entry(0), entry(1)]);
  });

  test("a commit to a shared table that arrives after a later one is refused", async () => {
    const { redis, proxy, store } = await setUp();
    const deliver = delay(proxy, redis, "=earlier");
    expect(await failureOf(store.table("t").commit(change("earlier")))).toBe("unknown");
    await untilHealthy(store);
    await store.table("t").commit(change("later"));
    expect(await deliver()).toContain("fenced");
    expect(await store.table("t").list()).toEqual(new Map([["k", "later"]]));
  });

  test("a read neither pulls far more than maxBytes nor trickles, in open, frozen and sealed segments", async () => {
    const proxy = await proxyTo(await redisFor(build, { appendonly: "no" }));
    const store = await storeOn(proxy, { durability: "relaxed" });
    const open = await writableLog(store);
    const sizes = [...Array(1500).fill(200), ...Array(8).fill(1 << 20), ...Array(1500).fill(200)];
    for (const [offset, size] of sizes.entries()) await open.append([entry(offset, offset + 1, size)]);

    let pulled = 0;
    proxy.onReply = (chunk) => {
      pulled += chunk.length;
      return "forward";
    };
    const check = async (log) => {
      for (const [offset, maxBytes, atLeast] of [
        [0, 100_000, 450],
        [777, 100_000, 450],
        [1490, 100_000, 10],
        [1500, 2 << 20, 2],
        [1507, 2 << 20, 1501],
      ]) {
        pulled = 0;
        expect((await log.read(offset, maxBytes)).length).toBeGreaterThanOrEqual(atLeast);
        expect(pulled).toBeLessThan(1.3 * maxBytes + 64_000);
      }
    };
    await check(open);
    const frozen = await store.claimLog("log");
    await check(frozen);
    await frozen.roll("", "");
    await check(await store.claimLog("log"));
  });

  fullTest("closing leaves no connection, even while Redis is silent", async () => {
    const { redis, proxy, store } = await setUp();
    proxy.onReply = () => "drop";
    await store.close();
    expect(await failureOf(store.table("t").get("k"))).toBe("unavailable");
    await expect.poll(() => redis.cli("INFO", "clients")).toMatch(/connected_clients:1\s/);
  });
});
