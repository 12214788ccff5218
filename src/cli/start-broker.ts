import { Acls } from "../auth/acls.ts";
import type { Certificates } from "../auth/certificates.ts";
import type { Caller } from "../base/caller.ts";
import { systemClock as clock } from "../base/clock.ts";
import type { Logger } from "../base/logger.ts";
import { Broker } from "../broker/broker.ts";
import type { Rollbacks } from "../broker/rollbacks/rollbacks.ts";
import type { Address } from "../client/address.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { Seat } from "../cluster/join.ts";
import { mayReadWith } from "../http/registry/access.ts";
import type { Schemas } from "../ingest/source.ts";
import { objectOpener } from "../objects/open.ts";
import { Registry } from "../schemas/registry.ts";
import type { Store } from "../store/store.ts";
import { coldTierOf, type Settings } from "./settings.ts";
import { openCluster } from "./start-cluster.ts";
import { bindListeners, type Endpoint } from "./start-listeners.ts";
import { openSecurity, type Security } from "./start-security.ts";
import { openTables, type TableServices, type Tables } from "./start-tables.ts";

export interface RunningBroker extends Endpoint {
  readonly internal: Endpoint | undefined;
  /** The listener that takes lent tokens. */
  readonly privateAddress: Address;
  readonly certificates: Certificates | undefined;
  readonly security: Security;
  readonly cluster: Cluster;
  readonly storeDescription: string;
  readonly tables: TableServices;
  readonly rollbacks: Rollbacks;
  readonly registry: Registry;
  readonly acls: Acls;
  readonly core: Broker;
  /** Resolves if the broker cannot go on. */
  readonly failed: Promise<Error>;
  problems(): string[];
  isReady(): Promise<boolean>;
  /** Takes a share of the cluster's work, once everything is wired and listens. */
  takeWork(): Promise<void>;
  /** Gives it to the other brokers, while this one still answers. `stop` begins with it. */
  handOver(): Promise<void>;
  stop(): Promise<void>;
}

/** Wires the Kafka listeners, the broker, its store, its users and its tables together. */
export async function startBroker(settings: Settings, logger: Logger): Promise<RunningBroker> {
  const { server, topics, groups } = settings;
  let onFailure: (error: Error) => void = () => {};
  const failed = new Promise<Error>((resolve) => (onFailure = resolve));
  const listeners = await bindListeners(settings, logger);
  const { main, internal, certificates } = listeners;

  let store: Store | undefined;
  let seat: Seat | undefined;
  let security: Security | undefined;
  let broker: Broker | undefined;
  let tables: Tables | undefined;
  let tablesStopped: Promise<void> | undefined;
  const handOver = async (): Promise<void> => {
    tablesStopped ??= tables?.stop();
    // Landings make a last commit, for which they need some broker to read from.
    if (seat?.cluster.members().length === 1) await tablesStopped;
    await Promise.all([seat?.leave(), tablesStopped]);
  };
  const stop = async (): Promise<void> => {
    await handOver();
    await listeners.stop();
    await broker?.close();
    await seat?.close();
    await security?.close();
    await store?.close();
  };
  try {
    ({ store, seat } = await openCluster(settings, listeners, logger, onFailure));
    const { cluster, serve: takeWork } = seat;
    security = await openSecurity(settings, store, cluster, logger);
    const acls = new Acls({
      records: await cluster.follow("acls", store.table("acls")),
      directory: security.users,
      isEnforced: settings.auth === "sasl",
      audit: security.audit,
    });
    const registry = new Registry(await cluster.follow("schemas", store.table("schemas")));
    const brokerSettings = {
      memoryBudgetBytes: server.memoryBudgetBytes,
      autoCreateTopics: topics.autoCreate,
      defaultPartitions: topics.defaultPartitions,
      retentionCheckMs: topics.retentionCheckMs,
      initialRebalanceDelayMs: groups.initialRebalanceDelayMs,
      consumerSessionTimeoutMs: groups.consumerSessionTimeoutMs,
    };
    const coldTier = { location: coldTierOf(settings), open: objectOpener(process.env) };
    const schemasOf = (owner: Caller): Required<Schemas> => ({
      ...registry.lookupFor(mayReadWith(acls.rightsOf(owner, "127.0.0.1"))),
      hasGiven: async (id) => registry.state.hasGiven(id),
    });
    tables = await openTables(settings, store, cluster, listeners.privateAddress, security, schemasOf, logger);
    const tableFeeds = tables.feeds;
    const opened = await Broker.open({
      store,
      clock,
      logger,
      settings: brokerSettings,
      coldTier,
      tableFeeds,
      cluster,
    });
    broker = opened;
    listeners.serve(broker, security, acls);
    const running = { ...main, internal, certificates, security, storeDescription: store.description, failed, stop };
    return {
      ...running,
      privateAddress: listeners.privateAddress,
      cluster,
      takeWork,
      handOver,
      tables: await tables.start(broker),
      rollbacks: opened.rollbacks,
      registry,
      acls,
      core: opened,
      isReady: async () => tablesStopped === undefined && opened.isReady(),
      problems: () => opened.problems(),
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
