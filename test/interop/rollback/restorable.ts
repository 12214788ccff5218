import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { KorvetCluster } from "../../support/korvet-cluster.ts";
import { RedisServer } from "../tools/redis-server.ts";

/** A broker on a Redis that can restart from an older copy of its AOF. They last one test. */
export async function restorable() {
  const redis = await RedisServer.start();
  onTestFinished(() => redis.remove());
  const cluster = await KorvetCluster.start(redis.uri, 1, { KORVET_GROUPS_INITIAL_REBALANCE_DELAY_MS: "0" });
  onTestFinished(() => cluster.remove());
  const [live, copy] = ["appendonlydir", "copy"].map((name) => join(redis.folder.path, name));
  return {
    server: cluster.servers[0],
    backUp: async () => {
      await expect.poll(() => redis.info("aof_rewrite_in_progress")).toBe("0");
      await redis.paused(() => cpSync(live, copy, { recursive: true }));
    },
    restore: async () => {
      await redis.kill();
      rmSync(live, { recursive: true });
      cpSync(copy, live, { recursive: true });
      await redis.start();
    },
  };
}
