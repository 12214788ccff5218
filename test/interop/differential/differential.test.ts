import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { ADVERTISED_APIS } from "../../../src/kafka/api-versions.ts";
import { KorvetServer } from "../../support/korvet-server.ts";
import { patchedCopy } from "../../support/patched-copy.ts";
import type { KafkaServer } from "../tools/kafka-server.ts";
import { RedisServer } from "../tools/redis-server.ts";
import { FULL } from "../tools/tier.ts";
import { campaign, EPISODES } from "./campaign.ts";
import { DIFFERENCES } from "./differences.ts";
import { Pair } from "./pair.ts";
import { KORVET_SETTINGS, startReference } from "./reference.ts";

const SEED = process.env.SEED ?? "1";
const TIMEOUT_MS = 3_600_000;

let kafka: KafkaServer;
beforeAll(async () => {
  kafka = await startReference();
});
afterAll(() => kafka?.remove());

async function patchedServer(patch: string[]) {
  // The module reads the variable as it loads.
  vi.stubEnv("KORVET_UNDER_TEST", patchedCopy([patch])).resetModules();
  const patched = await import("../../support/korvet-server.ts");
  vi.unstubAllEnvs();
  return patched.KorvetServer;
}

async function pairWith(env: Record<string, string> = {}, server = KorvetServer) {
  const korvet = await server.start({ ...KORVET_SETTINGS, ...env });
  const pair = new Pair(kafka.port, korvet.port);
  onTestFinished(async () => {
    pair.close();
    await korvet.remove();
  });
  return pair;
}

const reportOf = (pair: Pair) => [...pair.unexplained.values()].join("\n\n");

test("on disk, every shared version of every API answers as Kafka does, but for the listed differences", {
  timeout: TIMEOUT_MS,
}, async ({ annotate }) => {
  const pair = await pairWith();
  await campaign(pair, SEED, FULL ? 100_000 : 10_000);
  await annotate(`${pair.requestCount} requests`);
  expect.soft(reportOf(pair)).toBe("");

  const neverSent = [...pair.sent].flatMap(([key, counts]) =>
    [...counts]
      .filter(([, count]) => count === 0)
      .map(([version]) => `${ADVERTISED_APIS.find((api) => api.key === key).name} v${version}`),
  );
  expect.soft(neverSent, "versions that no episode sent").toEqual([]);
  const neverMet = DIFFERENCES.flatMap(({ fields, when }, at) =>
    Object.entries(fields).flatMap(([api, names]) =>
      names.filter((name) => !pair.met.has(`${at} ${api} ${name}`)).map((name) => `${api} ${name}: ${when}`),
    ),
  );
  expect(neverMet, "listed differences that the run never met").toEqual([]);
});

test("so it does on Redis", { timeout: TIMEOUT_MS }, async ({ annotate }) => {
  const redis = await RedisServer.start();
  onTestFinished(() => redis.remove());
  // On Redis an epoch is at least the seconds since 2026. Counted from a later year, it starts at 0, as Kafka's does.
  const server = await patchedServer(["store/store.ts", "Date.UTC(2026, 0)", "Date.UTC(2126, 0)"]);
  const pair = await pairWith({ KORVET_REDIS_URI: redis.uri }, server);
  await campaign(pair, `${SEED} on Redis`, FULL ? 30_000 : 2000);
  await annotate(`${pair.requestCount} requests`);
  expect(reportOf(pair)).toBe("");
});

test.each([
  {
    fault: "a wrong field",
    file: "kafka/handlers/records/fetch.ts",
    from: "lastStableOffset: stableOffset",
    to: "lastStableOffset: endOffset",
    episode: "transactions",
    field: "Fetch responses[].partitions[].lastStableOffset",
  },
  {
    fault: "a wrong byte in a stored batch",
    file: "log/group-commit.ts",
    from: "stampBatch(bytes, baseOffset, log.epoch)",
    to: "stampBatch(bytes, baseOffset, log.epoch + 1)",
    episode: "records",
    field: "Fetch responses[].partitions[].records[].leaderEpoch",
  },
])("a copy of Korvet with $fault fails the comparison", async ({ file, from, to, episode, field }) => {
  const pair = await pairWith({}, await patchedServer([file, from, to]));
  await campaign(pair, SEED, 200, { [episode]: EPISODES[episode] });
  expect([...pair.unexplained.keys()]).toContain(field);
});
