import { isDeepStrictEqual } from "node:util";
import { normalLocation } from "../objects/location.ts";
import { isNotFound } from "./catalog-client.ts";
import { begin } from "./creation.ts";
import { emptyFolder, managedPlace } from "./managed.ts";
import { namespacesAround, tableNamed } from "./names.ts";
import { type Permit, passageOf } from "./passages.ts";
import { holds, isFolder, realPlace } from "./paths.ts";
import { pathPermit, tablePermit } from "./permits.ts";
import type { Securable } from "./privileges.ts";
import type { Records } from "./records.ts";
import { ON_TABLES, type Use } from "./rights.ts";
import { newRecord, note, type Session, stamp } from "./session.ts";
import { type TableAccess, tableGone } from "./table-access.ts";

/** `open` gives a session with the caller's rights as they are now. */
export function tableAccess(open: () => Session): TableAccess {
  return {
    async table(name, use) {
      const [session, on] = [open(), tableNamed(name)];
      if (use === "create" && !session.records.get(on)) {
        const empty = await emptyFolder(session, on);
        await session.change((held) => ensure(held, on, empty));
      }
      try {
        return await passageOf(session, await tablePermit(session, on, use === "read" ? "read" : "write"));
      } catch (error) {
        if (use !== "create" && isNotFound(error)) return undefined;
        throw error;
      }
    },

    async checkWrite(name, openedAt) {
      const [{ caller, places, records, rights }, on] = [open(), tableNamed(name)];
      const table = records.get(on);
      // The same refusal for a table that is there and one that is not, while the caller cannot see which.
      if (table || !rights.reaches(on)) rights.use(on, ON_TABLES.write);
      else if (!caller.isAdmin && openedAt === undefined) rights.checkCreate(on);
      if (openedAt !== undefined && openedAt !== (table && places.of(table.place))) throw tableGone(name);
    },

    async path(location, use) {
      const session = open();
      const passage = await passageOf(session, await permitFor(session, location, use));
      return session.caller.isAdmin && (await isUngovernedFolder(session, passage.location))
        ? { ...passage, followsLinks: true }
        : passage;
    },

    async checkPath(location, use) {
      await permitFor(open(), location, use);
    },

    noteColumns: async (name, columns) =>
      open().change(async (session) => {
        const table = session.rights.use(tableNamed(name), ON_TABLES.write);
        if (isDeepStrictEqual(table.columns, columns)) return;
        await session.records.save({ ...table, columns, ...stamp(session) });
      }),
  };
}

async function permitFor(session: Session, location: string, use: Use): Promise<Permit> {
  if (!session.caller.isAdmin) return pathPermit(session, location, use);
  const place = normalLocation(location);
  return { place, use, isServers: true, resource: `path:${place}` };
}

/** Where users may write, a link is not to be trusted even with an admin's work. */
async function isUngovernedFolder({ places }: Session, location: string): Promise<boolean> {
  const place = (await realPlace(location)) ?? location;
  const isInTable = places.tablesAt(place).some((table) => holds(places.of(table.place), place));
  return isFolder(place) && !isInTable && places.locationHolding(place) === undefined;
}

async function ensure(session: Session, on: Securable<"table">, empty: string | undefined): Promise<void> {
  const { caller, records, rights } = session;
  if (records.get(on)) return;
  if (!rights.reaches(on)) rights.use(on, ON_TABLES.write);
  const missing = caller.isAdmin ? namespacesAround(on).filter((namespace) => !records.get(namespace)) : [];
  const record = caller.isAdmin ? newRecord(session, on) : begin(session, on);
  const parents = missing.map((namespace) => newRecord(session, namespace) as Records["catalog" | "schema"]);
  const place = managedPlace(session, record, empty);
  await records.save(...parents, { ...record, place, isManaged: true, columns: [] });
  for (const made of [...missing, on]) note(session, `${made.type}.create`, made);
}
