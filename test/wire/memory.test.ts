import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { KIB, MIB } from "../../src/base/units.ts";
import { encodeRequest } from "../../src/protocol/framing.ts";
import { Fetch } from "../../src/protocol/messages/fetch.ts";
import { Produce } from "../../src/protocol/messages/produce.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { batchOf, fetchRequest, produceRequest, socketTo, until, wireTo } from "../support/wire.ts";

const HEADER = { correlationId: 1, clientId: "test" };
const batchOfSize = (bytes) => batchOf([randomBytes(bytes / 2).toString("hex")]);

async function smallBroker(memoryBudgetBytes = MIB) {
  const server = await embeddedBroker({ settings: { memoryBudgetBytes } });
  await server.client.create("t", 1, { "max.message.bytes": 50 * MIB });
  return { ...server, budgetBytes: server.broker.memory.freeBytes };
}

test("producers that together send far more than the budget all get through, each in order", async () => {
  const { port, broker, budgetBytes } = await smallBroker();
  const offsets = await Promise.all(
    [20 * KIB, 200 * KIB, 500 * KIB, 2 * MIB].map(async (size) => {
      const client = await wireTo(port);
      const batch = batchOfSize(size);
      const results = await Promise.all(Array.from({ length: 5 }, () => client.produce("t", batch)));
      return results.map(({ baseOffset }) => baseOffset);
    }),
  );
  for (const own of offsets) expect(own).toEqual(own.toSorted((a, b) => a - b));
  expect(offsets.flat().sort((a, b) => a - b)).toEqual([...Array(20).keys()]);
  await until(() => broker.memory.freeBytes === budgetBytes);
});

test("a claimed size alone holds no memory", async () => {
  const { port, client } = await smallBroker();
  const raw = await socketTo(port);
  raw.write([Buffer.from("060000000000", "hex")]);
  expect((await client.produce("t", batchOfSize(600 * KIB))).error).toBe("NONE");
});

test("a sender that stalls while others wait for its memory is closed", async () => {
  const { port, client, broker, clock, logger } = await smallBroker();
  const raw = await socketTo(port);
  const whole = Buffer.concat(encodeRequest(Produce, 9, HEADER, produceRequest("t", batchOfSize(2 * MIB))));
  raw.write([whole.subarray(0, 100 * KIB)]);
  await until(() => broker.memory.freeBytes === 0);
  expect((await client.produce("t", batchOf(["small requests still pass"]))).baseOffset).toBe(0);

  const waiting = client.produce("t", batchOfSize(600 * KIB));
  await clock.advance(3000);
  await raw.closed;
  expect((await waiting).baseOffset).toBe(1);
  expect(logger.lines.at(-1).reason).toMatch(/too slow/);
});

test("a consumer that does not read gets one reply, and is closed when its memory is wanted", async () => {
  const { port, client, broker, clock, budgetBytes } = await smallBroker();
  await client.produce("t", batchOfSize(24 * MIB));
  const raw = await socketTo(port);
  raw.socket.pause();
  raw.write(...Array.from({ length: 50 }, () => encodeRequest(Fetch, 12, HEADER, fetchRequest("t", 0))));
  await until(() => broker.memory.freeBytes === 0);

  const waiting = client.produce("t", batchOfSize(600 * KIB));
  await clock.advance(30_000);
  expect((await waiting).baseOffset).toBe(1);
  await until(() => broker.memory.freeBytes === budgetBytes);
});

test("an idle connection is closed after ten minutes, and a parked fetch is not", async () => {
  const { port, client, clock, watchers } = await smallBroker();
  const idle = await wireTo(port);
  const parked = client.fetch("t", 0, { minBytes: 1, maxWaitMs: 602_000 });
  await until(() => watchers("t") === 1);
  await clock.advance(601_000);
  await until(() => !idle.connection.isOpen);
  await clock.advance(1500);
  expect((await parked).error).toBe("NONE");
});
