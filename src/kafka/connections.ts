import { repeat } from "../base/clock.ts";
import { Connection, type ConnectionOptions } from "./connection.ts";
import { FetchSessions, type SessionRoom } from "./fetch-sessions.ts";
import { Holdings } from "./holdings.ts";
import type { RequestReader } from "./request-reader.ts";
import { type LoginRules, type Peer, Session } from "./session.ts";

const CHECK_MS = 500;
/** At a stop, clients get this long to read their last replies. */
const STOP_GRACE_MS = 5000;

export interface ConnectionsOptions extends Omit<ConnectionOptions, "fetchSessions" | "holdings"> {
  readonly login: LoginRules;
  readonly sessionRoom: SessionRoom;
}

/** The connections that came by one way in, which are watched and stopped together. */
export class Connections {
  readonly #options: ConnectionsOptions;
  readonly #served = new Map<Connection, Promise<void>>();
  readonly #holdings = new Holdings();
  readonly #stopChecks: () => Promise<void>;
  #isStopping = false;

  constructor(options: ConnectionsOptions) {
    const { broker, login } = options;
    this.#options = options;
    login.directory.onChange(() => this.#each((connection) => connection.checkLogin()));
    broker.cluster.onChange(() => this.#each((connection) => connection.checkNodeId()));
    this.#stopChecks = repeat(broker.clock, CHECK_MS, async () => {
      this.#each((connection) => connection.checkLogin());
      this.#each((connection) => connection.closeIfStalled());
    });
  }

  open(reader: RequestReader, peer: Peer): void {
    if (this.#isStopping) return void reader.socket.destroy();
    const { broker, login, sessionRoom, mayForward } = this.#options;
    const fetchSessions = new FetchSessions(sessionRoom);
    const session = new Session(login, broker.clock, peer);
    const connection = new Connection(reader, session, { fetchSessions, holdings: this.#holdings, ...this.#options });
    if (mayForward) broker.counters.connections++;
    const served = connection.serve().finally(() => {
      if (mayForward) broker.counters.connections--;
      fetchSessions.close();
      this.#served.delete(connection);
    });
    this.#served.set(connection, served);
  }

  /** Takes no more requests, and resolves when those under way have been answered. */
  async stop(): Promise<void> {
    const { clock, groups } = this.#options.broker;
    this.#isStopping = true;
    this.#each((connection) => connection.stop());
    const cancel = clock.after(STOP_GRACE_MS, () => this.#each((connection) => connection.cut()));
    // A join or sync can be parked for minutes, and only its coordinator can answer it.
    await Promise.all([groups.close(), ...this.#served.values()]);
    cancel();
    await this.#stopChecks();
  }

  #each(act: (connection: Connection) => void): void {
    for (const connection of this.#served.keys()) act(connection);
  }
}
