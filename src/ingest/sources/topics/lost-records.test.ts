import { expect, onTestFinished, test } from "vitest";
import { embeddedBroker } from "../../../../test/support/embedded-broker.ts";
import { freePort } from "../../../../test/support/ports.ts";
import { recordingLogger } from "../../../../test/support/recording-logger.ts";
import { SimulatedDisk } from "../../../../test/support/simulated-disk.ts";
import { TcpProxy } from "../../../../test/support/tcp-proxy.ts";
import { batchOf } from "../../../../test/support/wire.ts";
import { optionsOf } from "../../../../test/support/workshop.ts";
import { systemClock } from "../../../base/clock.ts";
import { UserError } from "../../../base/user-error.ts";
import { connectionOf } from "./connection-options.ts";
import { FROM_EARLIEST, FROM_LATEST } from "./start.ts";
import { SubscribedTopics } from "./subscribed-topics.ts";
import { subscriptionOf } from "./subscription.ts";
import { TopicReader } from "./topic-reader.ts";

class RelaxedDisk extends SimulatedDisk {
  openStore() {
    return super.openStore({ durability: "relaxed" });
  }
}

/** Topic t has a0 and a1, which are safe on disk, and then a2 and a3, which are not. */
async function setUp() {
  const disk = new RelaxedDisk();
  const proxy = await TcpProxy.start();
  const stopping = new AbortController();
  onTestFinished(() => {
    stopping.abort();
    return proxy.close();
  });
  let server;
  const start = async (advertisedPort = proxy.port) => {
    server = await embeddedBroker({ disk, advertisedPort });
    proxy.targetPort = server.port;
    proxy.cutAll();
  };
  const restart = async (advertisedPort?: number) => {
    disk.killProcess();
    await start(advertisedPort);
  };
  const write = async (...values: string[]) => {
    for (const value of values) await server.client.produce("t", batchOf([value]));
  };
  await start();
  await server.client.create("t");
  await write("a0", "a1");
  await restart();
  await write("a2", "a3");

  const logger = recordingLogger();
  const options = optionsOf({ "kafka.bootstrap.servers": `127.0.0.1:${proxy.port}`, subscribe: "t" });
  const connection = connectionOf(options);
  const connect = async () =>
    new SubscribedTopics(
      await connection.open({ clock: systemClock, signal: stopping.signal }),
      subscriptionOf(options),
    );
  return {
    write,
    restart,
    connect,
    warnings: () => logger.lines.map(({ message }) => message),
    async open({ from, at = FROM_EARLIEST, ...rules } = {}) {
      const topics = await connect();
      const position = from ?? (await topics.locate(at));
      return TopicReader.open(topics, position, { once: true, failOnDataLoss: false, logger, ...rules });
    },
    /** A power loss that spares nothing of what was not synced. */
    async loseTail() {
      disk.losePower();
      disk.tamper(disk.files(/0+2\./).at(-1), Buffer.alloc(0));
      await start();
    },
  };
}

async function valuesOf(reader: TopicReader, count = Infinity) {
  const values = [];
  while (!reader.hasEnded && values.length < count) {
    for (const { records } of await reader.read()) values.push(...records.map(({ value }) => String(value)));
  }
  return values;
}

const LOSS = "Offsets 2 to 3 of partition 0 of t were lost by the broker";

test.each([[[]], [["n2"]], [["n2", "n3"]], [["n2", "n3", "n4"]]])(
  "a log that lost records and then got %j stops the next run, or is read from where it differs",
  async (later) => {
    const rig = await setUp();
    const first = await rig.open();
    await valuesOf(first);
    await rig.loseTail();
    await rig.write(...later);
    await rig.restart();
    const refusal = { message: expect.stringContaining(LOSS), fix: expect.stringContaining("--full-refresh") };
    await expect(rig.open({ from: first.position, failOnDataLoss: true })).rejects.toMatchObject(refusal);
    const second = await rig.open({ from: first.position });
    const rewound = second.position;
    expect(await valuesOf(second)).toEqual(later);
    expect(await valuesOf(await rig.open({ from: rewound }))).toEqual(later);
    expect(await valuesOf(await rig.open({ from: second.position }))).toEqual([]);
    expect(rig.warnings()).toEqual([expect.stringContaining(LOSS)]);
  },
);

test("a run under way notices, even if it started at the end and has read nothing", async () => {
  const rig = await setUp();
  const lenient = await rig.open({ once: false });
  const strict = await rig.open({ once: false, at: FROM_LATEST, failOnDataLoss: true });
  await valuesOf(lenient, 4);
  await rig.loseTail();
  await rig.write("n2", "n3", "n4");
  expect(await valuesOf(lenient, 1)).toEqual(["n2", "n3", "n4"]);
  await expect(valuesOf(strict, 1)).rejects.toThrow(LOSS);
});

test("restarts that lose nothing repeat nothing", async () => {
  const rig = await setUp();
  const reader = await rig.open({ once: false, failOnDataLoss: true });
  await valuesOf(reader, 4);
  await rig.restart();
  const idle = await rig.open({ at: FROM_LATEST });
  await rig.restart();
  await rig.write("a4");
  expect(await valuesOf(reader, 1)).toEqual(["a4"]);
  expect(await valuesOf(await rig.open({ from: idle.position, failOnDataLoss: true }))).toEqual(["a4"]);
});

test.each([
  [{ offsets: { 0: 3 }, epochs: { 0: 7 } }, "its leader epoch fell from 7 to 1."],
  [{ offsets: { 0: 9 }, epochs: { 0: 1 } }, "it ends at 4."],
  [{ offsets: { 0: 9 } }, "it ends at 4."],
])("a log that is older than the position %j is read again whole", async (place, reason) => {
  const rig = await setUp();
  const from = [{ topic: "t", ...place }];
  await expect(rig.open({ from, failOnDataLoss: true })).rejects.toThrow(reason);
  expect(await valuesOf(await rig.open({ from }))).toEqual(["a0", "a1", "a2", "a3"]);
  expect(rig.warnings()).toEqual([expect.stringContaining("may land twice")]);
});

test("a lone broker that is out of reach at its advertised address is final only at the first opening", async () => {
  const rig = await setUp();
  await rig.restart(await freePort());
  const failure = async () => {
    const { cluster } = await rig.connect();
    const { brokers } = await cluster.metadata({ topics: [] });
    return cluster.brokers.at(brokers[0]).catch((error) => error);
  };
  expect(await failure()).toBeInstanceOf(UserError);
  expect((await failure()).name).toBe("ConnectionError");
});
