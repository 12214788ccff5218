import { onRecords } from "./calls.ts";
import { type Keys, randomId } from "./keys.ts";
import type { Command } from "./resp.ts";
import type { Router } from "./router.ts";
import { scripts } from "./scripts.ts";

const LEASE_MS = 3000;
/** With no renewal by anyone for this long, it is Redis that was away. */
const AWAY_MS = LEASE_MS / 2;

/**
 * This process's lease. Redis's clock alone times it, so brokers' clocks need not agree. A renewal waits for no
 * replica: after a failover, every lease starts its length anew.
 */
export class Lease {
  readonly id = randomId();
  readonly holder: string;
  readonly #keys: Keys;
  readonly #router: Router;

  constructor(holder: string, keys: Keys, router: Router) {
    this.holder = holder;
    this.#keys = keys;
    this.#router = router;
  }

  /** `take` ends a live lease of the same holder; `renew` gives way to one. */
  extend(storeId: string, mode: "take" | "renew"): Promise<"renewed" | "superseded" | "store-gone"> {
    const { store, leases } = this.#keys;
    const args = [storeId, this.holder, this.id, LEASE_MS, mode];
    return this.#write((term) => scripts.renewLease([store, leases], [term, AWAY_MS, ...args]));
  }

  async release(): Promise<void> {
    await this.#write(() => scripts.releaseLease([this.#keys.leases], [this.holder, this.id]));
  }

  /** The ids of all the leases that have not ended. */
  async live(): Promise<Set<string>> {
    const { leases } = this.#keys;
    const ids = await this.#router.run(leases, (hop) =>
      onRecords<string[]>(hop, "read", scripts.liveLeases([leases], [hop.shard.term, AWAY_MS])),
    );
    return new Set(ids);
  }

  #write<Reply>(commandFor: (term: string) => Command): Promise<Reply> {
    return this.#router.run(this.#keys.leases, ({ shard, isAsking }) =>
      shard.session.control.asking(isAsking).write<Reply>(commandFor(shard.term)),
    );
  }
}
