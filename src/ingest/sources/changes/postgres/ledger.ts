import { isDeepStrictEqual } from "node:util";
import type { Client } from "pg";
import { type Lsn, marked } from "./lsn.ts";
import { connect, type Origin, using } from "./origin.ts";
import type { Committed } from "./publication.ts";
import type { SlotPosition } from "./slot-position.ts";
import type { WalReader } from "./wal-reader.ts";

/** What the server has been told of the Delta commits, and what it is to be told next. */
export class Ledger {
  readonly #origin: Origin;
  #confirmedLsn: Lsn;
  #takenLsn = 0n;
  #taken: Committed = {};
  /** `undefined` if the publication is not ours to write on. */
  #noted: Committed | undefined;

  static async open(
    origin: Origin,
    client: Client,
    confirmedLsn: Lsn,
    stored: readonly SlotPosition[],
  ): Promise<Ledger> {
    const published = await origin.publication.facts(client);
    const ledger = new Ledger(origin, confirmedLsn, published?.isOurs ? published.committed : undefined);
    ledger.taken(0n, stored);
    return ledger;
  }

  private constructor(origin: Origin, confirmedLsn: Lsn, noted: Committed | undefined) {
    this.#origin = origin;
    this.#confirmedLsn = confirmedLsn;
    this.#noted = noted;
  }

  /** Once these positions are committed, no table needs a transaction that commits before `lsn`. */
  taken(lsn: Lsn, positions: readonly SlotPosition[]): void {
    this.#takenLsn = lsn;
    this.#taken = { ...this.#taken, ...Object.fromEntries(positions.map((position) => [position.oid, position.lsn])) };
  }

  /** Says that all that was taken is committed. */
  async confirm(reader: WalReader): Promise<void> {
    if (marked(this.#takenLsn) <= this.#confirmedLsn) return;
    if (this.#noted !== undefined && !isDeepStrictEqual(this.#noted, this.#taken)) {
      // The stream's own connection may be busy.
      await using(connect(this.#origin), (client) => this.#origin.publication.noteCommitted(client, this.#taken));
      this.#noted = this.#taken;
    }
    this.#confirmedLsn = marked(this.#takenLsn);
    reader.confirm(this.#takenLsn);
  }
}
