// Under relaxed durability, Sentinel promotes a replica that was cut off, and the broker that took the lost writes is gone.
import { expect, onTestFinished, test } from "vitest";
import { Metadata } from "../../../src/protocol/messages/metadata.ts";
import { KorvetCluster } from "../../support/korvet-cluster.ts";
import { batchOf, KEPT, valuesIn, wireTo } from "../../support/wire.ts";
import { RedisSentinel } from "../tools/redis-sentinel.ts";
import { FULL } from "../tools/tier.ts";
import { command, untilHealthy, untilHeld } from "./operator.ts";

const BUILDS = FULL ? (["redis-8", "valkey-9"] as const) : (["redis-8"] as const);

test.each(BUILDS)("on %s, the other broker holds the partition, also after its own restart", async (build) => {
  const redis = await RedisSentinel.start({ build, sentinels: 1, proxied: true });
  onTestFinished(() => redis.remove());
  const cluster = await KorvetCluster.start(redis.uri, 2, { KORVET_DURABILITY: "relaxed" });
  onTestFinished(() => cluster.remove());
  const leaderVia = async ({ port }) => {
    const { topics } = await (await wireTo(port)).send(Metadata, { topics: [{ name: "orders" }] });
    return topics[0].partitions[0];
  };
  await (await wireTo(cluster.servers[0].port)).create("orders", 1, KEPT);
  const before = await leaderVia(cluster.servers[0]);
  const owner = cluster.withNodeId(before.leaderId);
  const other = cluster.servers.find((server) => server !== owner);
  const toOwner = await wireTo(owner.port);

  await toOwner.produce("orders", batchOf(["a", "b"]));
  const [primary, [replica]] = await Promise.all([redis.primary(), redis.replicas()]);
  const written = Number(await primary.info("master_repl_offset"));
  await expect.poll(async () => Number(await replica.info("master_repl_offset"))).toBeGreaterThanOrEqual(written);
  await redis.cutReplication(primary);
  expect(await toOwner.produce("orders", batchOf(["c", "d", "e"]))).toMatchObject({ error: "NONE", baseOffset: 2 });
  // A broker that stops tells its peers all it has witnessed. After a kill, that would be a matter of timing.
  await owner.terminate();
  await primary.kill();
  await redis.untilReplaced(primary);

  await untilHeld(other, "lost offsets 2 to 4.");
  // The refusal comes only once the hold is stored.
  const refusal = await (await wireTo(other.port)).produce("orders", batchOf(["refused"]));
  expect(refusal.error).toBe("KAFKA_STORAGE_ERROR");
  await other.kill();
  await other.start();
  await untilHeld(other, "lost offsets 2 to 4.");
  expect((await command(other, "topics", "accept-loss", "orders")).stdout).toMatch(/^0 +2-4 +3 +0 +5$/m);
  await untilHealthy(other);
  const toOther = await wireTo(other.port);
  expect(await toOther.produce("orders", batchOf(["f"]))).toMatchObject({ error: "NONE", baseOffset: 5 });
  expect(valuesIn((await toOther.fetch("orders", 5)).records)).toEqual(["f"]);
  expect((await leaderVia(other)).leaderEpoch).toBeGreaterThan(before.leaderEpoch);
});
