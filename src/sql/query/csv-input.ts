// CSV files into a table. DuckDB is fast but needs them clean, so it reads them where they lie unless their first
// rows, its failure or the table that it made shows that they are not. Then it reads clean copies.
import { rm } from "node:fs/promises";
import { messageOf } from "../../base/errors.ts";
import { UserError } from "../../base/user-error.ts";
import type { CsvText, Findings } from "../../csv/examine.ts";
import { dateReadings, numberReadings } from "../../csv/readings.ts";
import { isNumeric } from "../../csv/survey.ts";
import type { Duck } from "../../delta/duck.ts";
import { quoteName, quoteText } from "../../delta/duck-text.ts";
import { ASIDES_OPTION, hasTotalsLabel } from "./csv-asides.ts";
import { COPY_LAYOUT, findingsOf, widthOf, writeCopies } from "./csv-copies.ts";
import { PLAIN, respells } from "./csv-spellings.ts";
import { csvTextsOf, LAYOUT_OPTIONS, type QueriedText } from "./csv-text.ts";
import { type Column, TYPE_OPTIONS, truerCsvTypes } from "./exact-values.ts";
import type { FileCall } from "./file-calls.ts";
import { expectsHeader, filenameColumn, readerSql, selectSql, sets, tidyFolder } from "./file-reader.ts";

const SAMPLE_VALUES = 100;

const without = (call: FileCall, names: readonly string[]): FileCall => ({
  ...call,
  options: new Map([...call.options].filter(([name]) => !names.includes(name))),
});

export async function loadCsv(duck: Duck, asked: FileCall, paths: readonly string[], table: string): Promise<void> {
  if (!expectsHeader(asked)) return load(duck, asked, paths, table, {});
  const texts = await csvTextsOf(duck, asked, paths);
  const call = without(asked, [ASIDES_OPTION]);
  const look = await firstLook(call, texts);
  if (look) {
    try {
      await load(duck, call, paths, table, sets(call, "sep", "delim") ? {} : { sep: quoteText(look.separator) });
      if ((await provesClean(duck, call, paths, table, look)) && !(await endsInTotals(duck, texts, table))) return;
    } catch (error) {
      if (!/sniffing|CSV Error on Line|state machine/i.test(messageOf(error))) throw error;
    }
  }
  if (sets(call, "allow_quoted_nulls")) {
    throw new UserError(
      "allow_quoted_nulls needs CSV files with no title, units, totals, empty rows, mixed line ends or local spellings.",
      "Leave the option out, or add sample_size => -1 to have DuckDB read the files as they are.",
    );
  }
  try {
    await load(duck, without(call, LAYOUT_OPTIONS), await writeCopies(duck, call, paths, texts), table, COPY_LAYOUT);
  } finally {
    await rm(tidyFolder(duck), { recursive: true, force: true });
  }
}

async function load(
  duck: Duck,
  call: FileCall,
  paths: readonly string[],
  table: string,
  layout: Record<string, string>,
): Promise<void> {
  const read = (more: Record<string, string>): Promise<void> =>
    duck.run(`CREATE OR REPLACE TABLE ${table} AS ${selectSql(duck, call, "csv", paths, more)}`);
  await read(layout);
  if (sets(call, ...TYPE_OPTIONS)) return;
  const truer = await truerCsvTypes(
    duck,
    call,
    table,
    readerSql(call, "csv", paths, { ...layout, all_varchar: "true" }),
  );
  const lost = truer.filter(({ column_type }) => column_type !== "TIMESTAMP");
  const types = lost.map(({ column_name, column_type }) => `${quoteText(column_name)}: '${column_type}'`);
  if (lost.length > 0) await read({ ...layout, types: `{${types.join(", ")}}` });
  // The reader would hold a TIMESTAMP to its one format.
  for (const { column_name } of truer.filter((column) => !lost.includes(column))) {
    const name = quoteName(column_name);
    await duck.run(`ALTER TABLE ${table} ALTER ${name} TYPE TIMESTAMP USING make_timestamp(epoch_us(${name}))`);
  }
}

/** Left to find the separator, DuckDB reads a file whose rows differ in length as one column. */
export async function checkSplit(duck: Duck, call: FileCall, select: string): Promise<void> {
  if (expectsHeader(call) || sets(call, "sep", "delim", "columns")) return;
  const columns = await duck.all<Column>(`DESCRIBE ${select}`);
  const unsplit = columns.find(({ column_name }) => /[,;\t|]/.test(column_name));
  if (!unsplit) return;
  throw new UserError(
    `A CSV file gives a column named "${unsplit.column_name.slice(0, 80)}". Its rows may differ in their number of fields.`,
    "Use read_files('path', sep => ','), and add skip => 1 to pass a title, or null_padding => true to fill short rows.",
  );
}

interface Look {
  readonly separator: string;
  /** Whether a later 1.234 could be meant as thousands. */
  readonly mayGroupByPoints: boolean;
}

/** `undefined` unless the files start clean, and with one separator. */
async function firstLook(call: FileCall, texts: readonly QueriedText[]): Promise<Look | undefined> {
  let look: Look | undefined;
  for (const text of texts) {
    const findings = await findingsOf(text, "head");
    const separator = findings.dialect.delimiter;
    if (text.encoding !== "utf-8" || separator !== (look?.separator ?? separator)) return undefined;
    if (!isLaidOutPlainly(text, findings) || !isSpelledPlainly(call, findings)) return undefined;
    const showsPoints = findings.survey.columns.some((column) => isNumeric(column) && column.numbers.ways.includes(0));
    look = { separator, mayGroupByPoints: Boolean(look?.mayGroupByPoints) || (separator === ";" && !showsPoints) };
  }
  return look;
}

function isLaidOutPlainly({ settings }: CsvText, { dialect, survey, kept = [] }: Findings): boolean {
  const headerRows = settings.hasHeader === false ? 0 : 1;
  const width = widthOf(survey);
  return (
    dialect.from_line === 1 + (settings.skipRows ?? 0) &&
    !dialect.ltrim &&
    survey.asides.size === 0 &&
    kept.flat().every((row, index) => row.length === width && (index < headerRows || survey.isData(row, index + 1)))
  );
}

function isSpelledPlainly(call: FileCall, { survey, kept = [] }: Findings): boolean {
  const rows = kept.flat().slice(survey.header.rowCount);
  return survey.columns.every((column, index) => {
    const isNumber = isNumeric(column);
    if (["string", "boolean"].includes(survey.typeOf(column)) || column.hasPlaceholder) return true;
    if (!respells(call, isNumber ? "numbers" : "dates")) return true;
    if (isNumber && survey.numberWay(index) !== 0) return false;
    return rows.every(({ [index]: cell = "" }) => survey.isNull(cell) || PLAIN.test(cell.trim()));
  });
}

/** Whether any of the files in `table` does. They are read again only if a label suggests it. */
async function endsInTotals(duck: Duck, texts: readonly QueriedText[], table: string): Promise<boolean> {
  if (texts[0]?.asideRule === "keep" || !(await hasTotalsLabel(duck, table))) return false;
  for (const text of texts) if ((await findingsOf(text, "whole")).survey.asides.size > 0) return true;
  return false;
}

/** Whether the table shows no sign of an empty row, a second header or another spelling further down. */
async function provesClean(
  duck: Duck,
  call: FileCall,
  paths: readonly string[],
  table: string,
  { mayGroupByPoints }: Look,
): Promise<boolean> {
  const added = new Set([filenameColumn(call), ...paths.flatMap((path) => path.match(/[^/=]+(?==)/g) ?? [])]);
  const columns = (await duck.all<Column>(`DESCRIBE ${table}`)).filter(({ column_name }) => !added.has(column_name));
  if (columns.length === 0) return false;
  if (mayGroupByPoints && respells(call, "numbers") && columns.some(({ column_type }) => column_type === "DOUBLE")) {
    return false;
  }
  const isOdd = columns.map(({ column_name, column_type }) => {
    const cell = quoteName(column_name);
    if (column_type !== "VARCHAR") return `${cell} IS NULL`;
    return `(${cell} IS NULL OR ${cell} = ${quoteText(column_name)} OR (${cell} < 'a' AND regexp_full_match(${cell}, '\\s*|\`\`\`')))`;
  });
  if ((await duck.all(`SELECT 1 FROM ${table} WHERE ${isOdd.join(" AND ")} LIMIT 1`)).length > 0) return false;

  const isRespelled = (cell: string): boolean =>
    Boolean((respells(call, "numbers") && numberReadings(cell)) || (respells(call, "dates") && dateReadings(cell, [])));
  for (const { column_name, column_type } of columns) {
    if (column_type !== "VARCHAR") continue;
    const sample = await duck.all<{ cell: string }>(`
      FROM (SELECT trim(${quoteName(column_name)}) AS cell FROM ${table})
      WHERE NOT regexp_matches(cell, '^$|${PLAIN.source}') LIMIT ${SAMPLE_VALUES}`);
    if (sample.length > 0 && sample.every(({ cell }) => isRespelled(cell))) return false;
  }
  return true;
}
