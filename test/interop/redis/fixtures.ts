import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../../src/base/clock.ts";
import { UserError } from "../../../src/base/user-error.ts";
import { openRedisStore } from "../../../src/store/redis/open.ts";
import type { Store } from "../../../src/store/store.ts";
import { recordingLogger } from "../../support/recording-logger.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { TcpProxy } from "../../support/tcp-proxy.ts";
import { RedisCluster } from "../tools/redis-cluster.ts";
import { RedisSentinel } from "../tools/redis-sentinel.ts";
import { type RedisBuild, RedisServer } from "../tools/redis-server.ts";
import { FULL } from "../tools/tier.ts";

export const ALL_BUILDS: RedisBuild[] = ["redis-7", "redis-8", "valkey-9"];
export const BUILDS: RedisBuild[] = FULL ? ALL_BUILDS : ["redis-8"];

/** A test of the full tier alone. */
export const fullTest = (name: string, body: () => Promise<void>) => FULL && test(name, body);

type Options = Partial<Parameters<typeof openRedisStore>[0]>;

export function openStore(uri: string, options: Options = {}) {
  const defaults = { namespace: "korvet", durability: "strict", holder: "a:9092", clock: systemClock } as const;
  return openRedisStore({ uri, ...defaults, logger: recordingLogger(), ...options });
}

/** A server that lasts for the running test, as do the store and the proxy below. */
export async function redisFor(build: RedisBuild, config: Record<string, string> = {}) {
  const redis = await RedisServer.start({ build, config });
  onTestFinished(() => redis.remove());
  return redis;
}

export async function sentinelFor(options: Parameters<typeof RedisSentinel.start>[0]) {
  const redis = await RedisSentinel.start(options);
  onTestFinished(() => redis.remove());
  return redis;
}

export async function clusterFor(options: Parameters<typeof RedisCluster.start>[0]) {
  const redis = await RedisCluster.start(options);
  onTestFinished(() => redis.remove());
  return redis;
}

export async function storeOn({ uri }: { uri: string }, options: Options = {}) {
  const store = await openStore(uri, options);
  onTestFinished(() => store.close());
  return store;
}

export async function proxyTo(redis: RedisServer) {
  const proxy = await TcpProxy.start({ targetPort: redis.port });
  onTestFinished(() => proxy.close());
  return Object.assign(proxy, { uri: `redis://127.0.0.1:${proxy.port}` });
}

/** The problem and fix that a start is refused with. */
export async function refusal(uri: string, options: Options = {}) {
  const error = await storeOn({ uri }, options).catch((error) => error);
  expect(error).toBeInstanceOf(UserError);
  return `${error.message}\n${error.fix}`;
}

export function eventually(read: () => unknown) {
  return expect.poll(read, { interval: 20 });
}

export async function untilHealthy(store: Store) {
  await eventually(() => store.problem()).toBeUndefined();
}

export async function untilProblem(store: Store, pattern: RegExp) {
  await eventually(() => store.problem() ?? "").toMatch(pattern);
}

export async function keysOf(redis: RedisServer, pattern = "*") {
  return (await redis.cli("KEYS", pattern)).split("\n").filter(Boolean).sort();
}

export const LOG_KEY = "korvet:{log:log}";

export async function openStreamOf(redis: RedisServer) {
  return `${LOG_KEY}:${await redis.cli("HGET", LOG_KEY, "open")}`;
}

export const change = (value: string | undefined) => [{ key: "k", value }];

/** Settings that disable commands, as managed services do. */
export function without(...commands: string[]) {
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const include = join(folder.path, "disable.conf");
  writeFileSync(include, commands.map((command) => `rename-command ${command} ""\n`).join(""));
  return { include };
}
