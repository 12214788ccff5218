// How the text of a database's value becomes a value of a Delta type, exactly or not at all.
import { MAX_DECIMAL_DIGITS } from "../../../base/decimals.ts";
import { refusalSql } from "../../../delta/duck-refusal.ts";
import { duckType, quoteText } from "../../../delta/duck-text.ts";
import { type DataType, decimal, decimalOf, type PrimitiveType, sparkName, sparkType } from "../../../delta/schema.ts";

/** What a table can be cut on. A timestamp has no zone, and an instant has one. */
export type CutKind = "number" | "date" | "timestamp" | "instant";

export interface ColumnType {
  readonly type: DataType;
  /** DuckDB's expression for the value, from one for its text. It refuses a value that does not fit, naming `column`. */
  fromText(sql: string, column: string): string;
  readonly cut?: CutKind;
  /** The scale that the database declares for a decimal, or for an array's decimals. It may be negative. */
  readonly declaredScale?: number;
  /** The database's expression for the text, from the quoted name, where the driver would spoil the value. */
  select?(quoted: string): string;
  /** The database's expression for a value of just this type, where the plain literal would not equal it. */
  readonly narrow?: (literal: string) => string;
  /** The same column as the type that `customSchema` asks for, if it can be that. Any column can be a string. */
  as?(wanted: DataType): ColumnType | undefined;
}

export interface TypedColumn {
  /** As the database spells it. */
  readonly name: string;
  /** The database's name for the type, in lower case and without sizes. */
  readonly sourceType: string;
  /** Whether the type is a user's or an extension's, which may have the name of a built-in one. */
  readonly isUserType?: boolean;
  /** Of the seconds of a time. */
  readonly fractionDigits?: number;
  readonly type: ColumnType;
}

/** An expression that gives `value`, and refuses text for which `value` is NULL. */
export function orRefused(text: string, value: string, column: string, type: DataType, remedy = ""): string {
  return `CASE WHEN ${text} IS NOT NULL THEN coalesce(${value}, ${refused(text, column, type, remedy)}) END`;
}

/** An expression that fails, naming the value by `text`. */
export function refused(text: string, column: string, type: DataType, remedy = ""): string {
  const problem = `${quoteText(`Column ${column} has the value `)} || left(${text}, 60) || ${quoteText(`, which ${sparkType(type)} cannot hold.`)}`;
  const fix = `Keep it as text with customSchema: "${sparkName(column)} STRING"${remedy}, or convert it in a query.`;
  return refusalSql(problem, fix);
}

export const STRING: ColumnType = { type: "string", fromText: (sql) => sql };

/** From `\x` and hex digits. */
export const BINARY: ColumnType = { type: "binary", fromText: (sql) => `unhex(substr(${sql}, 3))` };

/** From `t` and `f`. */
export const BOOLEAN: ColumnType = { type: "boolean", fromText: (sql) => `(${sql} = 't')` };

const WHOLE: readonly DataType[] = ["byte", "short", "integer", "long"];

/** A number whose every value has a place in `type`, but for NaN and the infinities in a decimal. */
export function numberType(type: PrimitiveType): ColumnType {
  const fromText = (sql: string, column: string): string =>
    decimalOf(type)
      ? orRefused(sql, `TRY_CAST(${sql} AS ${duckType(type)})`, column, type)
      : `CAST(${sql} AS ${duckType(type)})`;
  return { type, fromText, cut: "number", as: checkedNumber };
}

/** A number that may have more digits than `type`, on either side of the point. A cast alone would round it. */
function checkedNumber(type: DataType): ColumnType | undefined {
  if (type === "double") return numberType(type);
  const scale = WHOLE.includes(type) ? 0 : decimalOf(type)?.scale;
  if (scale === undefined) return undefined;
  const fromText = (sql: string, column: string): string => {
    const value = `CASE WHEN NOT regexp_matches(${sql}, '[eE]|\\.\\d{${scale}}\\d*[1-9]') THEN TRY_CAST(${sql} AS ${duckType(type)}) END`;
    return orRefused(sql, value, column, type, ", give another DECIMAL or DOUBLE there");
  };
  return { type, fromText, cut: "number", as: checkedNumber };
}

/** A decimal with no declared size, as Spark reads it. */
export function unsizedDecimal(scale: number): ColumnType {
  return checkedNumber(decimal(MAX_DECIMAL_DIGITS, scale)) ?? STRING;
}

/** The scale may be negative or above the precision. Past Delta's 38 digits, only text is exact. */
export function sizedDecimal(precision: number, scale: number): ColumnType {
  const digits = scale < 0 ? precision - scale : Math.max(precision, scale);
  const type = digits > MAX_DECIMAL_DIGITS ? STRING : numberType(decimal(digits, Math.max(scale, 0)));
  return { ...type, cut: "number", as: checkedNumber, declaredScale: scale };
}

/** Delta's years run from 1 to 9999. */
const hasDeltaYear = (sql: string): string =>
  `${sql} >= '0001' AND instr(${sql}, '-') = 5 AND NOT suffix(${sql}, 'BC')`;

export const DATE: ColumnType = {
  type: "date",
  cut: "date",
  fromText: (sql, column) =>
    orRefused(sql, `CASE WHEN ${hasDeltaYear(sql)} THEN TRY_CAST(${sql} AS DATE) END`, column, "date"),
};

/** What a time's text says: a day and time with no zone or in UTC, one with an offset, or a time since 1970-01-01. */
type TimeText = "timestamp" | "utc" | "offset" | "time" | "time with offset";

/** `fractionDigits` above 6 are finer than Delta's microseconds. */
export function timeType(text: TimeText, preferNtz: boolean, fractionDigits = 6): ColumnType {
  const isZoned = text !== "timestamp" && text !== "time";
  const type = preferNtz && !isZoned ? "timestamp_ntz" : "timestamp";
  const fromText = (sql: string, column: string): string => {
    const value = timeSql(text, sql);
    const exact =
      fractionDigits > 6 ? `CASE WHEN NOT regexp_matches(${sql}, '\\.\\d{6}\\d*[1-9]') THEN ${value} END` : value;
    // A cast to TIMESTAMPTZ would ask the calendar about every value.
    const typed = type === "timestamp" && !text.endsWith("offset") ? `make_timestamptz(epoch_us(${exact}))` : exact;
    const remedy = fractionDigits > 6 ? `, cut it to microseconds with ${sparkType(type)} there` : "";
    return orRefused(sql, typed, column, type, remedy);
  };
  const as = (wanted: DataType): ColumnType | undefined =>
    wanted === "timestamp" || (wanted === "timestamp_ntz" && !isZoned)
      ? timeType(text, wanted !== "timestamp")
      : undefined;
  return {
    type,
    fromText,
    as,
    ...(!text.startsWith("time ") && text !== "time" && { cut: isZoned ? "instant" : "timestamp" }),
  };
}

function timeSql(text: TimeText, sql: string): string {
  if (text === "time") return `(TIMESTAMP '1970-01-01' + TRY_CAST(${sql} AS INTERVAL))`;
  if (text === "time with offset") return `TRY_CAST('1970-01-01 ' || ${sql} AS TIMESTAMPTZ)`;
  return `CASE WHEN ${hasDeltaYear(sql)} THEN TRY_CAST(${sql} AS ${text === "offset" ? "TIMESTAMPTZ" : "TIMESTAMP"}) END`;
}

export const selectedAs = (type: ColumnType, select: (quoted: string) => string): ColumnType => ({ ...type, select });

/** The column as the type that `customSchema` asks for, or `undefined` if it cannot be that. */
export function retyped(column: ColumnType, wanted: DataType): ColumnType | undefined {
  const other = wanted === "string" ? STRING : column.as?.(wanted);
  if (other) return { ...column, type: other.type, fromText: (sql, name) => other.fromText(sql, name) };
  return sparkType(wanted) === sparkType(column.type) ? column : undefined;
}
