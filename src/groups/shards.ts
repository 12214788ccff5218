import { createHash } from "node:crypto";
import type { Store } from "../store/store.ts";
import type { GroupContext } from "./context.ts";
import type { Unavailable } from "./decision.ts";
import { Shard } from "./shard.ts";

// The count and the hash are part of the stored format: with others, groups would be sought in the wrong tables.
const SHARD_COUNT = 16;

export function shardIndexOf(groupId: string): number {
  return createHash("sha256").update(groupId).digest().readUInt32BE(0) % SHARD_COUNT;
}

export type TableStore = Pick<Store, "claimTable">;

/** Claims each shard at its first use, and afresh once its claim is spent. */
export class Shards {
  readonly #store: TableStore;
  readonly #context: GroupContext;
  readonly #loaded = new Map<number, Shard>();
  readonly #loading = new Map<number, Promise<Shard | Unavailable>>();
  #closed = false;

  constructor(store: TableStore, context: GroupContext) {
    this.#store = store;
    this.#context = context;
  }

  of(groupId: string): Promise<Shard | Unavailable> {
    return this.#at(shardIndexOf(groupId));
  }

  all(): Promise<(Shard | Unavailable)[]> {
    return Promise.all(Array.from({ length: SHARD_COUNT }, (_, index) => this.#at(index)));
  }

  async close(): Promise<void> {
    this.#closed = true;
    const shards = [...this.#loaded.values()];
    for (const shard of shards) shard.close();
    await Promise.all([...shards.map((shard) => shard.drained()), ...this.#loading.values()]);
  }

  #at(index: number): Promise<Shard | Unavailable> {
    if (this.#closed) return Promise.resolve("NOT_COORDINATOR");
    // A load that is ending still comes first, so that later requests cannot overtake those waiting on it.
    const loading = this.#loading.get(index);
    if (loading) return loading;
    const loaded = this.#loaded.get(index);
    if (loaded && !loaded.isClosed) return Promise.resolve(loaded);
    const load = this.#load(index).finally(() => this.#loading.delete(index));
    this.#loading.set(index, load);
    return load;
  }

  async #load(index: number): Promise<Shard | Unavailable> {
    const table = `groups-${index}`;
    try {
      await this.#loaded.get(index)?.drained();
      this.#loaded.delete(index);
      const claim = await this.#store.claimTable(table);
      if (claim.kind === "held") return "NOT_COORDINATOR";
      const stored = await claim.handle.list();
      if (this.#closed) return "NOT_COORDINATOR";
      const shard = new Shard(claim.handle, stored, this.#context);
      this.#loaded.set(index, shard);
      return shard;
    } catch (err) {
      this.#context.logger.error({ err, table }, "Could not load groups");
      return "COORDINATOR_NOT_AVAILABLE";
    }
  }
}
