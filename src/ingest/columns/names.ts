import { legalName } from "../../delta/schema.ts";

/** What Delta's change data feed adds to a table's columns. */
export const FEED_COLUMNS = ["_change_type", "_commit_version", "_commit_timestamp"];

/** Equal for names that any engine takes for one when it ignores letter case. */
export const folded = (name: string): string => name.toUpperCase().toLowerCase().replaceAll("i\u0307", "i");

/** A JSON name as a column's, which Delta allows and SQL does not take for a path. */
export function columnName(jsonName: string): string {
  return legalName(jsonName)
    .replace(/[.`\p{Cc}]/gu, "_")
    .replace(/^_korvet_/i, "json$&");
}

/** The name, or the first of `name_2`, `name_3` and so on that is not among the folded names. */
export function freeName(name: string, taken: ReadonlySet<string>): string {
  let candidate = name;
  for (let number = 2; taken.has(folded(candidate)); number++) candidate = `${name}_${number}`;
  return candidate;
}
