import { onTestFinished } from "vitest";
import { MIB } from "../../src/base/units.ts";
import { Broker, type BrokerOptions, type BrokerSettings } from "../../src/broker/broker.ts";
import { KafkaListener } from "../../src/kafka/listener.ts";
import { ManualClock } from "./manual-clock.ts";
import { recordingLogger } from "./recording-logger.ts";
import { SimulatedDisk } from "./simulated-disk.ts";
import { wireTo } from "./wire.ts";

export const SETTINGS: BrokerSettings = {
  memoryBudgetBytes: 64 * MIB,
  autoCreateTopics: true,
  defaultPartitions: 1,
  retentionCheckMs: 30_000,
  initialRebalanceDelayMs: 0,
};

/** A broker in this process, on a simulated disk and a clock that stands still, with one client. It lasts one test. */
export async function embeddedBroker({
  disk = new SimulatedDisk(),
  settings = {} as Partial<BrokerSettings>,
  maxRequestBytes = 100 * MIB,
  advertisedPort = 0,
  clock = new ManualClock(1_000_000),
  tableFeeds = undefined as BrokerOptions["tableFeeds"],
  coldTier = undefined as BrokerOptions["coldTier"],
} = {}) {
  const logger = recordingLogger();
  const store = await disk.openStore();
  const broker = await Broker.open({
    store,
    clock,
    logger,
    settings: { ...SETTINGS, ...settings },
    tableFeeds,
    coldTier,
    onFailure() {},
  });
  const listener = await KafkaListener.bind({ host: "127.0.0.1", port: 0 });
  const { port } = listener;
  listener.serve({ broker, logger, maxRequestBytes, advertised: { host: "127.0.0.1", port: advertisedPort || port } });
  onTestFinished(() => listener.stop());
  const watchers = (topic: string) => broker.topics.byName(topic).partition(0).watchers.size;
  return { broker, listener, clock, logger, disk, port, watchers, client: await wireTo(port) };
}
