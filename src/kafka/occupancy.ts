import type { Socket } from "node:net";
import type { Identity } from "../base/caller.ts";
import type { Clock } from "../base/clock.ts";
import { LOGIN_DEADLINE_MS, MAX_STRANGERS } from "./limits.ts";
import type { LogRefusal } from "./refusals.ts";

export interface ConnectionLimits {
  readonly max: number;
  readonly maxPerUser?: number | undefined;
  readonly maxPerAddress?: number | undefined;
  readonly maxStrangers?: number;
}

/** Counts a connection as logged in, as this user or as nobody, until it closes. Past a limit, closes it and gives false. */
export type Seat = (user: Identity | undefined) => boolean;

/** Sockets in groups, each oldest first. A socket is in one group at most. */
class SocketGroups {
  readonly #groups = new Map<string, Set<Socket>>();
  readonly #keys = new Map<Socket, string>();

  get size(): number {
    return this.#keys.size;
  }

  sizeOf(key: string): number {
    return this.#groups.get(key)?.size ?? 0;
  }

  add(key: string, socket: Socket): void {
    this.#keys.set(socket, key);
    this.#groups.set(key, (this.#groups.get(key) ?? new Set()).add(socket));
  }

  delete(socket: Socket): void {
    const key = this.#keys.get(socket);
    if (key === undefined) return;
    this.#keys.delete(socket);
    this.#groups.get(key)?.delete(socket);
    if (this.sizeOf(key) === 0) this.#groups.delete(key);
  }

  oldestOfLargest(): Socket | undefined {
    let largest = new Set<Socket>();
    for (const group of this.#groups.values()) if (group.size > largest.size) largest = group;
    return largest.values().next().value;
  }
}

/** Holds the limits on connections. Those that have yet to log in are strangers, with a limit and a deadline of their own. */
export class Occupancy {
  readonly #limits: ConnectionLimits;
  readonly #clock: Clock;
  readonly #logRefusal: LogRefusal;
  readonly #byAddress = new SocketGroups();
  readonly #strangersByAddress = new SocketGroups();
  readonly #seatedByUser = new SocketGroups();

  constructor(limits: ConnectionLimits, clock: Clock, logRefusal: LogRefusal) {
    this.#limits = limits;
    this.#clock = clock;
    this.#logRefusal = logRefusal;
  }

  /** Counts a new connection as a stranger. Past a limit, closes it and gives nothing. */
  arrive(socket: Socket): Seat | undefined {
    const { max, maxPerUser = Infinity, maxPerAddress = Infinity, maxStrangers = MAX_STRANGERS } = this.#limits;
    const address = socket.remoteAddress ?? "";
    if (this.#byAddress.sizeOf(address) >= maxPerAddress) {
      this.#close(socket, `Its address has reached KORVET_CONNECTIONS_MAX_PER_ADDRESS, ${maxPerAddress}`);
      return undefined;
    }
    // Refusing the newcomer would let anyone stop all logins, merely by holding connections open.
    const loser = this.#strangersByAddress.size >= maxStrangers && this.#strangersByAddress.oldestOfLargest();
    if (loser) this.#close(loser, "Too many connections have yet to log in");

    this.#byAddress.add(address, socket);
    this.#strangersByAddress.add(address, socket);
    const cancelDeadline = this.#clock.after(LOGIN_DEADLINE_MS, () => this.#close(socket, "It did not log in in time"));
    socket.once("close", () => {
      cancelDeadline();
      this.#forget(socket);
    });

    return (user) => {
      if (socket.destroyed) return false;
      cancelDeadline();
      this.#strangersByAddress.delete(socket);
      this.#seatedByUser.delete(socket);
      if (this.#seatedByUser.size >= max) return this.#close(socket, `KORVET_CONNECTIONS_MAX, ${max}, is reached`);
      if (user && this.#seatedByUser.sizeOf(user.id) >= maxPerUser) {
        return this.#close(socket, `${user.name} has reached KORVET_CONNECTIONS_MAX_PER_USER, ${maxPerUser}`);
      }
      this.#seatedByUser.add(user?.id ?? "", socket);
      return true;
    };
  }

  #close(socket: Socket, reason: string): false {
    this.#logRefusal(socket.remoteAddress ?? "", reason);
    this.#forget(socket);
    socket.destroy();
    return false;
  }

  #forget(socket: Socket): void {
    for (const groups of [this.#byAddress, this.#strangersByAddress, this.#seatedByUser]) groups.delete(socket);
  }
}
