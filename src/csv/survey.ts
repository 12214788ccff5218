import { type CellType, ColumnSurvey, type Place, type Way } from "./column-survey.ts";
import type { Row } from "./dialect.ts";
import { type Header, isBlank } from "./header.ts";
import { isPlaceholder, numberReadings } from "./readings.ts";
import type { CsvSettings } from "./settings.ts";

export const TOTAL = /^((grand |sub-?)?totals?|sum|summe|gesamt):?$/i;

/** A value that can be read in two ways, in a file whose other values do not settle it. */
export interface Doubt {
  readonly problem: string;
}

interface NumberedRow {
  readonly row: Row;
  readonly number: number;
}

/** What a whole file shows of its columns. It is made before any row is taken, so that no late value is a surprise. */
export class Survey {
  readonly header: Header;
  readonly columns: readonly ColumnSurvey[];
  /** The numbers of a row of units below the header, and of a row of totals at the end. */
  readonly asides = new Set<number>();
  readonly #key: string;
  readonly #settings: CsvSettings;
  readonly #separator: string;
  #first: NumberedRow | undefined;
  #last: NumberedRow | undefined;
  #dataRowCount = 0;

  constructor(header: Header, key: string, settings: CsvSettings, separator: string) {
    this.header = header;
    this.columns = header.names.map(() => new ColumnSurvey(settings.datePatterns));
    this.#key = key;
    this.#settings = settings;
    this.#separator = separator;
  }

  /** `number` counts from 1. Files that were joined repeat their header. */
  isData(row: Row, number: number): boolean {
    const { rowCount, row: names } = this.header;
    const isHeader = names !== undefined && names.length > 1 && names.every((name, index) => name === row[index]);
    return number > rowCount && !isHeader && !isBlank(row);
  }

  /** A value too many may have pushed the others into wrong columns. */
  isTooWide(row: Row): boolean {
    return row.length > this.columns.length && row.slice(this.columns.length).some((cell) => cell !== "");
  }

  isNull(cell: string): boolean {
    return cell === "" || cell === this.#settings.nullValue;
  }

  add(row: Row, number: number): void {
    if (!this.isData(row, number) || this.isTooWide(row)) return;
    if (this.#dataRowCount++ === 0) this.#first = { row, number };
    else {
      if (this.#last) this.#count(this.#last);
      this.#last = { row, number };
    }
  }

  /** Without `setsAside`, units and totals count as data. */
  finish(setsAside: boolean): void {
    const [first, last] = [this.#first, this.#last];
    const hasBody = setsAside && this.#dataRowCount > 2 && this.columns.length > 1;
    if (last && hasBody && isTotals(last.row)) this.asides.add(last.number);
    else if (last) this.#count(last);
    if (first && hasBody && this.#isUnits(first.row)) this.asides.add(first.number);
    else if (first) this.#count(first);
  }

  /** The type for a column that the table lacks. */
  typeOf(column: ColumnSurvey): CellType {
    const { type, numbers, hasComma } = column;
    if (!this.#settings.infersTypes) return "string";
    if (!isNumeric(column) || !numbers.ways.includes(1) || this.#settings.hasDecimalComma) return type;
    // 192.168.100.200 has no comma at all, and beside 9.99, "1,2" is a list.
    const shown = this.columns.filter((other) => other !== column && isNumeric(other)).flatMap((it) => it.numbers.ways);
    const isCommaUsual = hasComma ? this.#separator !== "," || !shown.includes(0) : shown.includes(1);
    return isCommaUsual && this.#settings.hasDecimalComma === undefined ? type : "string";
  }

  /** How to read a column's numbers where both ways are possible: by the option, itself or the other columns. */
  numberWay(index: number): Way | Doubt {
    const column = this.columns[index];
    const { hasDecimalComma } = this.#settings;
    if (hasDecimalComma !== undefined || !column?.numbers.doubt) return hasDecimalComma ? 1 : 0;
    const typed = this.columns.filter((each) => isNumeric(each) && this.typeOf(each) !== "string");
    const way = onlyWay(
      column.numbers.ways,
      typed.flatMap(({ numbers }) => numbers.ways),
    );
    if (way !== undefined) return way;
    if (!column.hasComma && this.#separator !== ";") return 0;
    return this.#doubt(index, column.numbers.doubt, "may have decimals or thousands");
  }

  dateWay(index: number): Way | Doubt {
    const dates = this.columns[index]?.dates;
    const [pattern] = this.#settings.datePatterns;
    if (pattern || !dates?.doubt) return pattern?.isDayFirst ? 1 : 0;
    const way = onlyWay(
      dates.ways,
      this.columns.flatMap((column) => (column.type === "string" ? [] : column.dates.ways)),
    );
    if (way !== undefined) return way;
    return this.#doubt(index, dates.doubt, "may have the day or the month first");
  }

  #count({ row, number }: NumberedRow): void {
    for (let index = 0; index < row.length; index++) {
      const cell = row[index] ?? "";
      if (!this.isNull(cell)) this.columns[index]?.add(cell.trim(), number);
    }
  }

  /** Words alone, and only above numbers. A row of NaN or n/a is data that lacks its values. */
  #isUnits(row: Row): boolean {
    if (row.every((cell) => cell === "" || isPlaceholder(cell.trim()))) return false;
    const isUnit = (cell: string, column?: ColumnSurvey): boolean =>
      column !== undefined && isNumeric(column) && !/\d/.test(cell);
    return row.every((cell, index) => cell === "" || (!this.isNull(cell) && isUnit(cell, this.columns[index])));
  }

  #doubt(index: number, { cell, row }: Place, doubt: string): Doubt {
    const place = `row ${row} of ${this.#key}, column ${this.header.names[index]}`;
    return { problem: `The value ${cell} in ${place}, ${doubt}, and no other value settles it.` };
  }
}

export const isNumeric = ({ type }: ColumnSurvey): boolean => type === "long" || type === "double";

function onlyWay(own: readonly Way[], others: readonly Way[]): Way | undefined {
  const ways = new Set(own.length > 0 ? own : others);
  return ways.size === 1 ? [...ways][0] : undefined;
}

function isTotals(row: Row): boolean {
  const [label = "", ...sums] = row.filter((cell) => cell !== "");
  return TOTAL.test(label) && sums.length > 0 && sums.every((cell) => numberReadings(cell));
}
