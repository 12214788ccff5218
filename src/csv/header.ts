import { UserError } from "../base/user-error.ts";
import { commonest, type Row } from "./dialect.ts";
import { dateReadings, numberReadings } from "./readings.ts";
import type { CsvSettings } from "./settings.ts";

const MAX_TITLE_ROWS = 20;

export interface Header {
  /** One for each column. */
  readonly names: readonly string[];
  /** The header as the file has it. */
  readonly row: Row | undefined;
  /** How many rows come before the data. */
  readonly rowCount: number;
  readonly titles: readonly Row[];
}

/** The columns that a schema gives. */
export interface Declared {
  readonly names: readonly string[];
  has(heading: string): boolean;
}

const filledIn = (row: Row): number => row.filter((cell) => cell.trim() !== "").length;

/** A title fills half of the table's columns at most. So does a header of two, where pandas leaves its index unnamed. */
const mayBeTitle = (row: Row, columnCount: number): boolean =>
  2 * filledIn(row) <= columnCount && !(row.length === 2 && row[0] === "");

/** A line of three backticks is what is left of a code block that the table was copied from. */
export const isBlank = (row: Row): boolean =>
  row.every((cell) => cell.trim() === "") || (row.length === 1 && /^```\w*$/.test(row[0] ?? ""));

const isValue = (cell: string): boolean => Boolean(numberReadings(cell) ?? dateReadings(cell, []));

/** Finds the header in a file's first rows, below any title. */
export function headerOf(head: readonly Row[], key: string, settings: CsvSettings, schema?: Declared): Header {
  const { advice } = settings;
  const width = commonest(head.filter((row) => !isBlank(row)).map(({ length }) => length));
  if (settings.hasHeader === false) {
    const widest = head.reduce((most, { length }) => Math.max(most, length), 0);
    const names = schema?.names ?? namesOf(Array<string>(widest).fill(""), key, settings);
    return { names, row: undefined, rowCount: 0, titles: [] };
  }
  const first = head.findIndex((row) => !isBlank(row));
  const at = settings.skipRows === undefined ? Math.max(first, belowTitles(head, width)) : first;
  const row = head[at] ?? [];
  const titles = head.slice(0, Math.max(at, 0)).filter((above) => !isBlank(above));
  const isSetApart = isBlank(head[at - 1] ?? []) || titles.every(({ length }) => length === row.length);
  const hasValuesBelow = head.slice(at + 1).some((below) => below.length > 1 && below.some(isValue));
  if (titles.length > 0 && (row.some(isValue) || !(isSetApart || hasValuesBelow))) {
    throw new UserError(
      `The first row of ${key} has fewer values than row ${at + 1}, so it is not clear which of them is the header.`,
      `Add ${advice("skipRows", at)} if the header is row ${at + 1}, or ${advice("skipRows", 0)} if it is the first. Set sep too, if the file has one column.`,
    );
  }
  if (settings.hasHeader === undefined) checkIsHeader(row, key, settings, schema);
  return { names: namesOf(row, key, settings), row, rowCount: at + 1, titles };
}

/** Titles fill half the table's columns at most, or else are narrower than it and end with an empty row. */
function belowTitles(head: readonly Row[], width: number): number {
  const body = head.filter(({ length }) => length >= width);
  const usedCount = new Set(body.flatMap((row) => row.flatMap((cell, index) => (cell === "" ? [] : index)))).size;
  const top = head.slice(0, MAX_TITLE_ROWS);
  const gap = top.findIndex((row, index) => isBlank(row) && filledIn(head[index + 1] ?? []) === usedCount);
  const isPreamble = gap > 0 && top.slice(0, gap).every((row) => filledIn(row) < usedCount && row.length < width);
  return isPreamble ? gap + 1 : top.findIndex((row) => !isBlank(row) && !mayBeTitle(row, usedCount));
}

function checkIsHeader(row: Row, key: string, { advice }: CsvSettings, schema: Declared | undefined): void {
  if (row.length === 0 || row.some((cell) => schema?.has(cell))) return;
  const value = row.find(isValue);
  if (value === undefined && (schema?.names.length ?? 0) < row.length) return;
  const sign = value === undefined ? "none of the schema's names" : `the value ${value}`;
  throw new UserError(
    `The first row of ${key} has ${sign}, so it may not be a header.`,
    `Add ${advice("header", true)} if it names the columns, or ${advice("header", false)} if it is data.`,
  );
}

/** A column without a name gets Spark's. */
function namesOf(row: Row, key: string, { maxColumns }: CsvSettings): string[] {
  if (row.length > maxColumns) {
    throw new UserError(`The file ${key} has more than ${maxColumns} columns.`, "Check sep, or split the file.");
  }
  return row.map((cell, index) => cell.normalize().replace(/\s+/g, " ").trim() || `_c${index}`);
}
