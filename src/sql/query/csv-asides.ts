// A row of units below a CSV file's header, or of totals at its end. Taken for data, the one makes text of the numbers
// and the other doubles their sums. Yet "Total" may be a name, so the query has to say what such rows are.
import { UserError } from "../../base/user-error.ts";
import { TOTAL } from "../../csv/survey.ts";
import type { Duck } from "../../delta/duck.ts";
import { quoteName, quoteText } from "../../delta/duck-text.ts";
import type { Column } from "./exact-values.ts";
import type { FileCall } from "./file-calls.ts";

export type AsideRule = "refuse" | "skip" | "keep";

export const ASIDES_OPTION = "units_and_totals";
const FIX = `Give read_files ${ASIDES_OPTION} => 'skip' to leave such rows out, or 'keep' to read them as data.`;

export function asideRuleOf({ options }: FileCall): AsideRule {
  const given = options.get(ASIDES_OPTION);
  if (!given) return "refuse";
  const rule = given.map(({ value }) => value.toLowerCase()).join(" ");
  if (rule === "skip" || rule === "keep") return rule;
  throw new UserError(`${ASIDES_OPTION} cannot be "${rule.slice(0, 40)}".`, FIX);
}

export const unsettledAside = (key: string, row: number): UserError =>
  new UserError(`Row ${row} of ${key} seems to hold units or totals, which would spoil counts and sums.`, FIX);

/** Whether any cell of `table` is the label of a row of totals. */
export async function hasTotalsLabel(duck: Duck, table: string): Promise<boolean> {
  const columns = await duck.all<Column>(`DESCRIBE ${table}`);
  const isLabel = columns
    .filter(({ column_type }) => column_type === "VARCHAR")
    .map(({ column_name }) => `regexp_matches(${quoteName(column_name)}, ${quoteText(TOTAL.source)}, 'i')`);
  if (isLabel.length === 0) return false;
  return (await duck.all(`SELECT 1 FROM ${table} WHERE ${isLabel.join(" OR ")} LIMIT 1`)).length > 0;
}
