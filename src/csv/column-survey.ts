import type { DatePattern } from "./date-pattern.ts";
import { dateReadings, isBoolean, isPlaceholder, numberReadings, type Readings } from "./readings.ts";

export type CellType = "long" | "double" | "boolean" | "date" | "timestamp" | "string";

/** An index into `Readings`. */
export type Way = 0 | 1;

export interface Place {
  readonly cell: string;
  readonly row: number;
}

const AMOUNT = /^(-?\p{Sc} ?-?\d[\d.,]*|-?\d[\d.,]* ?[\p{Sc}%]|-?\d[\d.,]* \p{L}{1,3})$/u;

/** What a column's values say about the way to read them. */
class Evidence {
  /** The first value that means one thing or another, and where it is. */
  doubt: Place | undefined;
  readonly #shown = new Set<Way>();

  add([first, second]: Readings, cell: string, row: number): void {
    if (first === undefined || second === undefined) this.#shown.add(first === undefined ? 1 : 0);
    else if (first !== second) this.doubt ??= { cell, row };
  }

  /** The ways that some value needs. */
  get ways(): Way[] {
    return [...this.#shown];
  }
}

/** All the values of one column of one file. */
export class ColumnSurvey {
  readonly numbers = new Evidence();
  readonly dates = new Evidence();
  hasValues = false;
  hasComma = false;
  hasPlaceholder = false;
  readonly #patterns: readonly DatePattern[];
  readonly #types = new Set<CellType>();
  #firstText: Place | undefined;
  /** How many more values are numbers, or amounts with a unit, than are not. */
  #numberLead = 0;

  constructor(patterns: readonly DatePattern[]) {
    this.#patterns = patterns;
  }

  add(cell: string, row: number): void {
    this.hasValues = true;
    const type = this.#typeOf(cell, row);
    if (type) this.#types.add(type);
    else this.hasPlaceholder = true;
    if (type === "string" && row < (this.#firstText?.row ?? Infinity))
      this.#firstText = { cell: cell.slice(0, 40), row };
    this.#numberLead += type === "long" || type === "double" || AMOUNT.test(cell) ? 1 : -1;
  }

  /** The value that makes text of a column which is mostly numbers. A code such as 007 needs no telling. */
  get spoiler(): Place | undefined {
    return this.#numberLead > 0 && /\D/.test(this.#firstText?.cell ?? "") ? this.#firstText : undefined;
  }

  /** The narrowest type that holds every value but placeholders. */
  get type(): CellType {
    const types = [...this.#types];
    if (types.length !== 2) return types.length === 1 && types[0] ? types[0] : "string";
    if (this.#types.has("long") && this.#types.has("double")) return "double";
    return this.#types.has("date") && this.#types.has("timestamp") ? "timestamp" : "string";
  }

  #typeOf(cell: string, row: number): CellType | undefined {
    if (!/[\d０-９]/.test(cell)) return isBoolean(cell) ? "boolean" : isPlaceholder(cell) ? undefined : "string";
    const number = numberReadings(cell);
    if (number) {
      this.numbers.add(number, cell, row);
      this.hasComma ||= cell.includes(",");
      return number.some((text) => text !== undefined && !/[.e]/i.test(text)) ? "long" : "double";
    }
    const date = dateReadings(cell, this.#patterns);
    if (!date) return isPlaceholder(cell) ? undefined : "string";
    this.dates.add(date, cell, row);
    return (date[0] ?? date[1])?.includes("T") ? "timestamp" : "date";
  }
}
