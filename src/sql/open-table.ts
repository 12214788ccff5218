import { distance } from "fastest-levenshtein";
import { fullName, type TableName } from "../base/table-name.ts";
import { UserError } from "../base/user-error.ts";
import { DeltaLog } from "../delta/commits/delta-log.ts";
import { statsOf } from "../delta/data/file-stats.ts";
import type { AddFile, Snapshot, TableSite } from "../delta/table.ts";
import type { Session } from "./session.ts";
import type { TableAddress } from "./table-address.ts";

export interface OpenTable {
  /** Its full name, or else its location. */
  readonly label: string;
  readonly site: TableSite;
  readonly snapshot: Snapshot;
}

/** There is no Delta table in this folder, or in what may be a file. */
export class NoTableAtPath extends UserError {}

/** Judges no features. */
export async function openTable(session: Session, address: TableAddress, version?: number): Promise<OpenTable> {
  const { duck, clock, logger } = session;
  const location = address.kind === "path" ? address.path : await locate(session, address.name);
  const site = { objects: await session.openObjects(location), duck, clock, logger };
  const label = address.kind === "path" ? site.objects.url : fullName(address.name);
  const log = new DeltaLog(site);
  const latest = await log.latest();
  if (latest) return { label, site, snapshot: version === undefined ? latest : await log.at(version) };
  if (address.kind === "path") {
    throw new NoTableAtPath(`There is no Delta table at ${label}.`, "Give the folder that holds _delta_log.");
  }
  throw new UserError(
    `Table ${label} has no commit yet, so it has no columns or rows.`,
    "Its first commit comes with its first records, within delta.flush.ms. `korvet pipelines list` shows how its feed is doing.",
  );
}

async function locate(session: Session, name: TableName): Promise<string> {
  const entry = await session.catalog.table(name);
  if (!entry) throw await missingTable(session, name);
  return entry.storage_location;
}

export async function missingTable({ catalog }: Session, wanted: TableName): Promise<UserError> {
  const names: TableName[] = [];
  for (const { name } of await catalog.catalogs()) {
    for (const schema of await catalog.schemas(name)) {
      const tables = await catalog.tables(name, schema.name);
      names.push(...tables.map((table) => ({ catalog: name, schema: schema.name, table: table.name })));
    }
  }
  const typos = (name: TableName): number => distance(name.table, wanted.table);
  const edits = (name: TableName): number => distance(fullName(name), fullName(wanted));
  const [nearest] = names.sort((a, b) => typos(a) - typos(b) || edits(a) - edits(b));
  return new UserError(
    `There is no table ${fullName(wanted)}.`,
    nearest
      ? `The nearest name is ${fullName(nearest)}. SHOW TABLES lists the others.`
      : "The catalog has no tables yet. Set delta.table on a topic, or query a folder as delta.'path'.",
  );
}

/** The rows that are not deleted, or `undefined` if the log does not say. */
export function liveRows(files: readonly AddFile[]): number | undefined {
  const live = (file: AddFile): number => (statsOf(file).numRecords ?? NaN) - (file.deletionVector?.cardinality ?? 0);
  const count = files.reduce((sum, file) => sum + live(file), 0);
  return Number.isNaN(count) ? undefined : count;
}
