import { isDeepStrictEqual } from "node:util";
import type { Client } from "pg";
import { present } from "../../../../base/assert.ts";
import { UserError } from "../../../../base/user-error.ts";
import { quoteText } from "../../../../delta/duck-text.ts";
import type { Batch } from "../../../source.ts";
import type { JdbcColumn } from "../../jdbc/columns.ts";
import { checkPrimaryKey, type KeyedTable, REFRESH_FIX } from "../capture.ts";
import { ChangeBuffer } from "../change-buffer.ts";
import { lookUpIn, sourceKeysOf } from "../look-up.ts";
import { alterationOf, haveSameColumns, valueInOlderRows } from "./alteration.ts";
import { checkFields, deltaColumns } from "./delta-columns.ts";
import { type Lsn, lsnText, parseLsn } from "./lsn.ts";
import { endOfLog, factsOf, type Origin, untilVisible } from "./origin.ts";
import type { RelationColumn, RowChange } from "./pgoutput.ts";
import type { SlotPosition } from "./slot-position.ts";
import type { NumberedColumn, TableFacts, TypedColumn } from "./table-facts.ts";

/** One table of a slot's stream. */
export class SlotTable {
  readonly table: KeyedTable;
  readonly oid: number;
  readonly startLsn: Lsn;
  /** Its last Relation message, until the first change that counts has taken it in. */
  announced: readonly RelationColumn[] | undefined;
  readonly #origin: Origin;
  readonly #client: Client;
  readonly #skipCount: number;
  #position: SlotPosition;
  #overlap: { allLsn: Lsn; movesLsn: Lsn };
  #columns: readonly JdbcColumn[];
  #buffer: ChangeBuffer;
  #altered: Pick<Batch, "droppedColumns" | "addedColumnValues"> | undefined;
  #mustCommit: boolean;
  readonly #doubtfulXids = new Set<number>();
  /** The last transaction that changed the table, and how many of its changes have been seen. */
  #commitLsn: Lsn = 0n;
  #seenCount = 0;

  static async open(origin: Origin, client: Client, table: KeyedTable, stored: SlotPosition): Promise<SlotTable> {
    const { slot, oid, membership, columns, storage, lsn, applied } = stored;
    const blurredLsn = stored.isBlurred ? lsnText(await endOfLog(client)) : undefined;
    const overlap = blurredLsn === undefined ? stored.overlap : { allLsn: blurredLsn, movesLsn: blurredLsn };
    const peers = origin.tables.map(({ name }) => name).sort();
    const position = { slot, lsn, applied, oid, membership, columns, storage, peers, overlap };
    const mustCommit = stored.isBlurred === true || !isDeepStrictEqual(stored.peers, peers);
    return new SlotTable(
      origin,
      client,
      table,
      position,
      await deltaColumns(origin, client, table, columns),
      mustCommit,
    );
  }

  private constructor(
    origin: Origin,
    client: Client,
    table: KeyedTable,
    position: SlotPosition,
    columns: JdbcColumn[],
    mustCommit: boolean,
  ) {
    const { allLsn = "0/0", movesLsn = "0/0" } = position.overlap ?? {};
    this.table = table;
    this.oid = position.oid;
    this.startLsn = parseLsn(position.lsn);
    this.#origin = origin;
    this.#client = client;
    this.#skipCount = position.applied ?? 0;
    this.#position = position;
    this.#overlap = { allLsn: parseLsn(allLsn), movesLsn: parseLsn(movesLsn) };
    this.#columns = columns;
    this.#buffer = this.#newBuffer();
    this.#mustCommit = mustCommit;
  }

  get fullness(): number {
    return this.#buffer.fullness;
  }

  get columns(): readonly NumberedColumn[] {
    return this.#position.columns;
  }

  get hasBatch(): boolean {
    return this.#mustCommit || this.#hasChanges;
  }

  get #hasChanges(): boolean {
    return !this.#buffer.isEmpty || this.#altered !== undefined;
  }

  /** Whether the next change, of the transaction that commits at `commitLsn`, is in the Delta table already. */
  hasApplied(commitLsn: Lsn): boolean {
    if (commitLsn !== this.startLsn) return commitLsn < this.startLsn;
    return (commitLsn === this.#commitLsn ? this.#seenCount : 0) < this.#skipCount;
  }

  /** `undefined` truncates. */
  apply(commitLsn: Lsn, xid: number, change: RowChange | undefined): void {
    const isRepeat = this.hasApplied(commitLsn);
    this.#seenCount = commitLsn === this.#commitLsn ? this.#seenCount + 1 : 1;
    this.#commitLsn = commitLsn;
    if (isRepeat) return;
    if (change === undefined) this.#buffer.truncate();
    else if (change.kind === "delete") this.#buffer.delete(change.before);
    else {
      const { after, before } = change;
      const overlapLsn = before ? this.#overlap.movesLsn : this.#overlap.allLsn;
      const isDoubtful = commitLsn < overlapLsn && after.includes(undefined);
      if (isDoubtful) this.#doubtfulXids.add(xid);
      this.#buffer.upsert(after, before, isDoubtful);
    }
  }

  /**
   * Takes on the columns that the table has from transaction `xid` on. It returns false, and does nothing, if changes
   * with other columns must be taken first.
   */
  async adopt(
    seen: readonly (TypedColumn & { isIdentity?: boolean })[],
    facts: TableFacts,
    xid: number,
  ): Promise<boolean> {
    checkPrimaryKey(this.table, facts.primaryKey);
    const isSame = haveSameColumns(this.columns, seen);
    if (!isSame && this.#hasChanges) return false;
    const { columns, added, dropped } = alterationOf(this.columns, seen, facts);
    const lacking = sourceKeysOf(this.table).find(
      (key) => !seen.some((one) => one.name === key && one.isIdentity !== false),
    );
    if (lacking) throw new UserError(`The replica identity of ${facts.sqlName} has lost ${lacking}.`, REFRESH_FIX);

    if (!isSame) {
      const before = this.#columns;
      const after = await deltaColumns(this.#origin, this.#client, this.table, columns);
      const addedColumnValues: Record<string, string> = {};
      for (const column of added) {
        const typed = present(after[columns.indexOf(column)], "an added column");
        const text = await valueInOlderRows(this.#client, facts, column, { storage: this.#position.storage, xid });
        if (text !== null) addedColumnValues[typed.field.name] = typed.fromText(quoteText(text));
      }
      checkFields(before, after, facts.sqlName);
      const droppedColumns = before
        .filter(({ name }) => dropped.some((one) => one.name === name))
        .map(({ field }) => field.name);
      this.#altered = { droppedColumns, addedColumnValues };
      this.#columns = after;
      this.#buffer = this.#newBuffer();
    }
    const storage = isDeepStrictEqual(columns, facts.columns) ? facts.storage : this.#position.storage;
    this.#position = { ...this.#position, columns: isSame ? this.columns : columns, storage };
    return true;
  }

  /** As `adopt`, for the announced columns. */
  async adoptAnnounced(xid: number): Promise<boolean> {
    await untilVisible(this.#client, new Set([xid]), this.#origin.context.clock);
    const [facts] = (await factsOf(this.#client, [this.table])).values();
    const isAdopted = await this.adopt(present(this.announced, "columns"), present(facts, "facts"), xid);
    if (isAdopted) this.announced = undefined;
    return isAdopted;
  }

  /** `lsn` is how far the stream has come: the commit of the transaction that it is in, if any. */
  async take(lsn: Lsn): Promise<Batch> {
    const { database, context } = this.#origin;
    const looksUp = this.#doubtfulXids.size > 0;
    if (looksUp) await untilVisible(this.#client, this.#doubtfulXids, context.clock);
    const changes = await this.#buffer.take(lookUpIn(database, this.table, context.duck));
    if (looksUp) this.#overlap.movesLsn = await endOfLog(this.#client);
    this.#doubtfulXids.clear();

    const { allLsn, movesLsn } = this.#overlap;
    const overlap = lsn < movesLsn ? { allLsn: lsnText(allLsn), movesLsn: lsnText(movesLsn) } : undefined;
    const place = this.hasApplied(lsn)
      ? {}
      : { lsn: lsnText(lsn), applied: lsn === this.#commitLsn ? this.#seenCount : 0 };
    const batch = {
      table: this.table.name,
      ...changes,
      ...this.#altered,
      position: { ...this.#position, ...place, overlap },
    };
    this.#altered = undefined;
    this.#mustCommit = false;
    return batch;
  }

  close(): void {
    this.#buffer.discard();
  }

  #newBuffer(): ChangeBuffer {
    const lacking = this.table.changeKeys.find((key) => !this.#columns.some(({ field }) => field.name === key));
    if (lacking) throw new UserError(`The key column ${lacking} of ${this.table.name} is new or renamed.`, REFRESH_FIX);
    return new ChangeBuffer(this.#origin.context.duck, this.#columns, this.table.changeKeys);
  }
}
