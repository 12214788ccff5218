// Left to itself, DuckDB rounds a long number to a DOUBLE, and reads 25/03/24 as a day in the year 25. In CSV it reads
// the country NO as false, and 0x1F as 31.
import { MAX_DECIMAL_DIGITS } from "../../base/decimals.ts";
import { UserError } from "../../base/user-error.ts";
import type { Duck } from "../../delta/duck.ts";
import { quoteName, quotePath, quoteText } from "../../delta/duck-text.ts";
import type { FileCall } from "./file-calls.ts";
import { sets } from "./file-reader.ts";

export interface Column {
  readonly column_name: string;
  readonly column_type: string;
}

interface Rule {
  /** An aggregate of a column's text that gives a truer type, or NULL. */
  readonly truer: (text: string) => string;
  /** With one of these options, the query has said how to read such values. */
  readonly unless: readonly string[];
}

export const TYPE_OPTIONS = ["types", "dtypes", "column_types", "all_varchar"];
export const NUMBER_OPTIONS = ["decimal_separator", "thousands"];
const TIME_OPTIONS = ["timestampformat", "timestamp_format"];
export const DATE_OPTIONS = ["dateformat", "date_format", ...TIME_OPTIONS];

const textIf = (condition: string): string => `if(bool_or(${condition}), 'VARCHAR', NULL)`;

function truerThanDouble(text: string): string {
  const isRounded = `regexp_matches(${text}, '[1-9][0-9.]{15}') AND CAST(TRY_CAST(${text} AS DOUBLE) AS VARCHAR) <> trim(${text})`;
  const [whole, scale] = [1, 2].map((part) => `max(length(split_part(trim(${text}, ' +-'), '.', ${part})))`);
  // An exponent, NaN or Infinity shows that the writer had floats too.
  return `CASE WHEN bool_or(${isRounded}) IS NOT TRUE OR bool_or(regexp_matches(${text}, '[a-zA-Z]')) THEN NULL
    WHEN ${whole} + ${scale} > ${MAX_DECIMAL_DIGITS} THEN 'VARCHAR'
    ELSE 'DECIMAL(${MAX_DECIMAL_DIGITS}, ' || ${scale} || ')' END`;
}

/** A time is text unless it starts with a whole year and a dash, and has no nanoseconds to lose. */
const truerThanTime = (text: string): string =>
  textIf(String.raw`NOT regexp_matches(${text}, '^\s*\d{4}-') OR regexp_matches(${text}, '\.\d{6}0*[1-9]')`);

/** DuckDB gives a zone to times that have a T, or no seconds. */
const truerThanZoned = (text: string): string =>
  `coalesce(${truerThanTime(text)}, if(bool_or(regexp_matches(${text}, ':.*[a-zA-Z+-]')) = false, 'TIMESTAMP', NULL))`;

/** By DuckDB's choice of type. */
const RULES: Readonly<Record<string, Rule>> = {
  BOOLEAN: { truer: (text) => textIf(`lower(trim(${text})) NOT IN ('true', 'false')`), unless: [] },
  BIGINT: { truer: (text) => textIf(`regexp_matches(${text}, '[xXbB_]')`), unless: NUMBER_OPTIONS },
  DOUBLE: { truer: truerThanDouble, unless: NUMBER_OPTIONS },
  DATE: { truer: truerThanTime, unless: ["dateformat", "date_format"] },
  TIMESTAMP: { truer: truerThanTime, unless: TIME_OPTIONS },
  "TIMESTAMP WITH TIME ZONE": { truer: truerThanZoned, unless: TIME_OPTIONS },
};

/** The types that keep what `table` has lost, by column. `asText` reads the same files as text. */
export async function truerCsvTypes(duck: Duck, call: FileCall, table: string, asText: string): Promise<Column[]> {
  const rules = Object.entries(RULES).filter(([, { unless }]) => !sets(call, ...unless));
  const columns = await duck.all<Column>(`DESCRIBE ${table}`);
  const doubtful = columns.filter(({ column_type }) => rules.some(([type]) => type === column_type));
  if (doubtful.length === 0) return [];
  const listOf = (item: (column: Column) => string): string => `unnest([${doubtful.map(item).join(", ")}])`;
  const verdicts = rules.map(([type, { truer }]) => truer(`if(guess = '${type}', cell, NULL)`));
  return duck.all<Column>(`
    SELECT name AS column_name, coalesce(${verdicts.join(", ")}) AS column_type FROM (
      SELECT ${listOf(({ column_name }) => quoteText(column_name))} AS name,
        ${listOf(({ column_type }) => quoteText(column_type))} AS guess,
        ${listOf(({ column_name }) => `CAST(file.${quoteName(column_name)} AS VARCHAR)`)} AS cell
      FROM ${asText} AS file)
    GROUP BY name HAVING column_type IS NOT NULL`);
}

const jsonTextsOf = (paths: readonly string[]): string =>
  `read_json_objects([${paths.map(quotePath).join(", ")}], format := 'auto', ignore_errors := true, hive_partitioning := false)`;

/** Whether `table` may have taken text of these files, such as 25-03-24, for a date that it is not. */
export async function mayMisreadJsonDates(duck: Duck, table: string, paths: readonly string[]): Promise<boolean> {
  const columns = await duck.all<Column>(`DESCRIBE ${table}`);
  if (!columns.some(({ column_type }) => /\b(DATE|TIMESTAMP)\b/.test(column_type))) return false;
  const odd = String.raw`"\s*(\d{1,3}-\d\d?-\d\d?\b|(?i:epoch|-?infinity)")`;
  return (
    (await duck.all(`SELECT 1 FROM ${jsonTextsOf(paths)} WHERE regexp_matches(json, '${odd}') LIMIT 1`)).length > 0
  );
}

/** Throws if `table` has rounded a whole number of these files. */
export async function checkJsonNumbers(duck: Duck, table: string, paths: readonly string[]): Promise<void> {
  const columns = await duck.all<Column>(`DESCRIBE ${table}`);
  if (!columns.some(({ column_type }) => column_type.includes("DOUBLE"))) return;
  const [long] = await duck.all<{ digits: string }>(String.raw`
    SELECT digits FROM (
      SELECT unnest(regexp_extract_all(regexp_replace(json, '"(\\.|[^"\\])*"', '', 'g'), '-?[0-9.]{19,}[eE]?')) AS digits
      FROM ${jsonTextsOf(paths)}
      WHERE regexp_matches(json, '[0-9]{19}'))
    WHERE NOT regexp_matches(digits, '[.eE]') AND TRY_CAST(digits AS BIGINT) IS NULL AND TRY_CAST(digits AS UBIGINT) IS NULL
    LIMIT 1`);
  if (!long) return;
  throw new UserError(
    `A JSON file has the integer ${long.digits.slice(0, 80)}, which is past 64 bits and would be rounded.`,
    "Give the types, as in read_files('path', columns => {id: 'HUGEINT', name: 'VARCHAR'}).",
  );
}
