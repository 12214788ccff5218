// How one file separates and quotes its values, and its rows when read so.
import { type Options as ParserOptions, parse as parser } from "csv-parse";
import { parse } from "csv-parse/sync";
import { MAX_RECORD_BYTES } from "../base/text-file.ts";
import { MIB } from "../base/units.ts";
import { UserError } from "../base/user-error.ts";
import type { CsvSettings } from "./settings.ts";

export type Row = readonly string[];
export type Dialect = ParserOptions & { readonly delimiter: string };

const SEPARATORS = [",", ";", "\t", "|"];
const SAMPLE_ROWS = 100;
/** Excel reads and writes such a first line. */
const SEPARATOR_LINE = /^"?sep=([^\r\n])"?[,;\t]*(\r\n|\r|\n)/i;

/** The dialects to try, in order. They differ only in how a quote stands inside a value. */
export function dialectsOf(head: string, settings: CsvSettings): Dialect[] {
  const { separator, quote, escape, comment, skipRows = 0, trimsStart, trimsEnd } = settings;
  const told = SEPARATOR_LINE.exec(head)?.[1];
  const common = {
    quote: quote || false,
    escape: escape ?? quote,
    comment,
    comment_no_infix: true,
    ltrim: trimsStart,
    rtrim: trimsEnd,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    max_record_size: MAX_RECORD_BYTES,
    from_line: 1 + (skipRows || (told === undefined ? 0 : 1)),
  };
  const strict = { ...common, delimiter: separator ?? told ?? likeliestSeparator(head, common) };
  // Spark writes \" where the standard has "". People type 5" with no quotes around it.
  return [strict, ...(escape === undefined ? [{ ...strict, escape: "\\" }] : []), { ...strict, relax_quotes: true }];
}

/** The one that gives the most rows one width above 1. Of two such, the wider. */
function likeliestSeparator(head: string, common: ParserOptions): string {
  const lenient = { ...common, relax_quotes: true, skip_records_with_error: true, to: SAMPLE_ROWS };
  const scores = SEPARATORS.filter((delimiter) => head.includes(delimiter)).map((delimiter) => {
    const widths = parse(head, { ...lenient, delimiter }).map((row) => row.length);
    const width = commonest(widths.filter((each) => each > 1));
    const count = widths.filter((each) => each === width).length;
    return { delimiter, count, width };
  });
  return scores.sort((a, b) => b.count - a.count || b.width - a.width)[0]?.delimiter ?? ",";
}

/** Of two that are as common, the greater. */
export function commonest(numbers: readonly number[]): number {
  const counts = new Map<number, number>();
  for (const number of numbers) counts.set(number, (counts.get(number) ?? 0) + 1);
  return [...counts].sort(([a, countA], [b, countB]) => countB - countA || b - a)[0]?.[0] ?? 0;
}

/** Yields the rows of each chunk, empty ones too. Throws CsvError if the text is not in this dialect. */
export async function* rowsOf(chunks: AsyncIterable<Buffer>, dialect: Dialect): AsyncGenerator<Row[]> {
  let rows: Row[] = [];
  const stream = parser(dialect).on("data", (row: Row) => {
    rows.push(row);
    // The parser builds an Error, only to drop it, for each row that is not as wide as the first, which may be a title.
    Reflect.get(stream, "state").expectedRecordLength = row.length;
  });
  const ended = new Promise<Error | undefined>((resolve) => stream.on("end", resolve).on("error", resolve));
  try {
    for await (const chunk of chunks) {
      const failure = await new Promise<Error | null | undefined>((resolve) => stream.write(chunk, resolve));
      if (failure) throw failure;
      const parsed = rows;
      rows = [];
      yield parsed;
    }
    stream.end();
    const failure = await ended;
    if (failure) throw failure;
    yield rows;
  } finally {
    stream.destroy();
  }
}

/** With quotes relaxed, one that is never closed runs on to a later row's, and stays in the value. */
export const swallowsRows = (row: Row, quote: string): boolean =>
  row.some((cell) => cell.startsWith(quote) && /[\r\n]/.test(cell));

export function unparsable(key: string, row: number, { advice }: CsvSettings, isTooLong = false): UserError {
  const what = isTooLong ? `a row longer than ${MAX_RECORD_BYTES / MIB} MiB` : "a quote that is not closed";
  return new UserError(
    `The file ${key} has ${what}, in row ${row}.`,
    `Close the quote, or write the file again if it was cut short. If quotes are plain text in it, add ${advice("quote", "")}.`,
  );
}
