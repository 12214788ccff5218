import type { FollowedTable } from "../store/followed-table.ts";
import type { Purge } from "./directory.ts";
import type { Roster, Write } from "./roster.ts";

/** Takes the name of a user or a group from marked as deleted to free, by purging its rights. */
export class Removals {
  readonly #roster: Roster;
  readonly #purges: Purge[] = [];

  constructor(roster: Roster) {
    this.#roster = roster;
  }

  add(purge: Purge, rights?: FollowedTable): void {
    this.#purges.push(purge);
    // Or a broker that lags could learn of a namesake while it still holds the rights of the one before.
    if (rights) this.#roster.table.keepBehind(rights);
  }

  isUnderWay(name: string): boolean {
    return this.#deletionOf(name) !== undefined;
  }

  /** Runs a change that may take the name, once no deleted user or group holds it. */
  async onceFree<T>(name: string, task: (write: Write) => Promise<T>): Promise<T> {
    for (;;) {
      const done = await this.#roster.change(async (write) => !this.isUnderWay(name) && { result: await task(write) });
      if (done) return done.result;
      await this.finish(name);
    }
  }

  /** Other brokers may do the same at once, and be done long before this one. */
  async finish(name: string): Promise<void> {
    const deletion = this.#deletionOf(name);
    if (!deletion) return;
    const isDue = (): Promise<boolean> => this.#roster.table.catchUp().then(() => this.#deletionOf(name) === deletion);
    for (const purge of this.#purges) await purge(name, isDue);
    await this.#roster.change(async (write) => {
      if (this.#deletionOf(name) === deletion) await write([name, undefined]);
    });
  }

  async finishAll(): Promise<void> {
    await this.#roster.table.catchUp();
    for (const [name] of this.#roster.all("deleted")) await this.finish(name);
  }

  #deletionOf(name: string): string | undefined {
    const entry = this.#roster.entry(name);
    return entry?.kind === "deleted" ? entry.id : undefined;
  }
}
