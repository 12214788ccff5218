import { expect, onTestFinished, test } from "vitest";
import { expectNoLossAcross } from "../../support/kill-under-load.ts";
import { KorvetServer } from "../../support/korvet-server.ts";
import { batchOf, wireTo } from "../../support/wire.ts";
import { startTarget } from "../tools/targets.ts";
import { FULL } from "../tools/tier.ts";
import { expectToDrain } from "./drain.ts";

async function onRedis() {
  const target = await startTarget("redis");
  onTestFinished(() => target.remove());
  return { server: target.server as KorvetServer, redis: target.redis };
}

test.each(["server", "redis"])("kill -9 of the %s under load loses nothing acknowledged", async (victim) => {
  const parts = await onRedis();
  await expectNoLossAcross(parts.server, FULL ? 20 : 3, async () => {
    await parts[victim].kill();
    await parts[victim].start();
  });
});

test("a full Redis refuses writes with a retriable error, and can be drained", async () => {
  const { server, redis } = await onRedis();
  await redis.cli("config", "set", "maxmemory", "40mb");
  await expectToDrain(server);
});

test("a second server on the namespace is refused, and a paused one that was replaced stops", async () => {
  const { server, redis } = await onRedis();
  const client = await wireTo(server.port);
  await client.create("t");
  await client.produce("t", batchOf(["a"]));
  const env = { KORVET_REDIS_URI: redis.uri };
  await expect(KorvetServer.start(env)).rejects.toThrow(
    /Another Korvet server, at .* is using Redis[^]*KORVET_NAMESPACE/,
  );

  server.program.child.kill("SIGSTOP");
  const successor = await KorvetServer.start(env);
  onTestFinished(() => successor.remove());
  const next = await wireTo(successor.port);
  expect((await next.produce("t", batchOf(["b"]))).baseOffset).toBe(1);
  const stale = client.produce("t", batchOf(["stale"])).catch(() => ({ baseOffset: -1 }));
  server.program.child.kill("SIGCONT");
  expect((await stale).baseOffset).toBe(-1);
  expect(await server.program.exited).toBe(1);
  expect(server.program.stderr).toMatch(/Another Korvet server has taken over/);
  expect((await next.offsetAt("t", -1)).offset).toBe(2);
});
