// What the log proves about a column in a file, whichever engine wrote it.
import type { FileStats } from "../../delta/data/file-stats.ts";
import type { PrimitiveType } from "../../delta/schema.ts";

/** What is left out is unknown. */
export interface ColumnFacts {
  /** Times may be off by up to a millisecond, and the greatest string may go on after `max`. */
  readonly min?: string | undefined;
  readonly max?: string | undefined;
  readonly mayHaveNulls: boolean;
  readonly mayHaveValues: boolean;
}

export function partitionFacts(value: string | null): ColumnFacts {
  if (value === null) return { mayHaveNulls: true, mayHaveValues: false };
  return { min: value, max: value, mayHaveNulls: false, mayHaveValues: true };
}

export function statsFacts(stats: FileStats, name: string, type: PrimitiveType): ColumnFacts {
  const { min, max, nullCount } = stats.column(name);
  return {
    min: trusted(min, type),
    max: trusted(type === "string" ? max?.replace(MARKS_OF_A_CUT, "") : max, type),
    mayHaveNulls: nullCount !== 0,
    mayHaveValues: nullCount === undefined || nullCount !== stats.numRecords,
  };
}

/** Spark ends a string that it has cut with a high character, and half of a surrogate pair becomes a question mark. */
const MARKS_OF_A_CUT = /[?\x7f\ufffd\u{10ffff}]{1,2}$/u;
/** Before then, engines disagree on calendars and on zones whose offsets had seconds. */
const RECENT = String.raw`^(19[89]|[2-9]\d\d)\d-\d\d-\d\d`;
const CLOCK = String.raw`[T ]\d\d:\d\d:\d\d(\.\d+)?`;
const WHOLE = /^-?\d+$/;

/** Floats are absent, as writers leave NaN out of the bounds, and decimals, as some pass them through a double. */
const TRUSTED: Partial<Record<PrimitiveType, RegExp>> = {
  byte: WHOLE,
  short: WHOLE,
  integer: WHOLE,
  long: WHOLE,
  string: /^[^\p{Surrogate}\ufffd]*$/u,
  date: new RegExp(`${RECENT}$`),
  timestamp: new RegExp(String.raw`${RECENT}${CLOCK}(Z|[+-]\d\d:\d\d)$`),
  timestamp_ntz: new RegExp(`${RECENT}${CLOCK}Z?$`),
};

function trusted(bound: string | undefined, type: PrimitiveType): string | undefined {
  return bound !== undefined && TRUSTED[type]?.test(bound) ? bound : undefined;
}
