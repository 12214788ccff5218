import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Metadata } from "../src/protocol/messages/metadata.ts";
import { expectNoLossAcross } from "./support/kill-under-load.ts";
import { KorvetServer } from "./support/korvet-server.ts";
import { batchOf, KEPT, wireTo } from "./support/wire.ts";

async function started() {
  const server = await KorvetServer.start();
  onTestFinished(() => server.remove());
  return server;
}

test("kill -9 under load loses nothing acknowledged and stores nothing twice", async () => {
  const server = await started();
  await expectNoLossAcross(server, 3, async () => {
    await server.kill();
    await server.start();
  });
});

test("damage in mid-log takes that partition offline, keeps its bytes and fails /health", async () => {
  const server = await started();
  const before = await wireTo(server.port);
  await before.create("t", 2, KEPT);
  for (const index of [0, 0, 0, 1]) await before.produce("t", batchOf(["x".repeat(50_000)]), { index });
  await server.kill();
  const logs = join(server.env.KORVET_DATA_DIR, "logs");
  const path = join(logs, readdirSync(logs).sort()[0], "00000000000000000000.log");
  const bytes = readFileSync(path).fill(0, 60_000, 60_001);
  writeFileSync(path, bytes);

  await server.start();
  const client = await wireTo(server.port);
  const { topics } = await client.send(Metadata, { topics: [{ name: "t" }] });
  expect(topics[0].partitions.map(({ leaderId }) => leaderId)).toEqual([-1, 1]);
  expect((await client.fetch("t", 0)).error).toBe("KAFKA_STORAGE_ERROR");
  expect((await client.produce("t", batchOf(["a"]), { index: 1 })).baseOffset).toBe(1);
  const health = await fetch(`http://127.0.0.1:${server.env.KORVET_HTTP_PORT}/health`);
  expect([health.status, await health.text()]).toEqual([503, expect.stringContaining("Partition t-0 is offline")]);
  expect(await server.program.stop()).toBe(0);
  expect(readFileSync(path).equals(bytes)).toBe(true);
});
