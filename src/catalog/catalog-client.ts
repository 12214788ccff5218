import { ApiError } from "../base/api-error.ts";
import { fullName } from "../base/table-name.ts";
import type { Passage } from "../objects/storage-keys.ts";
import type { Api } from "./api-client.ts";
import {
  ACCESS_API,
  type Assignment,
  CATALOG_API,
  COLLECTIONS,
  type EffectiveAssignment,
  type Entries,
  listFieldOf,
  type TemporaryCredentials,
} from "./entries.ts";
import type { EntryType, Securable } from "./privileges.ts";
import type { EntryChanges, GrantChange, NewEntries, PathOperation, TableOperation } from "./requests.ts";
import type { TableAccess } from "./table-access.ts";

/** Whether the entry, or the catalog or schema around it, is missing. Databricks says `DOES_NOT_EXIST`. */
export const isNotFound = (error: unknown): boolean =>
  error instanceof ApiError && /(NOT_FOUND|DOES_NOT_EXIST)$/.test(error.code);

export const isAlreadyThere = (error: unknown): boolean =>
  error instanceof ApiError && error.code.endsWith("ALREADY_EXISTS");

const entryPath = (type: EntryType, name: string): string =>
  `${CATALOG_API}/${COLLECTIONS[type]}/${encodeURIComponent(name)}`;

const securablePath = ({ type, name }: Securable): string => `${type}/${encodeURIComponent(name)}`;

/** A catalog, through Unity Catalog's REST API. Every name is a full one, such as `main.sales`. */
export class CatalogClient {
  /** Needs a Korvet server, as these routes are its own. */
  readonly access: TableAccess;
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
    const ask = <Reply>(route: string, body: object): Promise<Reply> =>
      api.call<Reply>("POST", `${ACCESS_API}/${route}`, body);
    const tell = async (route: string, body: object): Promise<void> => {
      await ask(route, body);
    };
    this.access = {
      table: async (name, use) => (await ask<{ passage?: Passage }>("table", { name: fullName(name), use })).passage,
      checkWrite: (name, openedAt) => tell("check-write", { name: fullName(name), openedAt }),
      path: async (location, use) => (await ask<{ passage: Passage }>("path", { location, use })).passage,
      checkPath: (location, use) => tell("check-path", { location, use }),
      noteColumns: (name, columns) => tell("columns", { name: fullName(name), columns }),
    };
  }

  create<Type extends EntryType>(type: Type, request: NewEntries[Type]): Promise<Entries[Type]> {
    return this.#api.call("POST", `${CATALOG_API}/${COLLECTIONS[type]}`, request);
  }

  get<Type extends EntryType>(type: Type, name: string): Promise<Entries[Type]> {
    return this.#api.call("GET", entryPath(type, name));
  }

  /** All that the caller may see. `parent` is the catalog of schemas, or the schema of tables. */
  async list<Type extends EntryType>(type: Type, parent?: string): Promise<Entries[Type][]> {
    type Page = Record<string, Entries[Type][] | undefined> & { next_page_token?: string };
    const [catalog, schema] = parent?.split(".") ?? [];
    const query = new URLSearchParams();
    if (catalog) query.set("catalog_name", catalog);
    if (schema) query.set("schema_name", schema);
    const entries: Entries[Type][] = [];
    for (;;) {
      const page = await this.#api.call<Page>("GET", `${CATALOG_API}/${COLLECTIONS[type]}?${query.toString()}`);
      entries.push(...(page[listFieldOf(type)] ?? []));
      if (!page.next_page_token) return entries;
      query.set("page_token", page.next_page_token);
    }
  }

  update<Type extends EntryType>(type: Type, name: string, changes: EntryChanges): Promise<Entries[Type]> {
    return this.#api.call("PATCH", entryPath(type, name), changes);
  }

  /** A managed table's files go with it. `force` drops what is not empty, or is in use. */
  async drop(type: EntryType, name: string, force = false): Promise<void> {
    await this.#api.call("DELETE", `${entryPath(type, name)}${force ? "?force=true" : ""}`);
  }

  /** What is granted on the securable itself. Whoever does not manage it sees only their own grants. */
  grants(on: Securable, principal?: string): Promise<Assignment[]> {
    return this.#assignments("permissions", on, principal);
  }

  /** With those that it inherits. Unity Catalog's open-source server lacks this route. */
  effectiveGrants(on: Securable, principal?: string): Promise<EffectiveAssignment[]> {
    return this.#assignments("effective-permissions", on, principal);
  }

  /** All or none. */
  async changeGrants(on: Securable, changes: readonly GrantChange[]): Promise<void> {
    const whole = changes.map(({ principal, add, remove }) => ({ principal, add: add ?? [], remove: remove ?? [] }));
    await this.#api.call("PATCH", `${CATALOG_API}/permissions/${securablePath(on)}`, { changes: whole });
  }

  tableCredentials(table_id: string, operation: TableOperation): Promise<TemporaryCredentials> {
    return this.#api.call("POST", `${CATALOG_API}/temporary-table-credentials`, { table_id, operation });
  }

  pathCredentials(url: string, operation: PathOperation): Promise<TemporaryCredentials> {
    return this.#api.call("POST", `${CATALOG_API}/temporary-path-credentials`, { url, operation });
  }

  async #assignments<T>(route: string, on: Securable, principal: string | undefined): Promise<T[]> {
    const query = principal === undefined ? "" : `?principal=${encodeURIComponent(principal)}`;
    const path = `${CATALOG_API}/${route}/${securablePath(on)}${query}`;
    return (await this.#api.call<{ privilege_assignments?: T[] }>("GET", path)).privilege_assignments ?? [];
  }
}
