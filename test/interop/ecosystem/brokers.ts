import { beforeAll } from "vitest";
import { onTargets } from "../clients/matrix.ts";
import type { Target } from "../tools/targets.ts";
import { installPrograms } from "./programs.ts";

/** How long a scenario waits for a JVM to start, or for clients to find their way after a crash. */
export const PATIENTLY = { timeout: 120_000, interval: 250 };

// With the defaults, each step of a rebalance takes 5 s, and a killed member keeps its partitions for 45 s.
const HEARTBEAT_MS = "500";
const SESSION_MS = "8000";

const SHORT_TIMERS = {
  kafkaConfig: {
    "group.consumer.heartbeat.interval.ms": HEARTBEAT_MS,
    "group.consumer.min.heartbeat.interval.ms": HEARTBEAT_MS,
    "group.consumer.session.timeout.ms": SESSION_MS,
    "group.consumer.min.session.timeout.ms": SESSION_MS,
    "log.cleaner.backoff.ms": "1000",
  },
  korvetEnv: { KORVET_GROUPS_CONSUMER_SESSION_TIMEOUT_MS: SESSION_MS, KORVET_TOPICS_RETENTION_CHECK_MS: "1000" },
};

/** Declares tests once for each target, on a broker whose timers are short. */
export const onBrokers: typeof onTargets = (shortTier, declare) => {
  beforeAll(installPrograms);
  onTargets(shortTier, declare, SHORT_TIMERS);
};

/** `kill -9`, and a start on the same data. */
export async function crash(server: Target["server"]) {
  await server.kill();
  await server.start();
}
