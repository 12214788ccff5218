import { afterAll, beforeAll, describe } from "vitest";
import { storeContract } from "../../support/store-contract.ts";
import { RedisServer } from "../tools/redis-server.ts";
import { ALL_BUILDS, openStore } from "./fixtures.ts";

describe.each(ALL_BUILDS)("%s", (build) => {
  let redis: RedisServer;
  let namespaces = 0;
  beforeAll(async () => {
    // This spares each case an AOF rewrite.
    redis = await RedisServer.start({ build, config: { "aof-load-truncated": "no" } });
  });
  afterAll(() => redis.remove());

  storeContract(build, () => {
    const namespace = `case-${namespaces++}`;
    const remove = async () => {
      await redis.cli("FLUSHALL");
    };
    return { open: () => openStore(redis.uri, { namespace }), remove };
  });
});
