import { type Clock, sleep } from "../base/clock.ts";
import { UserError } from "../base/user-error.ts";
import type { Store } from "../store/store.ts";
import { StoreError } from "../store/store-error.ts";
import type { OwnedTable, Table } from "../store/tables.ts";
import { newUuid } from "./topic.ts";

export async function clusterIdIn(table: Table): Promise<string> {
  const id = await table.get("id");
  if (id !== undefined) return id;
  await table.commit([{ key: "id", value: newUuid() }], [{ key: "id", value: undefined }]);
  return clusterIdIn(table);
}

const SEAT = "controller";

/** A cluster has one broker: the one that holds this seat. */
export class ControllerSeat {
  readonly #store: Store;
  readonly #occupant = newUuid();
  #handle: OwnedTable;

  /** Waits out the lease of a broker that died elsewhere. One that is renewed meanwhile is a live rival's. */
  static async take(store: Store, clock: Clock): Promise<ControllerSeat> {
    let claim = await store.claimTable(SEAT);
    if (claim.kind === "held") {
      await sleep(clock, claim.expiresInMs + 100);
      claim = await store.claimTable(SEAT);
    }
    if (claim.kind === "held") throw rival(`Another Korvet server, at ${claim.holder}, is using ${store.description}.`);
    const seat = new ControllerSeat(store, claim.handle);
    await claim.handle.commit([{ key: "occupant", value: seat.#occupant }]);
    return seat;
  }

  private constructor(store: Store, handle: OwnedTable) {
    this.#store = store;
    this.#handle = handle;
  }

  /** Gives an error if another broker has had the seat since we took it. While the store is away, nothing is known. */
  async checkKept(): Promise<UserError | undefined> {
    try {
      return (await this.#isKept())
        ? undefined
        : rival(`Another Korvet server has taken over ${this.#store.description}.`);
    } catch (error) {
      if (error instanceof StoreError) return undefined;
      throw error;
    }
  }

  async #isKept(): Promise<boolean> {
    try {
      await this.#handle.confirm();
      return true;
    } catch (error) {
      if (!(error instanceof StoreError && error.failure === "fenced")) throw error;
    }
    // A restart of the store spends every handle too.
    const claim = await this.#store.claimTable(SEAT);
    if (claim.kind === "held" || (await claim.handle.get("occupant")) !== this.#occupant) return false;
    this.#handle = claim.handle;
    return true;
  }
}

function rival(problem: string): UserError {
  return new UserError(problem, "Run one server on each namespace: stop the other, or set another KORVET_NAMESPACE.");
}
