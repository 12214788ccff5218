import type { AddFile, Draft, Snapshot, TableDefinition, TableSite } from "../table.ts";
import { hasFeed, writeInserts } from "./change-feed.ts";
import { type ReshapeOptions, reshape } from "./reshape.ts";

/** Adds files that were written under `definition`. If that retypes or drops a column, the stored rows are rewritten. */
export async function draftAppend(
  site: TableSite,
  base: Snapshot | undefined,
  definition: TableDefinition,
  added: readonly AddFile[],
  options: ReshapeOptions = {},
): Promise<Draft> {
  const reshaped = base && (await reshape(site, base, definition, options));
  if (!reshaped) return { operation: "WRITE", definition, added, removed: [], readsTable: false };

  const draft = draftOverwrite(base, definition, [...reshaped.files, ...added]);
  if (reshaped.changesRows || !hasFeed(definition)) return draft;
  return { ...draft, changeFiles: await writeInserts(site, definition, added) };
}

export function draftOverwrite(
  base: Snapshot | undefined,
  definition: TableDefinition,
  added: readonly AddFile[],
): Draft {
  return { operation: "WRITE", definition, added, removed: base?.files ?? [], readsTable: true };
}
