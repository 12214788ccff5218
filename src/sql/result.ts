export interface ResultColumn {
  /** Several columns may have the same one. */
  readonly name: string;
  /**
   * - `number`: as JSON spells it, with every digit, or `NaN`, `Infinity` or `-Infinity`.
   * - `json`: a boolean or a nested value.
   * - `time`: a date, a time or an interval.
   * - `text`: anything else. Binary is in base64.
   */
  readonly kind: "number" | "json" | "time" | "text";
}

export type ResultRow = readonly (string | null)[];

export interface Result {
  readonly columns: readonly ResultColumn[];
  /** Can be read once. A query may fail after some of its rows. */
  readonly batches: AsyncIterable<readonly ResultRow[]> | Iterable<readonly ResultRow[]>;
}

export function textResult(names: readonly string[], rows: readonly ResultRow[]): Result {
  return { columns: names.map((name) => ({ name, kind: "text" })), batches: [rows] };
}
