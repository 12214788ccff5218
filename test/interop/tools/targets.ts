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

export interface TargetOptions {
  /** Sends clients to this loopback port instead of the broker's own. */
  advertisedPort?: number;
  kafkaConfig?: Record<string, string>;
  korvetEnv?: Record<string, string>;
}

/** Starts a broker. */
export async function startTarget(name: TargetName, { advertisedPort, kafkaConfig, korvetEnv }: TargetOptions = {}) {
  if (name === "kafka") {
    const server = await KafkaServer.start({
      ...(advertisedPort && { "advertised.listeners": `PLAINTEXT://127.0.0.1:${advertisedPort}` }),
      ...kafkaConfig,
    });
    return { server, remove: () => server.remove() } as Target;
  }
  const redis = name === "redis" ? await RedisServer.start() : undefined;
  const server = await KorvetServer.start({
    KORVET_GROUPS_INITIAL_REBALANCE_DELAY_MS: "0",
    ...(redis && { KORVET_REDIS_URI: redis.uri }),
    ...(advertisedPort && { KORVET_SERVER_ADVERTISED_PORT: String(advertisedPort) }),
    ...korvetEnv,
  });
  const remove = async () => {
    await server.remove();
    await redis?.remove();
  };
  return { server, redis, remove } as Target;
}
