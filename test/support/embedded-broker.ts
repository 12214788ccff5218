import { onTestFinished } from "vitest";
import type { LoginThrottle } from "../../src/auth/directory.ts";
import { mechanismsOf } from "../../src/auth/sasl/mechanisms.ts";
import type { CheckJwt } from "../../src/auth/sasl/oauthbearer.ts";
import { MIB } from "../../src/base/units.ts";
import { Broker, type BrokerOptions, type BrokerSettings } from "../../src/broker/broker.ts";
import type { Tls } from "../../src/client/transport.ts";
import { loneCluster } from "../../src/cluster/lone.ts";
import { SessionRoom } from "../../src/kafka/fetch-sessions.ts";
import { KafkaListener } from "../../src/kafka/listener.ts";
import { type ConnectionLimits, Occupancy } from "../../src/kafka/occupancy.ts";
import { type ByteRates, quotasOf } from "../../src/kafka/quotas.ts";
import { refusalLog } from "../../src/kafka/refusals.ts";
import type { TlsOptions } from "../../src/kafka/tls.ts";
import { ManualClock } from "./manual-clock.ts";
import { MemoryTables } from "./memory-tables.ts";
import { recordingLogger } from "./recording-logger.ts";
import { SimulatedDisk } from "./simulated-disk.ts";
import { ADMIN_TOKEN, memoryUsers } from "./users.ts";
import { wireTo } from "./wire.ts";

export const SETTINGS: BrokerSettings = {
  memoryBudgetBytes: 64 * MIB,
  autoCreateTopics: true,
  defaultPartitions: 1,
  retentionCheckMs: 30_000,
  initialRebalanceDelayMs: 0,
};

/** A broker in this process, on a simulated disk and a clock that stands still, with one client, who is the admin. It lasts one test. */
export async function embeddedBroker({
  disk = new SimulatedDisk(),
  cluster = loneCluster(),
  settings = {} as Partial<BrokerSettings>,
  maxRequestBytes = 100 * MIB,
  advertisedPort = 0,
  clock = new ManualClock(1_000_000),
  tableFeeds = undefined as BrokerOptions["tableFeeds"],
  coldTier = undefined as BrokerOptions["coldTier"],
  auth = "none" as "none" | "sasl",
  /** The server's side, and the side of the clients that are made here. */
  tls = undefined as { server: TlsOptions; client: Tls } | undefined,
  checkJwt = undefined as CheckJwt | undefined,
  hidesSecrets = true,
  throttle = { try: (_client, attempt) => attempt() } as LoginThrottle,
  quotas = {} as ByteRates,
  connections = {} as Partial<ConnectionLimits>,
  /** Holds the users and the ACLs. */
  tables = new MemoryTables(),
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
    cluster,
  });
  const people = await memoryUsers({ clock, tables });
  const { users, audit } = people;
  const isRequired = auth === "sasl";
  const acls = await people.openAcls(isRequired);
  const listener = await KafkaListener.bind({ host: "127.0.0.1", port: 0 });
  const { port } = listener;
  const logRefusal = refusalLog(clock, logger);
  listener.serve({
    broker,
    security: { users, acls },
    logger,
    logRefusal,
    maxRequestBytes,
    advertised: { host: "127.0.0.1", port: advertisedPort || port },
    login: {
      isRequired,
      mechanisms: mechanismsOf(users, { hidesSecrets, checkJwt }),
      directory: users,
      throttle,
      audit,
    },
    tls: tls?.server,
    quotas: quotasOf(quotas),
    occupancy: new Occupancy({ max: Infinity, ...connections }, clock, logRefusal),
    sessionRoom: new SessionRoom(),
  });
  onTestFinished(() => listener.stop());
  const watchers = (topic: string) => broker.topics.byName(topic).partition(0).watchers.size;
  const logIn = (username: string, password: string) =>
    wireTo(port, { mechanism: hidesSecrets ? "PLAIN" : "SCRAM-SHA-256", username, password }, tls?.client);
  return {
    ...people,
    broker,
    listener,
    clock,
    logger,
    disk,
    port,
    watchers,
    acls,
    client: await (isRequired ? logIn("admin", ADMIN_TOKEN) : wireTo(port, undefined, tls?.client)),
    /** A client of this user, who is made if need be. */
    loginAs: async (name: string, ...groups: string[]) => {
      if (!users.named(name)) await people.add(name, ...groups);
      return logIn(name, await people.tokenOf(name));
    },
  };
}
