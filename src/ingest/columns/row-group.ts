// Rows being put into columns, in the form of Parquet's plain encoding.
import { KIB, MIB } from "../../base/units.ts";
import { Output } from "./output.ts";

export type FixedType = "INT32" | "INT64" | "FLOAT" | "DOUBLE";
/** `JSON` is text too. */
export type PageType = FixedType | "BYTES" | "TEXT" | "JSON";

export const MAX_GROUP_ROWS = 16_384;
const USUAL_BYTES = 2 * MIB;
/** DuckDB pays for each column of each group, so a wide table gets larger groups. */
const BYTES_PER_COLUMN = 16 * KIB;
const SIZE_BYTES = 4;

export class RowGroup {
  readonly pages: ColumnPage[] = [];
  /** Not counting the row being written, so it is that row's number. */
  rowCount = 0;
  sizeBytes = 0;

  get isFull(): boolean {
    return (
      this.rowCount === MAX_GROUP_ROWS || this.sizeBytes >= Math.max(USUAL_BYTES, this.pages.length * BYTES_PER_COLUMN)
    );
  }

  /** The rows so far are NULL in it. */
  addPage(type: PageType): ColumnPage {
    const page = new ColumnPage(this, type);
    this.pages.push(page);
    return page;
  }

  clear(): void {
    for (const page of this.pages) page.clear();
    this.rowCount = 0;
    this.sizeBytes = 0;
  }
}

/** One column of a row group. A row that gives it no cell is NULL in it. */
export class ColumnPage {
  readonly name: string;
  readonly type: PageType;
  /** Whether a cell starts with its size. */
  readonly isSized: boolean;
  readonly values: Output;
  /** A bit for each row that has a cell. */
  readonly present = new Uint8Array(MAX_GROUP_ROWS / 8);
  readonly #group: RowGroup;
  #lastRow = -1;
  #cellAt = 0;
  /** What the group has counted for that cell. */
  #cellBytes = 0;

  constructor(group: RowGroup, type: PageType) {
    this.#group = group;
    this.name = `c${group.pages.length}`;
    this.type = type;
    this.isSized = type === "BYTES" || type === "TEXT" || type === "JSON";
    this.values = new Output(type === "JSON");
  }

  /** Starts the cell of the row being written, in place of any that it has. `close` or `takeBack` must follow. */
  open(): Output {
    this.#begin(0);
    if (this.isSized) this.values.word(0);
    return this.values;
  }

  close(): void {
    const { values } = this;
    this.#cellBytes = values.length - this.#cellAt;
    this.#group.sizeBytes += this.#cellBytes;
    if (this.isSized) values.view.setInt32(this.#cellAt, this.#cellBytes - SIZE_BYTES, true);
  }

  /** A view of the cell of the row being written, if it has one. */
  cell(): Buffer | undefined {
    if (this.#lastRow !== this.#group.rowCount) return undefined;
    return this.values.bytes.subarray(this.#cellAt + (this.isSized ? SIZE_BYTES : 0), this.values.length);
  }

  /** Makes the row being written NULL again. */
  takeBack(): void {
    if (this.#lastRow !== this.#group.rowCount) return;
    this.#group.sizeBytes -= this.#cellBytes;
    this.flip(this.#lastRow);
    this.#lastRow = -1;
    this.values.length = this.#cellAt;
  }

  addText(text: string): void {
    this.open().text(text);
    this.close();
  }

  addBytes(bytes: Uint8Array): void {
    this.open().append(bytes);
    this.close();
  }

  /** The source has at least four bytes before `start`. */
  addRange(source: DataView, start: number, end: number): void {
    this.#begin(SIZE_BYTES + end - start);
    this.values.sized(source, start, end);
  }

  addInteger(value: number): void {
    const isLong = this.type === "INT64";
    this.#begin(isLong ? 8 : 4);
    this.values.word(value | 0);
    if (isLong) this.values.word(Math.floor(value / 2 ** 32) | 0);
  }

  /** Turns a row from NULL to present, or back. For a writer that puts whole cells into `values` itself. */
  flip(row: number): void {
    this.present[row >> 3] = (this.present[row >> 3] ?? 0) ^ (1 << (row & 7));
  }

  clear(): void {
    this.values.clear(USUAL_BYTES);
    this.present.fill(0);
    this.#lastRow = -1;
  }

  #begin(cellBytes: number): void {
    const group = this.#group;
    if (this.#lastRow === group.rowCount) this.takeBack();
    this.flip(group.rowCount);
    this.#lastRow = group.rowCount;
    this.#cellAt = this.values.length;
    this.#cellBytes = cellBytes;
    group.sizeBytes += cellBytes;
  }
}
