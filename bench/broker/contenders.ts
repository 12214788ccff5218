import { KafkaServer } from "../../test/interop/tools/kafka-server.ts";
import { RedisServer } from "../../test/interop/tools/redis-server.ts";
import { KorvetServer } from "../../test/support/korvet-server.ts";
import type { Defer } from "../clean-up.ts";
import { settle } from "../processes.ts";
import type { Job } from "./load.ts";

export type Fsync = "on" | "off";
export type Store = "disk" | "redis";

export interface Contender {
  readonly name: string;
  readonly server: KorvetServer | KafkaServer;
  readonly redis?: RedisServer;
  /** How the client gets in, if not at the server's plain port. */
  readonly entrance?: Pick<Job, "bootstrap" | "login">;
  readonly topicConfigs?: Job["configs"];
  /** The processes whose processor time and memory count as this contender's. */
  readonly pids: () => number[];
  remove(): Promise<void>;
}

// The flags with which Kafka's own kafka-server-start.sh runs the broker.
const KAFKA_JVM_OPTIONS = [
  "-Xms1G",
  "-Xmx1G",
  "-server",
  "-XX:+UseG1GC",
  "-XX:MaxGCPauseMillis=20",
  "-XX:InitiatingHeapOccupancyPercent=35",
  "-XX:+ExplicitGCInvokesConcurrent",
  "-XX:MaxInlineLevel=15",
  "-Djava.awt.headless=true",
];

export async function startKafka(
  fsync: Fsync,
  more: Record<string, string> = {},
  listeners: string[] = [],
): Promise<Contender> {
  const config = {
    // By default Kafka removes a deleted topic's files a minute later, which would be in someone's turn.
    "log.segment.delete.delay.ms": "100",
    "log.initial.task.delay.ms": "0",
    // The default of 100 KiB holds back large requests and replies.
    "socket.receive.buffer.bytes": "1048576",
    "socket.send.buffer.bytes": "1048576",
    ...(fsync === "on" && { "log.flush.interval.messages": "1" }),
    ...more,
  };
  const server = await KafkaServer.start(config, KAFKA_JVM_OPTIONS, { listeners });
  return { name: "Kafka", server, pids: () => [server.program.child.pid], remove: () => server.remove() };
}

export async function startKorvet(fsync: Fsync, store: Store, env: Record<string, string> = {}): Promise<Contender> {
  const appendfsync = fsync === "on" ? "always" : "everysec";
  // A rewrite of the append-only file would fall in some turns and not in others. `sizing` measures its cost.
  const config = { appendfsync, "auto-aof-rewrite-percentage": "0" };
  const redis = store === "redis" ? await RedisServer.start({ config }) : undefined;
  const server = await KorvetServer.start({
    KORVET_DURABILITY: fsync === "on" ? "strict" : "relaxed",
    ...(redis && { KORVET_REDIS_URI: redis.uri }),
    ...env,
  });
  const parts = redis ? [server, redis] : [server];
  return {
    name: "Korvet",
    server,
    redis,
    pids: () => parts.map(({ program }) => program.child.pid),
    remove: async () => {
      for (const part of parts) await part.remove();
    },
  };
}

/** Waits until a server has started and fallen idle. It lasts until the clean-up. */
export async function enter(defer: Defer, starting: Promise<Contender>) {
  const contender = await starting;
  defer(() => contender.remove());
  await settle(contender);
  return contender;
}
