import { present } from "../../base/assert.ts";
import { sharedCheck } from "../../base/shared-check.ts";
import { StoreError } from "../store-error.ts";
import type { Change, Expectation, OwnedTable, Table } from "../tables.ts";
import { onRecords } from "./calls.ts";
import type { Link } from "./link.ts";
import { Ownership } from "./ownership.ts";
import { pairsOf } from "./resp.ts";
import type { Attempt } from "./router.ts";
import { scripts } from "./scripts.ts";

type Outcome = "committed" | "conflict";

// A table is one hash. This prefix keeps its records apart from the fields that say who may write it.
const RECORD = "r:";

export class RedisTable implements Table {
  readonly #link: Link;
  readonly #key: string;
  readonly #claimId: string;
  #unanswered = 0;
  /** In a Cluster, commits go in batches, one at a time, so that none passes an earlier one that was redirected. */
  readonly #waiting: Attempt<Outcome>[] = [];
  readonly #sendWaiting = sharedCheck(() => this.#link.router.runInOrder(this.#key, this.#waiting.splice(0)));

  constructor(link: Link, key: string, claimId = "") {
    this.#link = link;
    this.#key = key;
    this.#claimId = claimId;
  }

  async get(key: string): Promise<string | undefined> {
    return (await this.#link.onRecords<string | null>("read", ["HGET", this.#key, RECORD + key])) ?? undefined;
  }

  async list(): Promise<Map<string, string>> {
    const fields = pairsOf(await this.#link.onRecords<string[]>("read", ["HGETALL", this.#key]));
    const records = fields.filter(([field]) => field.startsWith(RECORD));
    return new Map(records.map(([field, value]) => [field.slice(RECORD.length), value]));
  }

  commit(changes: readonly Change[], expected: readonly Expectation[] = []): Promise<Outcome> {
    const attempt = this.guard(async (hop) => {
      const head = [this.#claimId, `w:${this.#link.lease.id}`, this.#unanswered, expected.length];
      const pairs = [...expected, ...changes].flatMap(({ key, value }) => [
        RECORD + key,
        value === undefined ? "" : `=${value}`,
      ]);
      try {
        return await onRecords<Outcome | "fenced">(hop, "write", scripts.commit([this.#key], [...head, ...pairs]));
      } catch (error) {
        if (error instanceof StoreError && error.failure === "unknown") this.#unanswered++;
        throw error;
      }
    });
    const { router } = this.#link;
    if (router.topology.kind !== "cluster") return router.run(this.#key, attempt);
    const index = this.#waiting.push(attempt) - 1;
    return this.#sendWaiting().then((replies) => present(replies[index], "a commit's reply"));
  }

  /** Only a commit that nobody awaits any more is fenced in a shared table. */
  protected guard(send: Attempt<Outcome | "fenced">): Attempt<Outcome> {
    return send as Attempt<Outcome>;
  }
}

class OwnedRedisTable extends RedisTable implements OwnedTable {
  readonly epoch: number;
  readonly #ownership: Ownership;

  constructor(link: Link, key: string, ownership: Ownership, epoch: number) {
    super(link, key, ownership.claimId);
    this.#ownership = ownership;
    this.epoch = epoch;
  }

  confirm(): Promise<void> {
    return this.#ownership.confirm();
  }

  protected override guard(send: Attempt<Outcome | "fenced">): Attempt<Outcome> {
    return this.#ownership.guard(send);
  }
}

export async function claimTable(link: Link, name: string): Promise<OwnedTable> {
  const key = link.keys.table(name);
  const ownership = new Ownership(link, key);
  const epoch = await ownership.write<number>(scripts.claimTable([key], ownership.claimArgs()));
  link.epochs.set(key, epoch);
  return new OwnedRedisTable(link, key, ownership, epoch);
}
