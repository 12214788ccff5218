// CSV files that DuckDB would misread without a word, or refuse without the cause. Each file is judged by its own lines.
import { filledIn, mayBeTitle } from "../../base/csv-title.ts";
import { UserError } from "../../base/user-error.ts";
import type { Duck } from "../../delta/duck.ts";
import { quotePath } from "../../delta/duck-text.ts";
import { sqlOf } from "../tokens.ts";
import type { FileCall } from "./file-calls.ts";
import { expectsHeader, sets, shownPaths } from "./file-reader.ts";

const HEAD_LINES = 8;
const SEPARATOR = /[,;\t|]/;

/** A subquery of `filename`, `line` and its `place` among all the lines. */
function linesOf({ options }: FileCall, paths: readonly string[]): string {
  const passed = [...options].filter(([name]) => ["encoding", "compression", "skip"].includes(name));
  return `(SELECT filename, coalesce(line, '') AS line, row_number() OVER () AS place
    FROM read_csv([${paths.map(quotePath).join(", ")}], columns := {line: 'VARCHAR'}, sep := chr(1), quote := '',
      escape := '', header := false, auto_detect := false, ignore_errors := true, strict_mode := false,
      hive_partitioning := false, filename := true${passed.map(([name, value]) => `, ${name} := ${sqlOf(value)}`).join("")}))`;
}

const cellsOf = (line: string): string[] =>
  line.replace(/"([^"]*)"?/g, (_, inner: string) => inner.split(SEPARATOR).join("_")).split(SEPARATOR);

/** A title has fewer values than a row below. */
function isAboveHeader(line: string, head: readonly string[]): boolean {
  const cells = cellsOf(line);
  const filled = filledIn(cells);
  if (filled === 0 || /^"?sep=/i.test(line)) return true;
  const endsInQuotes = line.split('"').length % 2 === 0;
  const isSparse = mayBeTitle(cells, Math.max(cells.length, 2));
  return isSparse && !endsInQuotes && head.some((other) => filledIn(cellsOf(other)) > filled);
}

/** Throws unless the first line of each file is plainly its header, or the query says what it is. */
export async function checkHeaders(duck: Duck, call: FileCall, paths: readonly string[]): Promise<void> {
  const isData = /^(false|0)$/i.test(call.options.get("header")?.[0]?.value ?? "");
  if (isData || !expectsHeader(call)) return;
  const files = await duck.all<{ filename: string; head: string[] }>(
    `SELECT filename, min_by(line[:1000], place, ${HEAD_LINES}) AS head FROM ${linesOf(call, paths)} GROUP BY 1 ORDER BY 1`,
  );
  for (const { filename, head } of files) {
    const file = shownPaths(filename, duck);
    if (head.some((line) => line.includes("\0"))) {
      throw new UserError(`${file} is not UTF-8 text.`, "Save it as UTF-8, or give read_files its encoding.");
    }
    const headerAt = head.findIndex((line) => !isAboveHeader(line, head));
    if (headerAt > 0 && !sets(call, "skip")) {
      throw new UserError(
        `Line 1 of ${file} is empty or has fewer values than line ${headerAt + 1}, so it may be a title and not the header.`,
        `Use read_files('path', skip => ${headerAt}) if the header is line ${headerAt + 1}, or skip => 0 if it is line 1.`,
      );
    }
    const value = cellsOf(head[0] ?? "").find((cell) => /^\s*-?\d[\d.:/ TZ-]*$/.test(cell));
    if (value === undefined || sets(call, "header")) continue;
    throw new UserError(
      `The first row of ${file} has the value ${value}, so it may not be a header.`,
      "Use read_files('path', header => true) if it names the columns, or header => false if it is data.",
    );
  }
}

/** DuckDB reads a file whose rows differ in length as one column, under its whole first line. */
export async function checkSplit(duck: Duck, call: FileCall, select: string): Promise<void> {
  if (sets(call, "sep", "delim", "columns")) return;
  const columns = await duck.all<{ column_name: string }>(`DESCRIBE ${select}`);
  const unsplit = columns.find(({ column_name }) => SEPARATOR.test(column_name));
  if (!unsplit) return;
  throw new UserError(
    `A CSV file gives a column named "${unsplit.column_name.slice(0, 80)}". Its rows may differ in their number of fields.`,
    "Use read_files('path', sep => ','), and add skip => 1 to pass a title, or null_padding => true to fill short rows.",
  );
}

/** For files that could not be split into rows. DuckDB takes a line of spaces for a row of one field. */
export async function checkBlankLines(duck: Duck, call: FileCall, paths: readonly string[]): Promise<void> {
  const [blank] = await duck.all<{ filename: string; number: bigint }>(
    `SELECT filename, min(place) FILTER (regexp_full_match(line, '\\s+')) - min(place) + 1 AS number
     FROM ${linesOf(call, paths)} GROUP BY 1 HAVING number IS NOT NULL ORDER BY 1 LIMIT 1`,
  );
  if (!blank) return;
  throw new UserError(
    `Line ${blank.number} of ${shownPaths(blank.filename, duck)} has only spaces or tabs.`,
    "Delete it, or use read_files('path', sep => ',', null_padding => true), which makes it a row.",
  );
}
