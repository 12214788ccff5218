import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { KIB, MIB } from "../../src/base/units.ts";
import { encodeRequest } from "../../src/protocol/framing.ts";
import { Fetch } from "../../src/protocol/messages/fetch.ts";
import { Produce } from "../../src/protocol/messages/produce.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { until } from "../support/until.ts";
import { batchOf, fetchRequest, produceRequest, socketTo, wireTo } from "../support/wire.ts";

const HEADER = { correlationId: 1, clientId: "test" };
const batchOfSize = (bytes) => batchOf([randomBytes(bytes / 2).toString("hex")]);

async function smallBroker(memoryBudgetBytes = MIB) {
  const server = await embeddedBroker({ settings: { memoryBudgetBytes } });
  await server.client.create("t", 1, { "max.message.bytes": 50 * MIB });
  const { requests, replies } = server.broker.memory;
  const freeBytes = () => requests.freeBytes + replies.freeBytes;
  const atFirst = freeBytes();
  return { ...server, requests, replies, allFreed: () => until(() => freeBytes() === atFirst) };
}

test("producers that together send far more than the budget all get through, each in order", async () => {
  const { port, allFreed } = await smallBroker();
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
  await allFreed();
});

test("clients that claim a huge size and send little hold up nobody", async () => {
  const { port, client, requests } = await smallBroker(64 * MIB);
  const atFirst = requests.freeBytes;
  for (let count = 0; count < 8; count++)
    (await socketTo(port)).write([Buffer.from("060000000000", "hex"), Buffer.alloc(20 * KIB)]);
  await until(() => requests.freeBytes < atFirst - 7 * MIB);
  expect((await client.produce("t", batchOfSize(600 * KIB))).error).toBe("NONE");
});

test("a sender that stalls holds up no consumer, and is closed when a producer waits for its memory", async () => {
  const { port, client, requests, clock, logger } = await smallBroker();
  const raw = await socketTo(port);
  const whole = Buffer.concat(encodeRequest(Produce, 9, HEADER, produceRequest("t", batchOfSize(2 * MIB))));
  raw.write([whole.subarray(0, 600 * KIB)]);
  await until(() => requests.freeBytes === 0);
  expect((await client.produce("t", batchOf(["small requests still pass"]))).baseOffset).toBe(0);
  expect((await client.fetch("t", 0)).records.length).toBeGreaterThan(0);
  await clock.advance(3000);
  expect(raw.socket.closed).toBe(false);

  const waiting = client.produce("t", batchOfSize(600 * KIB));
  await until(() => requests.isAwaited);
  await clock.advance(3000);
  await raw.closed;
  expect((await waiting).baseOffset).toBe(1);
  expect(logger.lines.at(-1).reason).toMatch(/too slow/);
});

test("a consumer that does not read holds up no producer, and is closed when a consumer waits for its memory", async () => {
  const { port, client, replies, clock, allFreed } = await smallBroker();
  await client.produce("t", batchOfSize(24 * MIB));
  const raw = await socketTo(port);
  raw.socket.pause();
  raw.write(...Array.from({ length: 50 }, () => encodeRequest(Fetch, 12, HEADER, fetchRequest("t", 0))));
  await until(() => replies.freeBytes === 0);
  expect((await client.produce("t", batchOfSize(600 * KIB))).baseOffset).toBe(1);

  const waiting = client.fetch("t", 1);
  await until(() => replies.isAwaited);
  await clock.advance(30_000);
  expect((await waiting).records.length).toBeGreaterThan(600 * KIB);
  await allFreed();
});

test("batches larger than a reply are read only as the budget allows", async () => {
  const { port, client, disk } = await smallBroker(4 * MIB);
  await client.produce("t", batchOfSize(900 * KIB));
  const consumers = await Promise.all(Array.from({ length: 20 }, () => wireTo(port)));
  const readsBegun = disk.holdReads();
  const fetching = Promise.all(consumers.map((consumer) => consumer.fetch("t", 0)));
  await Promise.all([client.offsetAt("t", -1), until(() => readsBegun.count >= 3)]);
  // Two fit, and one may overdraw.
  expect(readsBegun.count).toBe(3);
  readsBegun.release();
  expect((await fetching).map(({ error }) => error)).toEqual(Array(20).fill("NONE"));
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
