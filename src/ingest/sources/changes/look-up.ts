import { present } from "../../../base/assert.ts";
import type { Duck } from "../../../delta/duck.ts";
import { quoteName, valueText } from "../../../delta/duck-text.ts";
import type { JdbcColumn } from "../jdbc/columns.ts";
import type { JdbcSource } from "../jdbc/jdbc-source.ts";
import type { KeyedTable } from "./capture.ts";
import type { LookUp } from "./change-buffer.ts";

/** The most that Oracle takes in one list. */
const KEYS_PER_QUERY = 1000;

type KeyText = readonly (string | null)[];

/** The columns by which a table's changes apply. */
function keyColumnsOf({ columns, changeKeys }: KeyedTable): JdbcColumn[] {
  return columns.filter(({ field }) => changeKeys.includes(field.name));
}

/** As the database spells them. */
export const sourceKeysOf = (table: KeyedTable): string[] => keyColumnsOf(table).map(({ name }) => name);

export function lookUpIn(database: JdbcSource, table: KeyedTable, duck: Duck): LookUp {
  const columns = keyColumnsOf(table);
  return async function* (keys) {
    const texts = columns.map(({ field }) => valueText(quoteName(field.name), field.type));
    const result = await duck.connected((connection) =>
      connection.run(`SELECT ${texts.join(", ")} FROM (${keys.sql})`),
    );
    for await (const page of result.yieldRowsJs()) {
      while (page.length > 0) {
        yield* database.readWhere(
          table.name,
          predicateOf(database, columns, page.splice(0, KEYS_PER_QUERY) as KeyText[]),
        );
      }
    }
  };
}

function predicateOf(database: JdbcSource, columns: readonly JdbcColumn[], keys: readonly KeyText[]): string {
  const names = columns.map(({ name }) => database.quoteName(name));
  const literalOf = (text: string, at: number): string => database.literal(present(columns[at], "a key column"), text);
  const literals = keys.map((key) => key.map((text, at) => (text === null ? null : literalOf(text, at))));
  if (names.length === 1 && !literals.flat().includes(null)) return `${names[0]} IN (${literals.join(", ")})`;
  const matches = literals.map((key) =>
    key.map((value, at) => `${names[at]} ${value === null ? "IS NULL" : `= ${value}`}`),
  );
  return matches.map((parts) => `(${parts.join(" AND ")})`).join(" OR ");
}
