import { mechanismsOf } from "../auth/sasl/mechanisms.ts";
import { systemClock as clock } from "../base/clock.ts";
import { isLoopback } from "../base/hosts.ts";
import type { Logger } from "../base/logger.ts";
import type { Address } from "../client/address.ts";
import { adminRoutes } from "../http/admin/admin-routes.ts";
import { type App, callAs, createApp, type ServerFacts } from "../http/app.ts";
import { consoleRoutes } from "../http/console-routes.ts";
import { type HttpListener, listenHttp } from "../http/listener.ts";
import { lossRoutes } from "../http/loss-routes.ts";
import { scraper } from "../http/metrics/scraper.ts";
import { History } from "../http/overview-history.ts";
import { overviewRoutes } from "../http/overview-routes.ts";
import { decoderOf, registryRoutes } from "../http/registry/registry-routes.ts";
import { LinkCodes, sessionRoutes } from "../http/session-routes.ts";
import { userRoutes } from "../http/user-routes.ts";
import { clientTlsOf, hidesSecrets, usesTls } from "./exposure.ts";
import { bareHost, ownHosts } from "./http-hosts.ts";
import type { Settings } from "./settings.ts";
import type { RunningBroker } from "./start-broker.ts";
import { startSql } from "./start-sql.ts";
import { VERSION } from "./version.ts";

export interface RunningHttp {
  readonly app: App;
  readonly linkCodes: LinkCodes;
  facts(): ServerFacts;
  stop(): Promise<void>;
}

/** Puts every group of routes on the HTTP port. */
export async function startHttp(settings: Settings, broker: RunningBroker, logger: Logger): Promise<RunningHttp> {
  const { internal } = broker;
  const security = { ...broker.security, takesPasswords: hidesSecrets(settings.http, settings) };
  const hasTls = usesTls(settings.http, settings);
  const factsAt = (http: Address): ServerFacts => ({
    version: VERSION,
    auth: settings.auth ?? "none",
    kafka: { bound: broker.bound, advertised: broker.advertised, hasTls: usesTls(settings.server, settings) },
    internal: internal && {
      bound: internal.bound,
      advertised: internal.advertised,
      hasTls: usesTls({ ...settings.internal, ...internal.bound }, settings),
    },
    http: { ...http, hasTls },
    store: broker.storeDescription,
    durability: settings.durability,
    nodeId: broker.cluster.self.nodeId,
    members: broker.cluster.members().map(({ nodeId, advertised }) => ({ nodeId, advertised })),
    isShared: !broker.cluster.isLone,
  });
  const sql = startSql(settings, security.users, (caller) => callAs(listener.app, caller), logger);
  const linkCodes = new LinkCodes(security.adminToken.secret, clock);
  const history = new History(broker.core.counters, clock);
  const sources = { version: VERSION, durability: settings.durability, pipelines: broker.tables.pipelinesHere };
  const appAt = (bound: Address): App =>
    createApp({
      security,
      facts: () => factsAt(bound),
      problems: () => broker.problems(),
      isReady: () => broker.isReady(),
      metrics: { needsLogin: settings.auth === "sasl", scrape: scraper(broker.core, sources) },
      routes: [
        consoleRoutes(),
        sessionRoutes(security, linkCodes),
        ...userRoutes(security, clock),
        lossRoutes(broker.rollbacks, security.audit),
        ...adminRoutes({
          users: security.users,
          privateAddress: broker.privateAddress,
          cluster: broker.cluster,
          facts: () => factsAt(bound),
          saslMechanisms: [
            ...mechanismsOf(security.users, { hidesSecrets: hidesSecrets(settings.server, settings) }).keys(),
          ],
          clientTls: clientTlsOf(settings),
          decoderFor: (context) => decoderOf(broker, context),
          clock,
        }),
        overviewRoutes(broker.core, history, () => factsAt(bound)),
        registryRoutes(broker, security, logger),
        ...broker.tables.routes,
        sql.routes,
      ],
      isOwnHost: ownHosts(settings),
      isLocal: (host) => isLoopback(bound.host) && isLoopback(bareHost(host)),
      logger,
    });
  const listener: HttpListener = await listenHttp(settings.http, appAt, hasTls ? broker.certificates : undefined);
  return {
    app: listener.app,
    linkCodes,
    facts: () => factsAt(listener.bound),
    async stop() {
      history.stop();
      await listener.stop();
      await sql.stop();
    },
  };
}
