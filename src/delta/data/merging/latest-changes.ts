import { present } from "../../../base/assert.ts";
import { UserError } from "../../../base/user-error.ts";
import { quoteName, quoteText, valueText } from "../../duck-text.ts";
import { ChangeColumn, type Changes } from "../../rows.ts";
import { fieldNamed, struct } from "../../schema.ts";
import { columnList, conformed, converted, member } from "../conform.ts";
import { agreeIn, type Merge } from "./job.ts";
import { probe } from "./probe.ts";

const { action, order, kept, keptFrom } = ChangeColumn;

/**
 * SQL for the changes that count: every insert, and the last upsert or delete of each key. It has the table's
 * columns, with kept values filled in, the action, and a unique `_korvet_change`.
 */
export async function latestChanges(merge: Merge, changes: Changes): Promise<string> {
  const { definition, keys, tables } = merge;
  const staged = await tables.spool(`
    SELECT ${conformed(changes.schema, definition.schema)}, ${action}, ${order},
      ${changes.keepsValues ? `${kept}, ${keptFrom},` : ""} row_number() OVER () AS _korvet_change
    FROM (${changes.sql})`);
  // Only keys pass through the aggregate, so that its size does not depend on the width of rows.
  const keyList = columnList(struct(keys));
  const superseded = await tables.create(`
    SELECT _korvet_change FROM ${staged} AS each JOIN (
      SELECT ${keyList}, arg_max(_korvet_change, coalesce(${order}, 0)) AS _korvet_last FROM ${staged}
      WHERE ${action} <> 'insert' GROUP BY ${keyList} HAVING count(*) > 1
    ) AS repeated ON ${agreeIn(keys, "each", "repeated")}
    WHERE ${action} <> 'insert' AND _korvet_change <> _korvet_last`);
  const latest = `(FROM ${staged} ANTI JOIN ${superseded} USING (_korvet_change))`;
  return changes.keepsValues ? withKeptValues(merge, changes, latest) : latest;
}

async function withKeptValues(merge: Merge, changes: Changes, staged: string): Promise<string> {
  const { site, definition, keys, tables } = merge;
  const named = await site.duck.all<{ name: string }>(
    `SELECT DISTINCT unnest(${kept}) AS name FROM ${staged} WHERE ${action} <> 'delete'`,
  );
  const names = named.map(({ name }) => name).filter((name) => fieldNamed(definition.schema, name));
  if (names.length === 0) return staged;
  const keepsAny = (of: readonly string[]): string => `list_has_any(${kept}, [${of.map(quoteText).join(", ")}])`;
  const spellings = (column: string): string[] => names.filter((name) => name.toLowerCase() === column.toLowerCase());
  const columns = definition.schema.fields.filter(({ name }) => spellings(name).length > 0);

  const sourceKeys = keys.map(({ name, type }) => {
    const source = present(fieldNamed(changes.schema, name), "a key column");
    const other = converted(member(keptFrom, source.name), source.type, type, name);
    return `CASE WHEN ${keptFrom} IS NULL THEN ${quoteName(name)} ELSE ${other} END AS ${quoteName(name)}`;
  });
  const wanted = await tables.create(`
    SELECT ${sourceKeys.join(", ")}, _korvet_change, ${kept} FROM ${staged}
    WHERE ${action} <> 'delete' AND ${keepsAny(names)}`);
  const values = columns.map(({ name }) => `stored.${quoteName(name)}`);
  const found = await probe(merge, wanted, columns, `wanted._korvet_change, ${values.join(", ")}`);
  await checkAllFound(merge, wanted, found);

  // A table that was appended to may hold a key several times. The row that came last gives the values.
  await site.duck.run(`
    DELETE FROM ${found} USING (
      SELECT _korvet_change AS change, max((_korvet_file, _korvet_position)) AS place FROM ${found}
      GROUP BY 1 HAVING count(*) > 1) AS last
    WHERE _korvet_change = last.change AND (_korvet_file, _korvet_position) <> last.place`);
  const filled = columns.map(({ name }) => {
    const column = quoteName(name);
    return `CASE WHEN ${keepsAny(spellings(name))} THEN found.${column} ELSE staged.${column} END AS ${column}`;
  });
  const resolved = await tables.spool(`
    SELECT staged.* REPLACE (${filled.join(", ")})
    FROM ${staged} AS staged LEFT JOIN ${found} AS found ON found._korvet_change = staged._korvet_change`);
  await tables.drop(wanted, found);
  return resolved;
}

async function checkAllFound({ site, keys }: Merge, wanted: string, found: string): Promise<void> {
  const key = keys.map(
    ({ name, type }) => `${quoteText(`${name} = `)} || coalesce(${valueText(quoteName(name), type)}, 'NULL')`,
  );
  const [lost] = await site.duck.all<{ key: string; columns: string[] }>(`
    SELECT concat_ws(', ', ${key.join(", ")}) AS key, ${kept} AS columns
    FROM ${wanted} ANTI JOIN ${found} USING (_korvet_change) LIMIT 1`);
  if (!lost) return;
  throw new UserError(
    `A change leaves ${lost.columns.join(", ")} as it was in the row with ${lost.key}, but the table has no such row.`,
    "Load the table again with --full-refresh.",
  );
}
