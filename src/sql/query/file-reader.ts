// How DuckDB is to read data files. Left to guess, it drops rows that it takes for a title or a comment, rounds 1.5 in
// a column whose first rows are whole numbers, and picks a day and a month for 01/02/2026.
import { join } from "node:path";
import type { Duck } from "../../delta/duck.ts";
import { quoteName, quotePath, quoteText } from "../../delta/duck-text.ts";
import type { FileFormat } from "../find-files.ts";
import { is, sqlOf } from "../tokens.ts";
import type { FileCall } from "./file-calls.ts";

const DEFAULTS: Readonly<Record<FileFormat, Record<string, string>>> = {
  csv: {
    sample_size: "-1",
    files_to_sniff: "-1",
    skip: "0",
    comment: "''",
    quote: `'"'`,
    dateformat: "'%Y-%m-%d'",
    timestampformat: "'%Y-%m-%d %H:%M:%S'",
  },
  json: { sample_size: "-1", maximum_sample_files: "-1", dateformat: "'iso'", timestampformat: "'iso'" },
  parquet: {},
};

export const sets = ({ options }: FileCall, ...names: string[]): boolean => names.some((name) => options.has(name));

/** With these options, whether a CSV file has a header is left to DuckDB. */
export const expectsHeader = (call: FileCall): boolean => !sets(call, "columns", "names", "comment", "sample_size");

/** The copy of `s3://lake/a.csv` is `s3/lake/a.csv` in this folder. */
export const copiesFolder = (duck: Duck): string => join(duck.scratch.path, "copies");

/** The clean copy of the CSV file `/in/a.csv` is `in/a.csv` in this folder. */
export const tidyFolder = (duck: Duck): string => join(duck.scratch.path, "tidy");

/** The text, with each copy's origin for its path. */
export const shownPaths = (text: string, duck: Duck): string =>
  text
    .replaceAll(tidyFolder(duck), "")
    .split(`${copiesFolder(duck)}/`)
    .map((part, index) => (index === 0 ? part : part.replace("/", "://")))
    .join("");

/** A call of DuckDB's reader, with the query's own options in place of the defaults, and `more` in place of both. */
export function readerSql(
  call: FileCall,
  format: FileFormat,
  paths: readonly string[],
  more: Record<string, string> = {},
): string {
  const all = new Map(Object.entries(DEFAULTS[format]));
  // Else a column that the first file lacks would be left out.
  if (paths.length > 1 && !sets(call, "columns", "schema")) all.set("union_by_name", "true");
  if (format === "csv" && expectsHeader(call)) all.set("header", "true");
  for (const [name, value] of call.options) all.set(name.replace("_format", "format"), sqlOf(value));
  for (const [name, value] of Object.entries(more)) all.set(name, value);
  const named = [...all].map(([name, value]) => `, ${quoteName(name)} := ${value}`);
  return `read_${format}([${paths.map(quotePath).join(", ")}]${named.join("")})`;
}

/** The column that the option `filename` adds. */
export function filenameColumn({ options }: FileCall): string | undefined {
  const [value] = options.get("filename") ?? [];
  if (!value || is(value, "FALSE", "0")) return undefined;
  return value.kind === "string" ? value.value : "filename";
}

/** All that the reader gives, with each copy's origin for its path. */
export function selectSql(duck: Duck, ...reading: Parameters<typeof readerSql>): string {
  const name = filenameColumn(reading[0]);
  if (name === undefined) return `SELECT * FROM ${readerSql(...reading)}`;
  const path = `replace(${quoteName(name)}, ${quoteText(tidyFolder(duck))}, '')`;
  const folder = quoteText(`${copiesFolder(duck)}/`);
  const url = `regexp_replace(${path}[length(${folder}) + 1:], '/', '://')`;
  return `SELECT * REPLACE (if(starts_with(${path}, ${folder}), ${url}, ${path}) AS ${quoteName(name)})
    FROM ${readerSql(...reading)}`;
}

/** Whether all of each file is read to find its types. That is slow, and DuckDB does it whenever it binds a query. */
export const surveysAll = (call: FileCall, format: FileFormat): boolean =>
  format !== "parquet" && !sets(call, "sample_size", "columns");
