// What the text of a cell may mean.
import { MAX_DECIMAL_DIGITS } from "../base/decimals.ts";
import { microsOfText } from "../base/iso-time.ts";
import { type DatePattern, ZONE } from "./date-pattern.ts";

/**
 * A value in standard spelling, read in two ways: with a decimal point and with a decimal comma, or month first and
 * day first. At least one is set.
 */
export type Readings = readonly [string | undefined, string | undefined];

const MAX_CHARS = 64;
const PLAIN_INTEGER = /^(0|-?[1-9]\d{0,17})$/;
/** Three digits after the point could be thousands. */
const PLAIN_FRACTION = /^-?(0|[1-9]\d{0,17})\.(\d\d?|\d{4,18})$/;
/** ISO 8601 with a day that every month has, which needs no calendar to check. */
const PLAIN_DATE =
  /^[12]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])([T ]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?Z?)?$/;
const NUMBER_FORMS = [String.raw`\.`, ","].map((mark) => {
  const gap = `[${mark === "," ? "." : ","}'’\u00a0\u202f]`;
  // Groups between plain spaces are a telephone number, unless a fraction follows.
  const whole = String.raw`0|[1-9]\d*|[1-9]\d{0,2}(?:${gap}\d{3})+|[1-9]\d{0,2}(?: \d{3})+(?=${mark})|(?=${mark})`;
  return new RegExp(String.raw`^(-?)(${whole})(?:${mark}(\d+))?([eE][+-]?\d{1,3})?$`);
});
/** `(7.25)` and `7.25-`, as accountants write them. Without a fraction these are more often notes and ranges. */
const DEBIT = /^\((.*[.,]\d+)\)$|^(.*[.,]\d+)-$/;

/** A number with a leading zero or plus sign is a code, and so is one too long for any type. */
export function numberReadings(cell: string): Readings | undefined {
  if (PLAIN_INTEGER.test(cell)) return [cell, cell];
  if (PLAIN_FRACTION.test(cell)) return [cell, undefined];
  if (cell.length > MAX_CHARS || !/^[^a-z]+(e[+-]?\d+)?$/i.test(cell)) return undefined;
  const text = cell
    .replace(/[０-９．，－]/g, (wide) => wide.normalize("NFKC"))
    .replace(/^[−–]/, "-")
    .replace(DEBIT, "-$1$2");
  const [point, comma] = NUMBER_FORMS.map((form) => {
    const [, sign, grouped, fraction, exponent = ""] = form.exec(text) ?? [];
    if (grouped === undefined) return undefined;
    const whole = grouped.replace(/\D/g, "") || "0";
    if (whole.length + (fraction?.length ?? 0) > MAX_DECIMAL_DIGITS) return undefined;
    return `${sign}${whole}${fraction === undefined ? "" : `.${fraction}`}${exponent}`;
  });
  return (point ?? comma) === undefined ? undefined : [point, comma];
}

const MONTHS = "january february march april may june july august september october november december".split(" ");
const CLOCK = String.raw`(?:(?:T|,? +)(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)? ?(?<half>[ap]m)? ?${ZONE}?)?`;
const dateForm = (source: string): RegExp => new RegExp(`^${source}${CLOCK}$`, "i");
const SURE_FORMS = [
  String.raw`(?<year>\d{4})[-/](?<month>\d\d?)[-/](?<day>\d\d?)`,
  String.raw`(?<day>\d\d?)\.(?<month>\d\d?)\.(?<year>\d{4})`,
  String.raw`(?<day>\d\d?)[ -](?<month>[a-z]{3,9})[ -](?<year>\d{4})`,
  String.raw`(?<month>[a-z]{3,9})\.? (?<day>\d\d?),? (?<year>\d{4})`,
].map(dateForm);
const EITHER_WAY = dateForm(String.raw`(?<month>\d\d?)[-/](?<day>\d\d?)[-/](?<year>\d{4})`);

type Parts = Readonly<Record<string, string | undefined>>;

export function dateReadings(cell: string, patterns: readonly DatePattern[]): Readings | undefined {
  if (cell.length > MAX_CHARS) return undefined;
  let sure: string | undefined;
  for (const { expression } of patterns) sure ??= isoOf(expression.exec(cell)?.groups);
  sure ??= PLAIN_DATE.test(cell) ? cell.replace(" ", "T") : undefined;
  for (const form of SURE_FORMS) sure ??= isoOf(form.exec(cell)?.groups);
  if (sure !== undefined) return [sure, sure];
  const parts = EITHER_WAY.exec(cell)?.groups;
  if (!parts) return undefined;
  const readings = [isoOf(parts), isoOf({ ...parts, day: parts.month, month: parts.day })] as const;
  return (readings[0] ?? readings[1]) === undefined ? undefined : readings;
}

function isoOf(parts: Parts | undefined): string | undefined {
  if (!parts) return undefined;
  const { year = "", month = "", day = "", hour, minute = "00", second = "00", fraction, half, zone = "" } = parts;
  const two = (value: string | number): string => String(value).padStart(2, "0");
  const monthNumber = Number(month) || MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
  let text = `${year.padStart(4, "20")}-${two(monthNumber)}-${two(day)}`;
  if (hour !== undefined) {
    const hours = half === undefined ? hour : (Number(hour) % 12) + (half.toLowerCase() === "pm" ? 12 : 0);
    text += `T${two(hours)}:${minute}:${second}${fraction === undefined ? "" : `.${fraction}`}${zone}`;
  }
  return microsOfText(text, true) === undefined ? undefined : text;
}

export const isBoolean = (cell: string): boolean => /^(true|false)$/i.test(cell);

/** What people and programs write where a value is missing. It says nothing of the column's type. */
export const isPlaceholder = (cell: string): boolean =>
  /^(n\/?a|null|none|nan|[+-]?inf(inity)?|\\N|--?|#(N\/A|DIV\/0!|VALUE!|REF!|NAME\?|NUM!|NULL!))$/i.test(cell);
