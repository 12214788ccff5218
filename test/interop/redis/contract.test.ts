import { afterAll, beforeAll, describe } from "vitest";
import { storeContract } from "../../support/store-contract.ts";
import { RedisCluster } from "../tools/redis-cluster.ts";
import { RedisSentinel } from "../tools/redis-sentinel.ts";
import { RedisServer } from "../tools/redis-server.ts";
import { FULL } from "../tools/tier.ts";
import { ALL_BUILDS, openStore } from "./fixtures.ts";

const LAUNCHERS = { "one server": RedisServer, Sentinel: RedisSentinel, "a Cluster": RedisCluster };

// The other tests of the short tier run on the third build.
const SHORT = [
  ["one server", "redis-7"],
  ["a Cluster", "valkey-9"],
];
const ALL = Object.keys(LAUNCHERS).flatMap((topology) => ALL_BUILDS.map((build) => [topology, build]));

describe.each(FULL ? ALL : SHORT)("%s of %s", (topology, build) => {
  let redis;
  let namespaces = 0;
  beforeAll(async () => {
    // No case expects a failover, so a stall of the machine must not bring one.
    redis = await LAUNCHERS[topology].start({ build, replicas: 1, nodeTimeoutMs: 15_000, downAfterMs: 15_000 });
  });
  afterAll(() => redis.remove());

  storeContract(build, () => {
    const namespace = `case-${namespaces++}`;
    return { open: () => openStore(redis.uri, { namespace }), remove: async () => {} };
  });
});
