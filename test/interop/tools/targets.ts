import { KorvetServer } from "../../support/korvet-server.ts";
import { KafkaServer } from "./kafka-server.ts";
import { RedisServer } from "./redis-server.ts";

/** Korvet on each store, and Apache Kafka as the reference. */
export type TargetName = "disk" | "redis" | "kafka";

export interface Target {
  readonly server: KorvetServer | KafkaServer;
  readonly redis?: RedisServer;
  remove(): Promise<void>;
}

/** Starts a broker. With `advertisedPort`, it sends clients to that loopback port instead of its own. */
export async function startTarget(name: TargetName, { advertisedPort }: { advertisedPort?: number } = {}) {
  if (name === "kafka") {
    const server = await KafkaServer.start(
      advertisedPort ? { "advertised.listeners": `PLAINTEXT://127.0.0.1:${advertisedPort}` } : {},
    );
    return { server, remove: () => server.remove() } as Target;
  }
  const redis = name === "redis" ? await RedisServer.start() : undefined;
  const server = await KorvetServer.start({
    KORVET_GROUPS_INITIAL_REBALANCE_DELAY_MS: "0",
    ...(redis && { KORVET_REDIS_URI: redis.uri }),
    ...(advertisedPort && { KORVET_SERVER_ADVERTISED_PORT: String(advertisedPort) }),
  });
  const remove = async () => {
    await server.remove();
    await redis?.remove();
  };
  return { server, redis, remove } as Target;
}
