// Changes to an entry that exists, and to its grants.
import { EVERYONE, foldName } from "../auth/names.ts";
import { ApiError } from "../base/api-error.ts";
import { ADMIN } from "../base/caller.ts";
import { UserError } from "../base/user-error.ts";
import { hasKeys, withKeys } from "./credentials.ts";
import type { Assignment } from "./entries.ts";
import { withUrl } from "./locations.ts";
import {
  type EntryType,
  NOUNS,
  PRIVILEGES,
  type Privilege,
  privilegesNamed,
  type Securable,
  type SecurableType,
} from "./privileges.ts";
import type { CatalogRecords, Records } from "./records.ts";
import type { EntryChanges, GrantChange } from "./requests.ts";
import { note, type Session, stamp } from "./session.ts";

export function principalOf(text: string): string {
  const name = foldName(text.trim());
  return name === "account users" ? EVERYONE : name;
}

function knownPrincipal({ directory }: Session, text: string): string {
  const name = principalOf(text);
  if (name === EVERYONE || directory.knows(name)) return name;
  throw new ApiError("PRINCIPAL_DOES_NOT_EXIST", `There is no user or group ${name}.`, "korvet users list shows them.");
}

export async function update<Type extends EntryType>(
  session: Session,
  on: Securable<Type>,
  changes: EntryChanges,
): Promise<Records[Type]> {
  const old = session.rights.manage(on, "change");
  if (changes.new_name && changes.new_name.toLowerCase() !== on.name.split(".").at(-1)) {
    throw new UserError(`Korvet cannot rename this ${NOUNS[on.type]}.`, "Make one with the new name.");
  }
  const owner = changes.owner ? knownPrincipal(session, changes.owner) : old.owner;
  const comment = (changes.comment ?? old.comment) || undefined;
  const stored = await withStorage(session, old, changes);
  const record = {
    ...old,
    ...stored,
    owner,
    comment,
    properties: changes.properties ?? old.properties,
    ...stamp(session),
  };
  await session.records.save(record);
  if (owner !== old.owner) note(session, "owner.change", on, `from ${old.owner} to ${owner}`);
  if (stored !== old) note(session, `${on.type}.change`, on);
  return record;
}

async function withStorage(
  session: Session,
  record: Records[EntryType],
  changes: EntryChanges,
): Promise<Records[EntryType]> {
  if (record.type === "credential") {
    if (record.isAdminsOnly)
      session.rights.checkAdmin("change a credential that has an endpoint or the server's identity");
    return hasKeys(changes) ? withKeys(session, record, changes) : record;
  }
  if (record.type !== "external_location" || !(changes.url || changes.credential_name)) return record;
  return withUrl(session, record, changes.url || record.url, changes.credential_name || record.credential);
}

/** Within one change, what is removed goes after what is added. */
export async function changeGrants(session: Session, on: Securable, changes: readonly GrantChange[]): Promise<void> {
  const record = session.rights.manage(on, "grant or revoke on");
  const read = (texts: GrantChange["add"]): Privilege[] => [
    ...new Set((texts ?? []).flatMap((text) => privilegesNamed(text, on.type))),
  ];
  const steps = changes.map((change) => ({
    principal: knownPrincipal(session, change.principal),
    add: read(change.add),
    remove: read(change.remove),
  }));
  const fitting: readonly Privilege[] = PRIVILEGES[on.type];
  const held = new Map(record.grants.map(({ principal, privileges }) => [principal, privileges]));
  for (const { principal, add, remove } of steps) {
    const offered = [...(held.get(principal) ?? []), ...add];
    held.set(
      principal,
      fitting.filter((privilege) => offered.includes(privilege) && !remove.includes(privilege)),
    );
  }
  const grants = Array.from(held, ([principal, privileges]): Assignment => ({ principal, privileges }));
  await session.records.save({ ...record, grants: grants.filter(({ privileges }) => privileges.length > 0) });
  for (const { principal, add, remove } of steps) {
    if (add.length > 0) note(session, "grant", on, `${add.join(", ")} to ${principal}`);
    if (remove.length > 0) note(session, "revoke", on, `${remove.join(", ")} from ${principal}`);
  }
}

const allOwned = (records: CatalogRecords): Records[SecurableType][] =>
  (Object.keys(PRIVILEGES) as SecurableType[]).flatMap((type) => records.all(type));

/** Removes the grants of a deleted user or group, and passes what it owned to `admin`. */
export async function forget(session: Session, name: string): Promise<void> {
  const touched = allOwned(session.records).filter(
    ({ owner, grants }) => owner === name || grants.some(({ principal }) => principal === name),
  );
  await session.records.commit(
    touched.map((record) => ({
      ...record,
      owner: record.owner === name ? ADMIN : record.owner,
      grants: record.grants.filter(({ principal }) => principal !== name),
    })),
  );
  for (const record of touched) {
    if (record.owner === name) note(session, "owner.change", record, `from ${name}, who is deleted, to ${ADMIN}`);
    if (record.grants.some(({ principal }) => principal === name)) {
      note(session, "revoke", record, `ALL PRIVILEGES from ${name}, who is deleted`);
    }
  }
}
