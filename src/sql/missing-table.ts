import { distance } from "fastest-levenshtein";
import { ApiError } from "../base/api-error.ts";
import { fullName, type TableName } from "../base/table-name.ts";
import type { Session } from "./session.ts";

/** Suggests the nearest of the names that the user may see. */
export async function missingTable({ catalog }: Session, wanted: TableName): Promise<ApiError> {
  const unlessRefused = (error: unknown): never[] => {
    if (error instanceof ApiError) return [];
    throw error;
  };
  const names: TableName[] = [];
  for (const { name } of await catalog.list("catalog").catch(unlessRefused)) {
    for (const schema of await catalog.list("schema", name).catch(unlessRefused)) {
      const tables = await catalog.list("table", `${name}.${schema.name}`).catch(unlessRefused);
      for (const table of tables) names.push({ catalog: name, schema: schema.name, table: table.name });
    }
  }
  const typos = (name: TableName): number => distance(name.table, wanted.table);
  const edits = (name: TableName): number => distance(fullName(name), fullName(wanted));
  const [nearest] = names.sort((a, b) => typos(a) - typos(b) || edits(a) - edits(b));
  return new ApiError(
    "TABLE_NOT_FOUND",
    `There is no table ${fullName(wanted)}.`,
    nearest
      ? `The nearest name is ${fullName(nearest)}. SHOW TABLES lists the others.`
      : "You can see no table yet. Set delta.table on a topic and wait for its first commit, ask for a grant, or query a folder as delta.'path'.",
  );
}
