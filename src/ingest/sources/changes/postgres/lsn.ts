// Places in PostgreSQL's write-ahead log.

export type Lsn = bigint;

/** From the form `16/B374D848`. */
export function parseLsn(text: string): Lsn {
  const [high, low] = text.split("/");
  return (BigInt(`0x${high}`) << 32n) | BigInt(`0x${low}`);
}

export function lsnText(lsn: Lsn): string {
  return `${(lsn >> 32n).toString(16)}/${(lsn & 0xffffffffn).toString(16)}`.toUpperCase();
}

export const minLsn = (lsns: readonly Lsn[]): Lsn => lsns.reduce((least, lsn) => (lsn < least ? lsn : least));
export const maxLsn = (lsns: readonly Lsn[]): Lsn => lsns.reduce((most, lsn) => (lsn > most ? lsn : most));

// An idle slot moves on without a Delta commit, so a slot that is ahead of the stored position may be sound, or may have
// been made anew. The slot's own position tells which: records start at multiples of 8, and so does a slot that the
// server has placed, whereas Korvet always confirms the byte before such a place.

/** The nearest place before `lsn` that only Korvet confirms. */
export const marked = (lsn: Lsn): Lsn => (lsn & ~7n) - 1n;
export const isMarked = (lsn: Lsn): boolean => (lsn & 7n) === 7n;
