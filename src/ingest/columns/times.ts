// Dates and times as JSON spells them. Each function gives `undefined` where it would have to guess or round.
import type { Numeral } from "./numeral.ts";

const ISO =
  /^(\d{4})-(\d\d)-(\d\d)(?:[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,6})0*)?)? ?(?:Z|UTC|GMT|([+-])([01]\d):?([0-5]\d)?)?)?$/i;
const DAY_MICROS = 86_400_000_000n;
const FIRST_MICROS = BigInt(Date.parse("0001-01-01T00:00:00Z")) * 1000n;
const END_MICROS = BigInt(Date.parse("+010000-01-01T00:00:00Z")) * 1000n;

/** Text without an offset is in UTC. A column without a zone takes no other offset, having nowhere to keep it. */
export function microsOfText(text: string, keepsZone: boolean): bigint | undefined {
  const match = ISO.exec(text);
  if (!match) return undefined;
  const part = (index: number): number => Number(match[index] ?? 0);
  const offsetMinutes = (match[8] === "-" ? -1 : 1) * (part(9) * 60 + part(10));
  const day = new Date(0);
  day.setUTCFullYear(part(1), part(2) - 1, part(3));
  if (day.getUTCMonth() !== part(2) - 1 || (offsetMinutes !== 0 && !keepsZone)) return undefined;
  const seconds = day.getTime() / 1000 + (part(4) * 60 + part(5) - offsetMinutes) * 60 + part(6);
  const micros = BigInt(seconds) * 1_000_000n + BigInt((match[7] ?? "").padEnd(6, "0"));
  return FIRST_MICROS <= micros && micros < END_MICROS ? micros : undefined;
}

/** Seconds, milliseconds, microseconds or nanoseconds since 1970: whichever gives a year from 1973 to 2286. */
export function microsOfEpoch(numeral: Numeral): bigint | undefined {
  const { integerDigits, scale } = numeral;
  if (integerDigits === 0 && scale === 0) return 0n;
  if (integerDigits < 9 || integerDigits > 19 || integerDigits % 3 === 2 || scale > 6) return undefined;
  const digits = BigInt(numeral.plainText().replace(".", ""));
  const shift = 15 - 3 * Math.floor(integerDigits / 3) - scale;
  const unit = 10n ** BigInt(Math.abs(shift));
  if (digits < 0n || (shift < 0 && digits % unit !== 0n)) return undefined;
  return shift < 0 ? digits / unit : digits * unit;
}

/** Days since 1970, as Kafka Connect and Avro write a date. */
export function microsOfDays(numeral: Numeral): bigint | undefined {
  return numeral.isBare && numeral.integerDigits <= 5 ? BigInt(numeral.text()) * DAY_MICROS : undefined;
}

export function dateText(micros: bigint): string | undefined {
  return micros % DAY_MICROS === 0n ? new Date(Number(micros / 1000n)).toISOString().slice(0, 10) : undefined;
}
