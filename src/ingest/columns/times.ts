// Dates and times as JSON spells them. Each function gives `undefined` where it would have to guess or round.
import type { Numeral } from "./numeral.ts";

const DAY_MICROS = 86_400_000_000n;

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
