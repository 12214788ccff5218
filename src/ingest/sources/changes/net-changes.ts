import type { Spool } from "./spool.ts";

/** A value as text. `undefined` is a value that the source left out, because it did not change. */
export type Cell = string | null | undefined;

export type Line = {
  /** A `draft` still lacks values that earlier lines have. A `doubt` names a key whose row must be looked up. */
  readonly action: "upsert" | "delete" | "draft" | "doubt";
  readonly order: number;
  readonly cells: readonly Cell[];
  /** The columns that keep their stored values. */
  readonly kept?: readonly number[];
  /** The key of that stored row, if it is another. */
  readonly old?: readonly Cell[] | null;
};

/** A row whose last change left values out. */
interface PartialRow {
  readonly line: number;
  /** By column, the earlier line that has the value. */
  readonly donors: readonly (readonly [column: number, line: number])[];
  /** The columns that no line has. */
  readonly kept: readonly number[];
  /** The key of the stored row that has them, if it is another. */
  readonly keptFrom: readonly Cell[] | null;
}

const NO_COLUMNS: readonly number[] = [];

/**
 * Spools changes so that the last line of each key is their net effect on the rows stored before them. Values stay on
 * disk: memory holds only the line of each key, and where the values are that its last change left out.
 */
export class NetChanges {
  readonly #spool: Spool<Line>;
  readonly #keyColumns: readonly number[];
  readonly #rows = new Map<string, number | PartialRow>();
  readonly #doubted = new Set<string>();
  #extraBytes = 0;
  #keepsValues = false;

  constructor(spool: Spool<Line>, keyColumns: readonly number[]) {
    this.#spool = spool;
    this.#keyColumns = keyColumns;
  }

  get keepsValues(): boolean {
    return this.#keepsValues;
  }

  /** About what it holds in memory. */
  get heldBytes(): number {
    return this.#extraBytes + 80 * this.#spool.lineCount;
  }

  /** `before` has at least the row's key before the change. A doubtful row may lack values that nothing stored has. */
  upsert(cells: readonly Cell[], before: readonly Cell[] | undefined, isDoubtful: boolean): void {
    const key = this.#keyOf(cells);
    const oldKey = before ? this.#keyOf(before) : key;
    const movedFrom = before && oldKey !== key ? before : undefined;
    const isPartial = cells.includes(undefined);
    const earlier = isPartial ? this.#rows.get(oldKey) : undefined;
    const staysDoubtful = isPartial && this.#doubted.has(oldKey);
    if (movedFrom) this.delete(movedFrom);
    if (isDoubtful || staysDoubtful) this.#doubted.add(key);
    else this.#doubted.delete(key);

    const line = this.#spool.lineCount;
    this.#extraBytes += key.length;
    if (isPartial) {
      const row = partialRow(line, cells, earlier, movedFrom ? this.#keyCells(movedFrom) : null);
      this.#rows.set(key, row);
      this.#extraBytes += 40 * row.donors.length;
      if (row.donors.length > 0) this.#append("draft", cells);
      else this.#appendUpsert(row, cells);
    } else {
      this.#rows.set(key, line);
      this.#append("upsert", cells);
    }
  }

  /** Only the key's cells count. */
  delete(cells: readonly Cell[]): void {
    const key = this.#keyOf(cells);
    this.#rows.delete(key);
    this.#doubted.delete(key);
    this.#append("delete", this.#keyCells(cells));
  }

  /** Completes the drafts that count, and returns how many keys are in doubt. Nothing may be added afterwards. */
  finish(): number {
    for (const [key, row] of this.#rows) {
      if (this.#doubted.has(key)) {
        // If the source no longer has the row, it stands without its missing values until the change that removes it.
        const cells = this.#cellsOf(row);
        this.#append("upsert", cells);
        this.#append("doubt", this.#keyCells(cells));
      } else if (typeof row !== "number" && row.donors.length > 0) {
        this.#appendUpsert(row, this.#cellsOf(row));
      }
    }
    this.#rows.clear();
    this.#spool.flush();
    return this.#doubted.size;
  }

  #append(action: Line["action"], cells: readonly Cell[]): void {
    this.#spool.append({ action, order: this.#spool.lineCount, cells });
  }

  #appendUpsert({ kept, keptFrom }: PartialRow, cells: readonly Cell[]): void {
    const keeps = kept.length > 0;
    this.#keepsValues ||= keeps;
    this.#spool.append({
      action: "upsert",
      order: this.#spool.lineCount,
      cells,
      ...(keeps && { kept, old: keptFrom }),
    });
  }

  #cellsOf(row: number | PartialRow): readonly Cell[] {
    if (typeof row === "number") return this.#spool.read(row).cells;
    const cells = [...this.#cellsOf(row.line)];
    const donated = new Map<number, readonly Cell[]>();
    for (const [column, line] of row.donors) {
      if (!donated.has(line)) donated.set(line, this.#cellsOf(line));
      cells[column] = donated.get(line)?.[column];
    }
    return cells;
  }

  #keyCells(cells: readonly Cell[]): Cell[] {
    return cells.map((cell, column) => (this.#keyColumns.includes(column) ? cell : null));
  }

  #keyOf(cells: readonly Cell[]): string {
    const only = this.#keyColumns.length === 1 ? cells[this.#keyColumns[0] ?? 0] : undefined;
    // The usual key stands for itself, unless it could be taken for the JSON of another.
    if (typeof only === "string" && only[0] !== "[") return only;
    return JSON.stringify(this.#keyColumns.map((column) => cells[column]));
  }
}

function partialRow(
  line: number,
  cells: readonly Cell[],
  earlier: number | PartialRow | undefined,
  movedFrom: readonly Cell[] | null,
): PartialRow {
  const leftOut = cells.flatMap((cell, column) => (cell === undefined ? column : []));
  if (earlier === undefined) return { line, donors: [], kept: leftOut, keptFrom: movedFrom };
  if (typeof earlier === "number") {
    return { line, donors: leftOut.map((column) => [column, earlier]), kept: NO_COLUMNS, keptFrom: null };
  }
  const donors = leftOut
    .filter((column) => !earlier.kept.includes(column))
    .map((column) => earlier.donors.find(([donated]) => donated === column) ?? ([column, earlier.line] as const));
  const kept = leftOut.filter((column) => earlier.kept.includes(column));
  return { line, donors, kept, keptFrom: earlier.keptFrom ?? movedFrom };
}
