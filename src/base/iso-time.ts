// Dates and times in ISO 8601. What would have to be guessed or rounded gives `undefined`.
const ISO =
  /^(\d{4})-(\d\d)-(\d\d)(?:[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,6})0*)?)? ?(?:Z|UTC|GMT|([+-])([01]\d):?([0-5]\d)?)?)?$/i;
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
