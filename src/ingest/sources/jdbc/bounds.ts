// Bounds and cuts as Spark counts them: whole numbers, days since 1970, or microseconds since 1970 in UTC.
import type { CutKind } from "./column-types.ts";

const DAY_MICROS = 86_400_000_000n;
const MONTHS = "january february march april may june july august september october november december".split(" ");
const TIME =
  /(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?([AP]M)? ?(?:Z|UTC|GMT|([+-])(\d\d?):?(\d\d)?)?$/i;

/** `undefined` if the text is not one value of the kind. A fraction is dropped, as a bound filters nothing. */
export function parseBound(kind: CutKind, typed: string): bigint | undefined {
  const text = typed.trim();
  if (kind === "number") return parseWhole(text);
  const micros = parseMicros(text);
  if (micros === undefined || kind !== "date") return micros;
  return floorDivide(micros, DAY_MICROS);
}

export function boundText(kind: CutKind, value: bigint): string {
  if (kind === "number") return String(value);
  const micros = kind === "date" ? value * DAY_MICROS : value;
  const seconds = floorDivide(micros, 1_000_000n);
  const iso = new Date(Number(seconds) * 1000).toISOString();
  if (kind === "date") return iso.slice(0, 10);
  const fraction = `.${String(micros - seconds * 1_000_000n).padStart(6, "0")}`.replace(/\.?0*$/, "");
  return `${iso.slice(0, 10)} ${iso.slice(11, 19)}${fraction}`;
}

function floorDivide(dividend: bigint, divisor: bigint): bigint {
  return dividend / divisor - (dividend % divisor < 0n ? 1n : 0n);
}

function parseWhole(text: string): bigint | undefined {
  const grouped = /^[+-]?\d{1,3}([,_ ]\d{3})+(\.\d*)?$/.test(text) ? text.replace(/[,_ ]/g, "") : text;
  const [, sign, whole, fraction = "", exponent = "0"] =
    /^([+-]?)(?=\.?\d)(\d{0,80})(?:\.(\d*))?(?:e\+?(\d\d?))?$/i.exec(grouped) ?? [];
  if (whole === undefined) return undefined;
  const size = BigInt(whole + fraction.padEnd(Number(exponent), "0").slice(0, Number(exponent)));
  return sign === "-" ? -size : size;
}

function parseMicros(text: string): bigint | undefined {
  const time = TIME.exec(text);
  const dayMs = parseDayMs(text.slice(0, time?.index));
  if (dayMs === undefined) return undefined;
  const [, hour = "0", minute = "0", second = "0", fraction = "", half, sign, zoneHour = "0", zoneMinute = "0"] =
    time ?? [];
  if (Number(hour) > (half ? 12 : 23) || Number(minute) > 59 || Number(second) > 59) return undefined;
  const hours = half ? (Number(hour) % 12) + (half.toUpperCase() === "PM" ? 12 : 0) : Number(hour);
  const zoneMinutes = (Number(zoneHour) * 60 + Number(zoneMinute)) * (sign === "-" ? -1 : 1);
  const ms = dayMs + ((hours * 60 + Number(minute) - zoneMinutes) * 60 + Number(second)) * 1000;
  return BigInt(ms) * 1000n + BigInt(fraction.padEnd(6, "0").slice(0, 6));
}

function parseDayMs(text: string): number | undefined {
  const parts = text.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3").split(/[-/., ]+/);
  const [first = "", second = "1", third = "1"] = parts;
  if (parts.length > 3) return undefined;
  if (/^\d{4}$/.test(first)) return dayMs(first, second, third);
  // With the year last, the day may be first or second: it must be clear which.
  const readings = new Set([dayMs(third, second, first), dayMs(third, first, second)].filter((ms) => ms !== undefined));
  return readings.size === 1 ? [...readings][0] : undefined;
}

function dayMs(year: string, month: string, day: string): number | undefined {
  const named = month.length < 3 ? -1 : MONTHS.findIndex((name) => name.startsWith(month.toLowerCase()));
  const iso = `${year}-${(named < 0 ? month : String(named + 1)).padStart(2, "0")}-${day.padStart(2, "0")}`;
  const date = new Date(`${iso}T00:00:00Z`);
  return /^(?!0000)\d{4}-\d\d-\d\d$/.test(iso) && date.toJSON()?.startsWith(iso) ? date.getTime() : undefined;
}
