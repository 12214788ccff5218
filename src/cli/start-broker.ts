import { hostname } from "node:os";
import { cannotBind } from "../base/cannot-bind.ts";
import { systemClock as clock } from "../base/clock.ts";
import type { Logger } from "../base/logger.ts";
import { Broker } from "../broker/broker.ts";
import { type Address, formatAddress } from "../client/address.ts";
import type { TableServices } from "../http/table-routes.ts";
import { KafkaListener } from "../kafka/listener.ts";
import { objectOpener } from "../objects/open.ts";
import type { Store } from "../store/store.ts";
import { isWildcard } from "./hosts.ts";
import { coldTierOf, type Settings } from "./settings.ts";
import { openTables, type Tables } from "./start-tables.ts";

export interface RunningBroker {
  readonly bound: Address;
  readonly advertised: Address;
  readonly storeDescription: string;
  readonly tables: TableServices;
  /** Resolves if the broker cannot go on. */
  readonly failed: Promise<Error>;
  problems(): string[];
  stop(): Promise<void>;
}

/** Wires the Kafka listener, the broker, its store and its tables together. */
export async function startBroker(settings: Settings, logger: Logger): Promise<RunningBroker> {
  const { server, topics, groups } = settings;
  let onFailure: (error: Error) => void = () => {};
  const failed = new Promise<Error>((resolve) => (onFailure = resolve));

  const listener = await KafkaListener.bind(server).catch((cause: unknown) => {
    throw cannotBind("Kafka", formatAddress(server), cause);
  });
  const bound = { host: server.host, port: listener.port };
  const advertised = {
    host: server.advertisedHost ?? (isWildcard(server.host) ? hostname() : server.host),
    port: server.advertisedPort ?? bound.port,
  };

  let store: Store | undefined;
  let broker: Broker | undefined;
  let tables: Tables | undefined;
  const stop = async (): Promise<void> => {
    await tables?.stop();
    await listener.stop();
    await broker?.close();
    await store?.close();
  };
  try {
    store = await openStore(settings, bound, logger, onFailure);
    const brokerSettings = {
      memoryBudgetBytes: server.memoryBudgetBytes,
      autoCreateTopics: topics.autoCreate,
      defaultPartitions: topics.defaultPartitions,
      retentionCheckMs: topics.retentionCheckMs,
      initialRebalanceDelayMs: groups.initialRebalanceDelayMs,
      consumerSessionTimeoutMs: groups.consumerSessionTimeoutMs,
    };
    const coldTier = { location: coldTierOf(settings), open: objectOpener(process.env) };
    tables = await openTables(settings, store, bound, logger);
    const tableFeeds = tables.feeds;
    const opened = await Broker.open({
      store,
      clock,
      logger,
      settings: brokerSettings,
      coldTier,
      tableFeeds,
      onFailure,
    });
    broker = opened;
    listener.serve({ broker, advertised, maxRequestBytes: server.maxRequestBytes, logger });
    const running = { bound, advertised, storeDescription: store.description, failed, stop };
    return { ...running, tables: await tables.start(broker), problems: () => opened.problems() };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Loads only the store in use, as each brings a library that is slow to load. */
async function openStore(
  settings: Settings,
  bound: Address,
  logger: Logger,
  onFailure: (error: Error) => void,
): Promise<Store> {
  const { redis, namespace, durability, dataDir } = settings;
  if (redis.uri === undefined) {
    const { openDiskStore } = await import("../store/disk/open.ts");
    return openDiskStore(dataDir, { durability, logger, onFailure });
  }
  const { openRedisStore } = await import("../store/redis/open.ts");
  // Having bound this port on this machine shows that the last holder of the same name is gone.
  const holder = `${hostname()}/${formatAddress(bound)}`;
  return openRedisStore({ uri: redis.uri, caFile: redis.caFile, namespace, durability, holder, clock, logger });
}
