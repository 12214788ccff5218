import { present } from "../../../base/assert.ts";
import { MIB } from "../../../base/units.ts";
import type { Duck } from "../../../delta/duck.ts";
import { duckType, quoteName, quotePath, quoteText } from "../../../delta/duck-text.ts";
import { ChangeColumn, type Changes, type Rows } from "../../../delta/rows.ts";
import { fieldNamed, type StructField, type StructType, struct } from "../../../delta/schema.ts";
import { type Cell, type Line, NetChanges } from "./net-changes.ts";
import { Spool } from "./spool.ts";

interface CellColumn {
  readonly field: StructField;
  /** SQL for the field's value, from SQL for a cell's text. */
  readonly fromText: (sql: string) => string;
}

/** Reads from the source the rows that have these keys now. */
export type LookUp = (keys: Rows) => AsyncIterable<Rows>;

// Scattered changes make each commit rewrite most of a table, so a backlog is cleared only by large batches.
const FULL_HELD_BYTES = 40 * MIB;
const FULL_SPOOL_BYTES = 512 * MIB;

/** The changes to one table between two commits, in the order in which the source made them. */
export class ChangeBuffer {
  readonly schema: StructType;
  readonly #duck: Duck;
  readonly #columns: readonly CellColumn[];
  readonly #keyColumns: readonly number[];
  #open: { readonly spool: Spool<Line>; readonly net: NetChanges } | undefined;
  #truncates = false;

  constructor(duck: Duck, columns: readonly CellColumn[], keys: readonly string[]) {
    this.#duck = duck;
    this.#columns = columns;
    this.schema = struct(columns.map(({ field }) => field));
    this.#keyColumns = keys.map((key) => this.schema.fields.indexOf(present(fieldNamed(this.schema, key), "a key")));
  }

  get isEmpty(): boolean {
    return this.#open === undefined && !this.#truncates;
  }

  /** A commit is due when the fullness of all of a stream's buffers adds up to 1. */
  get fullness(): number {
    if (this.#open === undefined) return 0;
    return Math.max(this.#open.net.heldBytes / FULL_HELD_BYTES, this.#open.spool.sizeBytes / FULL_SPOOL_BYTES);
  }

  /** As `NetChanges.upsert`. */
  upsert(cells: readonly Cell[], before?: readonly Cell[], isDoubtful = false): void {
    this.#net().upsert(cells, before, isDoubtful);
  }

  delete(cells: readonly Cell[]): void {
    this.#net().delete(cells);
  }

  truncate(): void {
    this.discard();
    this.#truncates = true;
  }

  /**
   * Hands over the changes and starts afresh. A doubtful row gives way to the source's row of today, if there is one:
   * that is ahead of the changes, but the changes to come bring the two together. So do the rows in `reread`.
   */
  async take(
    lookUp: LookUp,
    reread: AsyncIterable<Rows> | readonly Rows[] = [],
  ): Promise<{ rows: Changes; truncates: boolean }> {
    const table = this.#duck.newTableName();
    const release = (): Promise<void> => this.#duck.run(`DROP TABLE IF EXISTS ${table}`);
    const net = this.#net();
    const { spool } = present(this.#open, "an open spool");
    const truncates = this.#truncates;
    try {
      const doubtCount = net.finish();
      await this.#duck.run(`CREATE TABLE ${table} AS ${this.#typedSql(spool, net.keepsValues)}`);
      if (doubtCount > 0) await this.#settleDoubts(table, doubtCount, lookUp);
      for await (const rows of reread) await addUpserts(this.#duck, table, this.schema, rows);
      const [counted] = await this.#duck.all<{ count: bigint }>(`SELECT count(*) AS count FROM ${table}`);
      const sql = `SELECT * FROM ${table}`;
      const count = Number(counted?.count);
      return { rows: { schema: this.schema, sql, count, keepsValues: net.keepsValues, release }, truncates };
    } catch (error) {
      await release();
      throw error;
    } finally {
      this.discard();
    }
  }

  discard(): void {
    this.#open?.spool.remove();
    this.#open = undefined;
    this.#truncates = false;
  }

  #net(): NetChanges {
    if (this.#open === undefined) {
      const spool = new Spool<Line>(this.#duck.scratch.newPath(".ndjson"));
      this.#open = { spool, net: new NetChanges(spool, this.#keyColumns) };
    }
    return this.#open.net;
  }

  #typedSql(spool: Spool<Line>, keepsValues: boolean): string {
    const valueOf = (cells: string, column: number): string => {
      const { field, fromText } = present(this.#columns[column], "a column");
      return `(${fromText(`${cells}[${column + 1}]`)})::${duckType(field.type)}`;
    };
    const names = this.schema.fields.map(({ name }) => name);
    const oldKey = this.#keyColumns.map((column) => `${quoteName(names[column] ?? "")} := ${valueOf("old", column)}`);
    const selected = [
      ...names.map((name, column) => `${valueOf("cells", column)} AS ${quoteName(name)}`),
      `action AS ${ChangeColumn.action}`,
      `"order" AS ${ChangeColumn.order}`,
    ];
    if (keepsValues) {
      selected.push(
        `list_select([${names.map(quoteText).join(", ")}], list_transform(kept, lambda i: i + 1)) AS ${ChangeColumn.kept}`,
        `CASE WHEN old IS NOT NULL THEN struct_pack(${oldKey.join(", ")}) END AS ${ChangeColumn.keptFrom}`,
      );
    }
    const columns = `{action: 'VARCHAR', "order": 'BIGINT', kept: 'BIGINT[]', old: 'VARCHAR[]', cells: 'VARCHAR[]'}`;
    return `SELECT ${selected.join(", ")}
      FROM read_json(${quotePath(spool.path)}, format = 'newline_delimited', columns = ${columns},
        maximum_object_size = ${Math.max(MIB, spool.longestLineBytes)})
      WHERE action <> 'draft'`;
  }

  async #settleDoubts(table: string, count: number, lookUp: LookUp): Promise<void> {
    const schema = struct(this.#keyColumns.map((column) => present(this.schema.fields[column], "a key")));
    const doubts = `FROM ${table} WHERE ${ChangeColumn.action} = 'doubt'`;
    const sql = `SELECT ${schema.fields.map(({ name }) => quoteName(name)).join(", ")} ${doubts}`;
    for await (const found of lookUp({ schema, sql, count, release: async () => {} })) {
      await addUpserts(this.#duck, table, this.schema, found);
    }
    await this.#duck.run(`DELETE ${doubts}`);
  }
}

/** The source may have been altered since the changes were made. What then does not fit, a later change replaces. */
async function addUpserts(duck: Duck, table: string, schema: StructType, rows: Rows): Promise<void> {
  const values = schema.fields.flatMap(({ name, type }) =>
    fieldNamed(rows.schema, name) ? `TRY_CAST(${quoteName(name)} AS ${duckType(type)}) AS ${quoteName(name)}` : [],
  );
  try {
    await duck.run(`INSERT INTO ${table} BY NAME
      SELECT ${values.join(", ")}, 'upsert' AS ${ChangeColumn.action}, ${Number.MAX_SAFE_INTEGER} AS ${ChangeColumn.order}
      FROM (${rows.sql})`);
  } finally {
    await rows.release();
  }
}
