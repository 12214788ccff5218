import type { Client } from "pg";
import { present } from "../../../../base/assert.ts";
import type { Lsn } from "./lsn.ts";
import { endOfLog } from "./origin.ts";
import type { SlotTable } from "./slot-table.ts";
import { jsonRows, type NumberedColumn, type TableFacts } from "./table-facts.ts";

type Findings = Map<SlotTable, { readonly facts: TableFacts; readonly known: readonly NumberedColumn[] }>;

const NEXT_XID_SQL = "SELECT to_json(txid_snapshot_xmax(txid_current_snapshot()) % 4294967296)";

/** The catalog as it was before `lsn`. It shows an ALTER TABLE that no change has followed yet. */
export class Survey {
  readonly lsn: Lsn;
  readonly #xid: number;
  readonly #findings: Findings;

  /** `facts` have just been read. `flushes` is as for `endOfLog`. */
  static async take(
    client: Client,
    tables: readonly SlotTable[],
    facts: ReadonlyMap<string, TableFacts>,
    flushes: boolean,
  ): Promise<Survey> {
    const [xid = 0] = await jsonRows<number>(client, NEXT_XID_SQL);
    const findings: Findings = new Map(
      tables.map((one) => [one, { facts: present(facts.get(one.table.name), "facts"), known: one.columns }]),
    );
    return new Survey(await endOfLog(client, flushes), xid, findings);
  }

  private constructor(lsn: Lsn, xid: number, findings: Findings) {
    this.lsn = lsn;
    this.#xid = xid;
    this.#findings = findings;
  }

  /** For when the stream has reached `lsn`. Returns false if some table's changes must be taken first. */
  async settle(): Promise<boolean> {
    for (const [table, { facts, known }] of this.#findings) {
      // Columns that the log has shown meanwhile may be newer than the survey's.
      if (table.columns !== known || (await table.adopt(facts.columns, facts, this.#xid))) this.#findings.delete(table);
    }
    return this.#findings.size === 0;
  }
}
