import { ApiError } from "../../base/api-error.ts";
import type { Audit } from "../../base/audit.ts";
import type { Caller } from "../../base/caller.ts";
import { fullName } from "../../base/table-name.ts";
import { normalLocation } from "../../objects/location.ts";
import type { Passage } from "../../objects/storage-keys.ts";
import type { TableAccess } from "../table-access.ts";
import type { OutsideTables } from "./outside-tables.ts";

/** The outside catalog knows only Korvet's one principal, so whoever gets through has all its rights. */
export function requireOutsideAdmin({ name, isAdmin }: Caller): void {
  if (isAdmin) return;
  const problem = `Only an admin may use the outside catalog through Korvet, and ${name} is not one.`;
  throw new ApiError("PERMISSION_DENIED", problem, "Ask an admin, or use that catalog with a login of your own.");
}

export function outsideAccess(tables: OutsideTables, caller: Caller, audit: Audit): TableAccess {
  async function asAdmin<T>(work: () => T | Promise<T>): Promise<T> {
    requireOutsideAdmin(caller);
    return work();
  }

  function audited<T extends Passage | undefined>(passage: T, resource: string, detail: string): T {
    if (passage?.keys) audit({ action: "credentials.vend", outcome: "allowed", user: caller.name, resource, detail });
    return passage;
  }

  return {
    table: (name, use) => asAdmin(async () => audited(await tables.table(name, use), `table:${fullName(name)}`, use)),
    path: (location, use) =>
      asAdmin(async () => audited(await tables.path(location, use), `path:${normalLocation(location)}`, use)),
    checkWrite: (name, openedAt) => asAdmin(() => tables.checkWrite(name, openedAt)),
    // The catalog judges a path only when it is asked for keys.
    checkPath: (location) => asAdmin(() => void normalLocation(location)),
    noteColumns: (name, columns) => asAdmin(() => tables.noteColumns(name, columns)),
  };
}
