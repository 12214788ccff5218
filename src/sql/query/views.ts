// One view for each table and version that a query reads, so that all its mentions of a table see the same commit.
import { fullName } from "../../base/table-name.ts";
import { checkReadable } from "../../delta/commits/features.ts";
import { scan } from "../../delta/data/scan.ts";
import type { Rows } from "../../delta/rows.ts";
import type { AddFile } from "../../delta/table.ts";
import { normalLocation, parseLocation } from "../../objects/location.ts";
import { liveRows, NoTableAtPath, type OpenTable, openTable } from "../open-table.ts";
import type { Session } from "../session.ts";
import { filesNeeded, onlyCounts } from "./needs.ts";
import type { Reference } from "./references.ts";

export interface View {
  /** DuckDB may quote it in a column's name or an error, so it is what the user calls the table. */
  readonly name: string;
  readonly table: OpenTable;
  readonly references: Reference[];
}

const DATA_FILE = /\.(csv|tsv|json|jsonl|ndjson|parquet)(\.gz|\.zst)?$/i;

/** Has no view for a local data file, which DuckDB reads by itself. */
export async function viewsFor(session: Session, references: readonly Reference[]): Promise<View[]> {
  const views = new Map<string, View>();
  for (const reference of references) {
    const { address, version } = reference;
    const label = address.kind === "name" ? fullName(address.name) : normalLocation(address.path);
    const key = version === undefined ? label : `${label} VERSION AS OF ${version}`;
    if (!views.has(key)) {
      const table = await openTable(session, address, version).catch((error: unknown) => {
        if (!(error instanceof NoTableAtPath && mayBeDataFile(reference))) throw error;
      });
      if (!table) continue;
      checkReadable(table.snapshot, table.site.objects.url);
      // Paths can differ in case alone, and views cannot.
      const isTaken = [...views.keys()].some((other) => other.toLowerCase() === key.toLowerCase());
      views.set(key, { name: isTaken ? `${key} (${views.size})` : key, table, references: [] });
    }
    views.get(key)?.references.push(reference);
  }
  return [...views.values()];
}

function mayBeDataFile({ address, version }: Reference): boolean {
  if (address.kind !== "path" || address.mustBeDelta || version !== undefined) return false;
  return DATA_FILE.test(address.path) && !parseLocation(address.path).bucket;
}

/** Downloads the files that are needed and remote. */
export async function rowsOf({ table, references }: View): Promise<Pick<Rows, "sql" | "release">> {
  const { files, definition } = table.snapshot;
  const count = references.every(onlyCounts) ? liveRows(files) : undefined;
  if (count !== undefined) return { sql: `FROM range(${count})`, release: async () => {} };

  const needed = new Set<AddFile>();
  for (const reference of references) {
    for (const file of await filesNeeded(table, reference)) needed.add(file);
  }
  return scan(
    table.site,
    definition,
    files.filter((file) => needed.has(file)),
  );
}
