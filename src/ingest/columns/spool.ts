import { rm } from "node:fs/promises";
import { MIB } from "../../base/units.ts";
import { duckType, quoteName } from "../../delta/duck-text.ts";
import type { Rows } from "../../delta/rows.ts";
import { type StructField, struct } from "../../delta/schema.ts";
import type { ScratchFolder } from "../../delta/scratch-folder.ts";
import { parsed, restored } from "./cell-sql.ts";
import { PlainParquet } from "./plain-parquet.ts";
import { type ColumnPage, type PageType, RowGroup } from "./row-group.ts";

const MAX_BYTES = 192 * MIB;
/** Each takes 1.5 KB of memory, here and in DuckDB. Only a wide table whose records have few of its fields gets so far. */
const MAX_PAGES = 20_000;

export interface SpoolColumn {
  readonly field: StructField;
  readonly page: ColumnPage;
}

/** A batch on disk, already checked and in columns, so that DuckDB has no record to parse. Pages outlast batches. */
export class Spool {
  rowCount = 0;
  longestRowBytes = 0;
  readonly #scratch: ScratchFolder;
  readonly #group = new RowGroup();
  #path: string;
  #file: PlainParquet;
  #rowAt = 0;

  constructor(scratch: ScratchFolder) {
    this.#scratch = scratch;
    this.#path = scratch.newPath();
    this.#file = new PlainParquet(this.#path, this.#group);
  }

  get isFull(): boolean {
    return this.#file.sizeBytes + this.#group.sizeBytes >= MAX_BYTES || this.#file.pageCount >= MAX_PAGES;
  }

  addPage(type: PageType): ColumnPage {
    return this.#group.addPage(type);
  }

  endRow(): void {
    this.rowCount++;
    this.longestRowBytes = Math.max(this.longestRowBytes, this.#group.sizeBytes - this.#rowAt);
    this.#file.endRows(1);
    this.#rowAt = this.#group.sizeBytes;
  }

  /** Takes back the row that was begun, and returns its cells, each behind its page's number and its size. */
  cancelRow(): Buffer {
    const parts: Uint8Array[] = [];
    for (const [index, page] of this.#group.pages.entries()) {
      const cell = page.cell();
      if (!cell) continue;
      const head = Buffer.allocUnsafe(8);
      head.writeUInt32LE(cell.length, head.writeUInt32LE(index));
      parts.push(head, cell);
      page.takeBack();
    }
    return Buffer.concat(parts);
  }

  /** Begins a row with what `cancelRow` returned. */
  resumeRow(cells: Buffer): void {
    for (let at = 0; at < cells.length; ) {
      const end = at + 8 + cells.readUInt32LE(at + 4);
      this.#group.pages[cells.readUInt32LE(at)]?.addBytes(cells.subarray(at + 8, end));
      at = end;
    }
  }

  /** Hands over the batch, and starts the next. The SELECT has the `hidden` columns after those of the schema. */
  take(columns: readonly SpoolColumn[], hidden: readonly SpoolColumn[]): Rows {
    const from = this.#file.finish();
    const { filled } = this.#file;
    const all = [...columns, ...hidden];
    const cells = all.map(({ field, page }) => `${parsed(field.type, page)} AS ${page.name}`);
    const values = all.map(({ field: { name, type }, page }) => {
      return `${filled.has(page) ? restored(type, page) : `NULL::${duckType(type)}`} AS ${quoteName(name)}`;
    });
    const sql = `SELECT ${values.join(", ")} FROM (SELECT ${cells.join(", ")} FROM ${from})`;
    const [path, count] = [this.#path, this.rowCount];
    this.#path = this.#scratch.newPath();
    this.#file = new PlainParquet(this.#path, this.#group);
    this.rowCount = this.longestRowBytes = this.#rowAt = 0;
    return { schema: struct(columns.map(({ field }) => field)), sql, count, release: () => rm(path, { force: true }) };
  }

  /** Drops what was not taken. */
  remove(): Promise<void> {
    return rm(this.#path, { force: true });
  }
}
