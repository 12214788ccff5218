import { datePattern } from "../../../../csv/date-pattern.ts";
import type { CsvSettings } from "../../../../csv/settings.ts";
import type { Options } from "../../../options.ts";
import { advice, spelling } from "../../option-readers.ts";

const MAX_COLUMNS = 1000;
const DATE_OPTIONS = ["dateFormat", "timestampFormat", "timestampNTZFormat"];
const CSV_ONLY = ["header", "sep", "delimiter", "quote", "escape", "comment", "skipRows", "nullValue", "locale"];

export function csvSettingsOf(options: Options, format: string | undefined): CsvSettings {
  if (format !== undefined && format !== "csv") {
    for (const name of CSV_ONLY) options.ignore(name, "it is for CSV");
    for (const name of DATE_OPTIONS) options.refuse(name, "outside CSV, a declared date or time is read as ISO 8601");
  }
  const separatorOption = spelling(options, "sep", "delimiter");
  const separator = options
    .text(separatorOption)
    ?.replace(/\\t|^tab$/gi, "\t")
    .replace(/\\u([0-9a-f]{4})/gi, fromHex);
  if (separator === "" || /[\r\n]/.test(separator ?? "")) {
    throw options.error(separatorOption, `${separatorOption} is empty, or a line end.`, 'Put it in quotes, as in "|".');
  }
  return {
    hasHeader: options.boolean("header"),
    separator,
    escape: characterOf(options, "escape"),
    quote: characterOf(options, "quote") ?? '"',
    comment: characterOf(options, "comment") || undefined,
    skipRows: options.integer("skipRows", 0),
    nullValue: options.text("nullValue"),
    trimsStart: options.boolean("ignoreLeadingWhiteSpace") ?? true,
    trimsEnd: options.boolean("ignoreTrailingWhiteSpace") ?? true,
    infersTypes: options.boolean("inferSchema") ?? true,
    hasDecimalComma: decimalCommaOf(options),
    datePatterns: DATE_OPTIONS.flatMap((name) => {
      const text = options.text(name);
      const pattern = text === undefined ? [] : datePattern(text);
      if (pattern) return pattern;
      const fix = "Give year, month and day with the letters y M d H h m s S a X Z, as in dd/MM/yyyy HH:mm:ss.";
      throw options.error(name, `${name} cannot be "${text}".`, fix);
    }),
    maxColumns: MAX_COLUMNS,
    advice,
  };
}

const fromHex = (_: string, digits: string): string => String.fromCharCode(Number.parseInt(digits, 16));

function characterOf(options: Options, name: string): string | undefined {
  const text = options
    .text(name)
    ?.replace(/^\\\\$/, "\\")
    .replace(/^(\0|\\u0000)$/, "");
  if (text === undefined || text.length <= 1) return text;
  throw options.error(name, `${name} cannot be "${text}".`, "Give one character.");
}

function decimalCommaOf(options: Options): boolean | undefined {
  const tag = options.text("locale")?.trim().replaceAll("_", "-");
  if (tag === undefined) return undefined;
  const isKnown =
    /^[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2})?$/i.test(tag) && Intl.NumberFormat.supportedLocalesOf(tag).length > 0;
  if (isKnown) return new Intl.NumberFormat(tag).format(0.5).includes(",");
  throw options.error("locale", `There is no locale "${tag}".`, "Give a language tag, such as en-US or de-DE.");
}
