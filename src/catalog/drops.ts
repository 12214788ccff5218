import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { dirname } from "node:path";
import { ApiError } from "../base/api-error.ts";
import { messageOf } from "../base/errors.ts";
import { isInUse } from "./locations.ts";
import { isInside } from "./names.ts";
import { passageOf, secretFor } from "./passages.ts";
import { isFolder } from "./paths.ts";
import { checkUnmoved } from "./places.ts";
import { described, type EntryType, type Securable } from "./privileges.ts";
import { type AnyRecord, lullOf, type Records } from "./records.ts";
import { note, type Session } from "./session.ts";

/** Gives the fix to print, if a topic or a pipeline feeds the table. It may itself wait for the catalog. */
export type FeederOf = (table: string) => Promise<string | undefined>;

type Remains = Records["remains"];

const DELETE_BATCH = 1000;

const cannot = (problem: string, fix: string): ApiError => new ApiError("FAILED_PRECONDITION", problem, fix);

/** The entries go in one commit, and then the files of the managed tables among them. */
export async function drop(
  outer: Session,
  on: Securable<EntryType>,
  force: boolean,
  feederOf: FeederOf,
): Promise<void> {
  const lulls = await outer.change((session) => beginLulls(session, doomedBy(session, on, force)));
  for (const { table } of lulls.values()) {
    const feeder = await feederOf(table);
    if (feeder !== undefined) throw cannot(`Table ${table} is being fed, and cannot be dropped.`, feeder);
  }

  const left = await outer.change(async (session) => {
    const doomed = doomedBy(session, on, force);
    const tables = doomed.filter((record) => record.type === "table");
    const busy = tables.find((table) => {
      const lull = session.records.get(lullOf(table));
      return lull === undefined || lull.id !== lulls.get(table.id)?.id;
    });
    if (busy) throw cannot(`Table ${busy.name} has just been opened for writing.`, "Try again.");
    const managed = tables.filter(({ isManaged }) => isManaged);
    for (const { place } of managed) secretFor(session, session.places.of(place), place.isServers);
    const remains = managed.map(({ id, name, place }): Remains => ({ type: "remains", name: id, table: name, place }));
    const retired = managed
      .filter(({ place }) => !isFolder(session.places.of(place)))
      .map(({ name }): AnyRecord => ({ type: "retired", name }));
    const orphans = usersOf(session, on).map((location) => ({ ...location, credential: undefined }));
    await session.records.commit([...remains, ...retired, ...orphans], [...doomed, ...tables.map(lullOf)]);
    for (const record of doomed) note(session, `${record.type}.drop`, record);
    return remains;
  });

  const [failure] = await eraseAll(outer, left);
  if (failure === undefined) return;
  const fix = "The server tries again when it next starts.";
  throw cannot(`The ${described(on)} is dropped, but some of its files remain. ${failure}`, fix);
}

/** By table id. A feeder that starts after it was asked for must open its table, which ends that table's lull. */
async function beginLulls(
  { records }: Session,
  doomed: AnyRecord[],
): Promise<Map<string, { table: string; id: string }>> {
  const tables = doomed.filter((record) => record.type === "table");
  const lulls = tables.map(
    (table) => [table, records.get(lullOf(table)) ?? { ...lullOf(table), id: randomUUID() }] as const,
  );
  await records.commit(lulls.map(([, lull]) => lull));
  return new Map(lulls.map(([table, { id }]) => [table.id, { table: table.name, id }]));
}

const usersOf = ({ records }: Session, { type, name }: Securable): Records["external_location"][] =>
  type === "credential" ? records.all("external_location").filter(({ credential }) => credential === name) : [];

function doomedBy(session: Session, on: Securable<EntryType>, force: boolean): Records[EntryType][] {
  const { records, rights } = session;
  const record = rights.manage(on, "drop");
  const isNamespace = on.type === "catalog" || on.type === "schema";
  const inside = isNamespace
    ? [...records.all("schema"), ...records.all("table")].filter((child) => isInside(on, child))
    : [];
  if (inside.length > 0 && !force) {
    throw cannot(`The ${described(on)} is not empty.`, "Drop what it holds, or add CASCADE (force=true).");
  }
  const holdsTables = record.type === "external_location" && isInUse(session, record.url);
  if ((holdsTables || usersOf(session, on).length > 0) && !force) {
    const fix = "Drop what relies on it, or add FORCE (force=true), which leaves that out of reach.";
    throw cannot(`The ${described(on)} is in use.`, fix);
  }
  // Nothing proves that its credential reached those paths, and the next location there would lend them its own.
  if (holdsTables) rights.checkAdmin("drop an external location that holds tables");
  return [record, ...inside];
}

/** Deletes what earlier drops left, and gives the causes of any failures. */
export async function finishDrops(session: Session): Promise<string[]> {
  if (session.records.all("remains").length === 0) return [];
  // The broker that dropped a table may still be at it, and whichever is slower must not find a new table there.
  const retiring = session.change(async ({ records }) => {
    const all = records.all("remains");
    await records.commit(all.map(({ table }) => ({ type: "retired", name: table })));
    return all;
  });
  return retiring.then((all) => eraseAll(session, all)).catch((error: unknown) => [messageOf(error)]);
}

/** Deletes the files of dropped tables, and gives the causes of any failures. */
async function eraseAll(session: Session, all: readonly Remains[]): Promise<string[]> {
  const failures: string[] = [];
  for (const remains of all) await erase(session, remains).catch((error: unknown) => failures.push(messageOf(error)));
  return failures;
}

async function erase(session: Session, remains: Remains): Promise<void> {
  const place = session.places.of(remains.place);
  if (isFolder(place)) {
    // `rm` removes a link and not what it leads to, but would follow one higher up in the path.
    await checkUnmoved(dirname(place));
    await rm(place, { recursive: true, force: true });
  } else {
    const permit = { place, use: "write", isServers: remains.place.isServers, resource: `path:${place}` } as const;
    const objects = await session.openPassage(() => passageOf(session, permit));
    const keys: string[] = [];
    for await (const { key } of objects.list("")) {
      if (keys.push(key) === DELETE_BATCH) await objects.delete(keys.splice(0));
    }
    await objects.delete(keys);
  }
  await session.change(({ records }) => records.commit([], [remains]));
}
