import type { Duck } from "../../delta/duck.ts";
import { quoteName, quoteText } from "../../delta/duck-text.ts";
import type { GathererParts } from "./gatherer.ts";
import type { Extent } from "./number-slot.ts";
import { type Step, type StructSlot, slotsBelow } from "./slots.ts";

const NOTHING: Extent = { integerDigits: 0, scale: 0, fitsDouble: true };

/** Reads from the table each column that a record waits to widen, so that the new type holds its values too. */
export async function checkStoredNumbers(root: StructSlot, { duck, target }: GathererParts): Promise<void> {
  for (const { slot, path } of slotsBelow(root)) {
    const [column, ...steps] = path;
    if (slot.kind !== "number" || !slot.wantsCheck || typeof column !== "string") continue;
    if (target.isAppendOnly?.()) {
      slot.fix();
      continue;
    }
    const rows = await target.rows([column]);
    try {
      slot.checked(rows ? await extentOf(duck, `SELECT ${quoteName(column)} AS v FROM (${rows.sql})`, steps) : NOTHING);
    } finally {
      await rows?.release();
    }
  }
}

/** Says that the table has, or is about to have, values in every column. */
export function markStored(root: StructSlot): void {
  for (const { slot } of slotsBelow(root)) if (slot.kind === "number") slot.isUnchecked = true;
}

/** A double counts as its shortest text, which is what the JSON said. One that DuckDB misprints keeps its extent. */
async function extentOf(duck: Duck, columnSql: string, steps: readonly Step[]): Promise<Extent> {
  const values = steps.reduce<string>((sql, step) => `SELECT ${stepSql(step)} AS v FROM (${sql})`, columnSql);
  const [extent = NOTHING] = await duck.all<Extent>(`
    SELECT
      coalesce(max(if(isfinite(v::DOUBLE), length(ltrim(split_part(digits, '.', 1), '-0')) + exponent, 999)), 0)::INT
        AS integerDigits,
      coalesce(max(length(rtrim(split_part(digits, '.', 2), '0')) - exponent), 0)::INT AS scale,
      coalesce(bool_and(try_cast(v AS BIGINT) BETWEEN ${-(2 ** 53)} AND ${2 ** 53}), true) AS fitsDouble
    FROM (
      SELECT v, split_part(v::VARCHAR, 'e', 1) AS digits,
        coalesce(try_cast(split_part(v::VARCHAR, 'e', 2) AS INT), 0) AS exponent
      FROM (${values}) WHERE v IS NOT NULL
    )`);
  return extent;
}

function stepSql(step: Step): string {
  if (typeof step === "string") return `v[${quoteText(step)}]`;
  return step.keyType === undefined ? "unnest(v)" : "unnest(map_values(v))";
}
