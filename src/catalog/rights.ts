import { EVERYONE } from "../auth/names.ts";
import { ApiError } from "../base/api-error.ts";
import { type Caller, requireAdmin } from "../base/caller.ts";
import type { Assignment } from "./entries.ts";
import { lineageOf, namespacesAround, notFound, parentOf } from "./names.ts";
import {
  described,
  type EntryType,
  grantStatement,
  PRIVILEGES,
  type Privilege,
  type Securable,
  type SecurableType,
} from "./privileges.ts";
import type { CatalogRecords, Records } from "./records.ts";

export type Use = "read" | "write";

/** Keys that write can also read, so writing needs both privileges. */
export const ON_TABLES = { read: ["SELECT"], write: ["SELECT", "MODIFY"] } as const;
export const ON_FILES = { read: ["READ FILES"], write: ["READ FILES", "WRITE FILES"] } as const;

const TO_CREATE: Readonly<Record<EntryType, Privilege>> = {
  catalog: "CREATE CATALOG",
  schema: "CREATE SCHEMA",
  table: "CREATE TABLE",
  credential: "CREATE STORAGE CREDENTIAL",
  external_location: "CREATE EXTERNAL LOCATION",
};

type Need = readonly [Privilege, Securable];

const usesOf = (securables: readonly Securable[]): Need[] =>
  securables.flatMap((on): Need[] => {
    if (on.type === "catalog") return [["USE CATALOG", on]];
    return on.type === "schema" ? [["USE SCHEMA", on]] : [];
  });

export const denied = (problem: string, fix: string): ApiError => new ApiError("PERMISSION_DENIED", problem, fix);

/** What one caller may do. A refusal reads the same whether or not a name exists that the caller has no way to see. */
export class Rights {
  readonly #caller: Caller;
  readonly #records: CatalogRecords;
  /** The caller's share of each list of grants. A listing asks about its catalog and schema for every table. */
  readonly #granted = new WeakMap<readonly Assignment[], readonly Privilege[]>();

  constructor(caller: Caller, records: CatalogRecords) {
    this.#caller = caller;
    this.#records = records;
  }

  isSelf(principal: string): boolean {
    return principal === this.#caller.name || principal === EVERYONE || this.#caller.groups.includes(principal);
  }

  /** Whether the caller may use the catalog and schema around it. */
  reaches(on: Securable): boolean {
    return usesOf(namespacesAround(on)).every((need) => this.#holds(need));
  }

  allows(on: Securable, privileges: readonly Privilege[]): boolean {
    return this.reaches(on) && privileges.every((privilege) => this.#holds([privilege, on]));
  }

  /** Whether the caller may change it, drop it and grant on it, as its owner or that of a catalog or schema around it. */
  manages(on: Securable): boolean {
    return lineageOf(on).some((level) => this.#owns(level) && this.reaches(level));
  }

  sees(on: Securable): boolean {
    const isHeld = (privilege: Privilege): boolean => this.#holds([privilege, on]);
    return on.type === "metastore" || this.manages(on) || (PRIVILEGES[on.type].some(isHeld) && this.reaches(on));
  }

  /** The record, for a caller who has these privileges on it and may use all that is around it. */
  use<Type extends SecurableType>(on: Securable<Type>, privileges: readonly Privilege[] = []): Records[Type] {
    this.#reportMissing(on);
    this.#require([...usesOf(lineageOf(on)), ...privileges.map((privilege): Need => [privilege, on])]);
    return this.#record(on);
  }

  see<Type extends SecurableType>(on: Securable<Type>): Records[Type] {
    if (!this.sees(on))
      return this.use(on, on.type === "catalog" || on.type === "schema" ? [] : [PRIVILEGES[on.type][0]]);
    this.#reportMissing(on);
    return this.#record(on);
  }

  /** `deed` completes "Only its owner may ... table x". */
  manage<Type extends SecurableType>(on: Securable<Type>, deed: string): Records[Type] {
    this.#reportMissing(on);
    if (this.manages(on)) return this.#record(on);
    this.#require(usesOf(namespacesAround(on)));
    const problem = `Only its owner or an admin may ${deed} ${described(on)}, and ${this.#caller.name} is neither.`;
    throw denied(problem, "Ask one of them.");
  }

  checkCreate(on: Securable<EntryType>): void {
    this.use(parentOf(on), [TO_CREATE[on.type]]);
  }

  /** `deed` completes "Only an admin may ...". */
  checkAdmin(deed: string): void {
    requireAdmin(this.#caller, deed);
  }

  #owns(on: Securable): boolean {
    const owner = this.#records.get(on)?.owner;
    return this.#caller.isAdmin || (owner !== undefined && this.isSelf(owner));
  }

  /** Grants are inherited, and ownership is not. */
  #holds([privilege, on]: Need): boolean {
    return this.#owns(on) || lineageOf(on).some((level) => this.#grantedOn(level).includes(privilege));
  }

  #grantedOn(level: Securable): readonly Privilege[] {
    const grants = this.#records.get(level)?.grants;
    if (!grants?.length) return [];
    const own =
      this.#granted.get(grants) ??
      grants.flatMap(({ principal, privileges }) => (this.isSelf(principal) ? privileges : []));
    this.#granted.set(grants, own);
    return own;
  }

  #require(needs: readonly Need[]): void {
    const [first, ...rest] = needs.filter((need) => !this.#holds(need));
    if (first === undefined) return;
    const { name } = this.#caller;
    // To leave out a grant that is held behind a missing USE would tell that its securable exists.
    const wanted = first[0].startsWith("USE ") ? needs.slice(needs.indexOf(first)) : [first, ...rest];
    const statements = wanted.map(([privilege, on]) => grantStatement(privilege, on, name));
    throw denied(
      `${name} lacks ${first[0]} on ${described(first[1])}.`,
      `An owner or admin can run: ${statements.join("; ")}`,
    );
  }

  /** Says that a name is missing only to a caller who could tell anyway, by using it or by making it. */
  #reportMissing(on: Securable): void {
    const missing = lineageOf(on).find((level) => this.#records.get(level) === undefined);
    if (missing === undefined || missing.type === "metastore") return;
    const parent = parentOf(missing);
    const [use] = usesOf([missing]);
    const couldUse = missing.type === "table" || (use !== undefined && this.#holds(use));
    const couldTell = couldUse || this.#holds([TO_CREATE[missing.type], parent]);
    if (this.manages(parent) || (this.reaches(missing) && couldTell)) throw notFound(missing);
  }

  #record<Type extends SecurableType>(on: Securable<Type>): Records[Type] {
    const record = this.#records.get(on);
    if (record === undefined) throw notFound(on);
    return record;
  }
}
