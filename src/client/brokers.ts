import { UserError } from "../base/user-error.ts";
import { type Address, formatAddress } from "./address.ts";
import { Connection, type ConnectionOptions } from "./connection.ts";
import { ConnectionError } from "./errors.ts";

/** The brokers of one cluster: where they are, and a connection to each that is in use. */
export class Brokers {
  readonly #bootstrap: readonly Address[];
  readonly #options: ConnectionOptions;
  readonly #connections = new Map<string, Promise<Connection>>();
  readonly #everReached = new Set<string>();
  #advertised: readonly Address[] = [];

  constructor(bootstrap: readonly Address[], options: ConnectionOptions) {
    this.#bootstrap = bootstrap;
    this.#options = options;
  }

  /** Whether any broker has ever answered. */
  get wereReached(): boolean {
    return this.#everReached.size > 0;
  }

  learn(advertised: readonly Address[]): void {
    this.#advertised = advertised;
  }

  /** The first broker that answers. */
  async any(): Promise<Connection> {
    const candidates = [...this.#bootstrap, ...this.#advertised];
    const isProven = (address: Address): number => Number(this.#everReached.has(formatAddress(address)));
    let firstFailure: unknown;
    for (const address of candidates.sort((a, b) => isProven(b) - isProven(a))) {
      try {
        return await this.#connect(address);
      } catch (error) {
        firstFailure ??= error;
      }
    }
    throw firstFailure;
  }

  /** The broker at an address that the cluster gave. */
  async at(address: Address): Promise<Connection> {
    try {
      return await this.#connect(address);
    } catch (cause) {
      const name = formatAddress(address);
      // A lone broker has just answered at another address, so it is not down: waiting would not help.
      const isMisadvertised = this.#advertised.length === 1 && !this.#everReached.has(name);
      if (!(cause instanceof ConnectionError) || !isMisadvertised) throw cause;
      throw new UserError(
        `The server answers, but tells its clients to connect to ${name}. ${cause.message}`,
        "On the server, set KORVET_SERVER_ADVERTISED_HOST and KORVET_SERVER_ADVERTISED_PORT (in Apache Kafka, " +
          "advertised.listeners) to an address that this machine can reach.",
        { cause },
      );
    }
  }

  async close(): Promise<void> {
    for (const outcome of await Promise.allSettled(this.#connections.values())) {
      if (outcome.status === "fulfilled") outcome.value.close();
    }
  }

  async #connect(address: Address): Promise<Connection> {
    const name = formatAddress(address);
    const open = (): Promise<Connection> => Connection.open(address, this.#options);
    // Chained on the last attempt, so that callers who arrive together share one socket.
    const attempt = this.#connections.get(name)?.then((last) => (last.isOpen ? last : open()), open) ?? open();
    this.#connections.set(name, attempt);
    const connection = await attempt;
    this.#everReached.add(name);
    return connection;
  }
}
