import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { repeat } from "../base/clock.ts";
import type { Address } from "../client/address.ts";
import { AddressHint } from "./address-hint.ts";
import { Connection, type ConnectionOptions } from "./connection.ts";
import { FetchSessions, SessionRoom } from "./fetch-sessions.ts";
import { RequestReader } from "./request-reader.ts";

export const MAX_CONNECTIONS = 10_000;
const STALL_CHECK_MS = 500;
/** At a stop, clients get this long to read their last replies. */
const STOP_GRACE_MS = 5000;

/** The Kafka port. Clients that connect between `bind` and `serve` are kept waiting. */
export class KafkaListener {
  readonly #server: Server;
  readonly #readers = new Set<RequestReader>();
  readonly #connections = new Map<Connection, Promise<void>>();
  #accept: ((reader: RequestReader) => void) | undefined;
  #stopServing: (() => Promise<void>) | undefined;

  static async bind({ host, port }: Address): Promise<KafkaListener> {
    const listener = new KafkaListener();
    await once(listener.#server.listen({ host, port, backlog: 4096 }), "listening");
    return listener;
  }

  private constructor() {
    const options = {
      allowHalfOpen: true,
      pauseOnConnect: true,
      noDelay: true,
      keepAlive: true,
      keepAliveInitialDelay: 60_000,
    };
    this.#server = createServer(options, (socket) => {
      const reader = new RequestReader(socket);
      this.#readers.add(reader);
      // A connection logs its socket's errors, once there is one.
      reader.socket.on("error", () => {}).once("close", () => this.#readers.delete(reader));
      this.#accept?.(reader);
    });
  }

  get port(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  serve(options: Omit<ConnectionOptions, "onRequest" | "fetchSessions">): void {
    const { broker, advertised, logger } = options;
    const hint = new AddressHint(advertised, broker.clock, logger);
    const onRequest = (apiKey: number, socket: Socket): void => hint.saw(apiKey, socket);
    const sessionRoom = new SessionRoom();
    this.#server.on("error", (err) => logger.error({ err }, "Cannot accept a connection"));
    this.#accept = (reader) => {
      if (this.#readers.size > MAX_CONNECTIONS) {
        logger.warn({ limit: MAX_CONNECTIONS }, "Refused a connection: there are too many");
        reader.socket.destroy();
        return;
      }
      const fetchSessions = new FetchSessions(sessionRoom);
      const connection = new Connection(reader, { ...options, onRequest, fetchSessions });
      const served = connection.serve().finally(() => {
        fetchSessions.close();
        this.#connections.delete(connection);
      });
      this.#connections.set(connection, served);
    };
    this.#readers.forEach(this.#accept);

    const stopChecks = repeat(broker.clock, STALL_CHECK_MS, async () => {
      for (const connection of this.#connections.keys()) connection.closeIfStalled();
    });
    this.#stopServing = async () => {
      for (const connection of this.#connections.keys()) connection.stop();
      const cancel = broker.clock.after(STOP_GRACE_MS, () => this.#destroySockets());
      // A join or sync can be parked for minutes, and only its coordinator can answer it.
      await Promise.all([broker.groups.close(), ...this.#connections.values()]);
      cancel();
      hint.stop();
      await stopChecks();
    };
  }

  /** Takes no more requests, and resolves when those under way have been answered. */
  async stop(): Promise<void> {
    this.#server.close();
    await this.#stopServing?.();
    this.#destroySockets();
  }

  #destroySockets(): void {
    for (const { socket } of this.#readers) socket.destroy();
  }
}
