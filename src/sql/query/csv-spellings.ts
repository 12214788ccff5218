// Which columns of a CSV file DuckDB needs in another spelling, such as 2026-01-31 for 31.01.2026.
import { UserError } from "../../base/user-error.ts";
import { dateReadings, numberReadings, type Readings } from "../../csv/readings.ts";
import { isNumeric, type Survey } from "../../csv/survey.ts";
import { DATE_OPTIONS, NUMBER_OPTIONS, TYPE_OPTIONS } from "./exact-values.ts";
import type { FileCall } from "./file-calls.ts";
import { sets } from "./file-reader.ts";

type Speller = (cell: string) => string;

/** Numbers and times that DuckDB reads as they are. */
export const PLAIN =
  /^(-?\d*\.?\d+([eE][+-]?\d+)?|\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z| UTC|[+-][\d:]+)?)?)$/;

/** False where the query says how numbers, or dates, are written. */
export const respells = (call: FileCall, kind: "numbers" | "dates"): boolean =>
  !sets(call, ...TYPE_OPTIONS, "auto_type_candidates", ...(kind === "numbers" ? NUMBER_OPTIONS : DATE_OPTIONS));

/** For each column of each file, unless it is to stay as written. A column that is text in one file is so in all. */
export function spellersOf(call: FileCall, surveys: readonly Survey[]): (Speller | undefined)[][] {
  const nameOf = (survey: Survey, index: number): string | undefined => survey.header.names[index]?.toLowerCase();
  const own = surveys.map((survey) => survey.columns.map((_, index) => spellerOf(call, survey, index)));
  const texts = new Set(
    surveys.flatMap((survey, file) =>
      survey.columns.flatMap(({ hasValues, hasPlaceholder }, index) =>
        hasPlaceholder || (hasValues && !own[file]?.[index]) ? [nameOf(survey, index)] : [],
      ),
    ),
  );
  return surveys.map((survey, file) =>
    survey.columns.map((column, index) => {
      // Left as they are, 1.234 and NaN would be a DOUBLE, and a thousand times too small.
      const hasThousandsPoints = isNumeric(column) && !column.hasComma && survey.numberWay(index) === 1;
      return hasThousandsPoints || !texts.has(nameOf(survey, index)) ? own[file]?.[index] : undefined;
    }),
  );
}

function spellerOf(call: FileCall, survey: Survey, index: number): Speller | undefined {
  const column = survey.columns[index];
  if (!column || ["string", "boolean"].includes(survey.typeOf(column))) return undefined;
  const isNumber = isNumeric(column);
  if (!respells(call, isNumber ? "numbers" : "dates")) return undefined;
  const way = isNumber ? survey.numberWay(index) : survey.dateWay(index);
  if (typeof way !== "number") {
    // DuckDB leaves 01/02/2026 and 1,234 as text, but would not leave 1.234.
    if (!isNumber || column.hasComma) return undefined;
    const fix = "Add decimal_separator => '.' to read_files, or else decimal_separator => ',' and thousands => '.'.";
    throw new UserError(way.problem, fix);
  }
  const read = (cell: string): Readings | undefined => (isNumber ? numberReadings(cell) : dateReadings(cell, []));
  return (cell) => {
    if (way === 0 && PLAIN.test(cell)) return cell;
    const readings = survey.isNull(cell) ? undefined : read(cell.trim());
    const text = readings?.[way] ?? readings?.[1 - way];
    if (text === undefined) return cell;
    if (column.type !== "timestamp") return text;
    return text.includes("T") ? text.replace("T", " ").replace(/[a-z]+$/i, "Z") : `${text} 00:00:00`;
  };
}
