import type { Connection } from "./connection.ts";
import { type Keys, randomId } from "./keys.ts";
import { scripts } from "./scripts.ts";

const LEASE_MS = 5000;

/** This process's lease. Redis's clock alone times it, so brokers' clocks need not agree. */
export class Lease {
  readonly id = randomId();
  readonly holder: string;
  readonly #keys: Keys;

  constructor(holder: string, keys: Keys) {
    this.holder = holder;
    this.#keys = keys;
  }

  /** `take` ends a live lease of the same holder; `renew` gives way to one. */
  extend(
    connection: Connection,
    storeId: string,
    mode: "take" | "renew",
  ): Promise<"renewed" | "superseded" | "store-gone"> {
    const { store, leases } = this.#keys;
    return connection.write(scripts.renewLease([store, leases], [storeId, this.holder, this.id, LEASE_MS, mode]));
  }

  async release(connection: Connection): Promise<void> {
    await connection.write(scripts.releaseLease([this.#keys.leases], [this.holder, this.id]));
  }
}
