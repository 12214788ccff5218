import type { Clock } from "../../base/clock.ts";
import { StoreError } from "../store-error.ts";
import type { Address } from "./address.ts";
import { Connection } from "./connection.ts";
import { type Info, parseInfo } from "./info.ts";

// Redis reads about one large command from each client between two syncs, so appends share a sync only across sockets.
const APPEND_CONNECTIONS = 8;

/**
 * The connections to one run of a Redis server, which close together. Each kind of traffic has its own, so that small
 * calls never queue behind payloads.
 */
export class Session {
  /** Lease renewal and health checks. It never waits for replicas. */
  readonly control: Connection;
  /** Tables, the records of logs, and `confirm`. */
  readonly records: Connection;
  readonly reads: Connection;
  readonly #appends: Connection[];
  readonly #all: Connection[];
  readonly #onClose: (reason: Error) => void;
  closedBy: Error | undefined;
  #runId = "";

  constructor(address: Address, clock: Clock, onClose: (reason: Error) => void) {
    const connection = (): Connection => new Connection(address, clock, (reason) => this.close(reason));
    this.#onClose = onClose;
    this.control = connection();
    this.records = connection();
    this.reads = connection();
    this.#appends = Array.from({ length: APPEND_CONNECTIONS }, connection);
    this.#all = [this.control, this.records, this.reads, ...this.#appends];
  }

  /** The least busy connection for appends. A log has one append in flight, so any will keep its order. */
  get appends(): Connection {
    return this.#appends.reduce((best, next) => (next.pending < best.pending ? next : best));
  }

  /** Opens `control`, which is enough to judge the server. */
  async openControl(): Promise<Info> {
    const info = parseInfo(await this.control.open());
    this.#runId = info.run_id ?? "";
    return info;
  }

  async openRest(): Promise<void> {
    const replies = await Promise.all(this.#all.slice(1).map((connection) => connection.open()));
    if (replies.some((reply) => parseInfo(reply).run_id !== this.#runId)) {
      throw new StoreError("unavailable", "Connections to the one address reached different Redis servers.");
    }
  }

  close(reason: Error): void {
    if (this.closedBy) return;
    this.closedBy = reason;
    for (const connection of this.#all) connection.close(reason);
    this.#onClose(reason);
  }
}
