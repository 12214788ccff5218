import { randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import { ApiError } from "../../base/api-error.ts";
import type { Clock } from "../../base/clock.ts";
import type { ColumnEntry } from "../../base/column-entry.ts";
import { fullName, type TableName } from "../../base/table-name.ts";
import { UserError } from "../../base/user-error.ts";
import { normalLocation } from "../../objects/location.ts";
import type { Passage } from "../../objects/storage-keys.ts";
import type { Table } from "../../store/tables.ts";
import { CatalogClient, isAlreadyThere, isNotFound } from "../catalog-client.ts";
import type { TableEntry } from "../entries.ts";
import { isFolder, urlOf } from "../paths.ts";
import { type TableUse, tableGone } from "../table-access.ts";
import { updateColumns } from "./columns.ts";
import { passageTo } from "./keys.ts";
import type { OutsideApi } from "./outside-api.ts";

/** The property that marks a table as registered by Korvet. */
const MARK = "korvet.registered";
/** A pipeline asks before each commit, and tells its columns after each until that works. */
const RECHECK_MS = 60_000;
const RETRY_COLUMNS_MS = 5 * 60_000;
const MAX_REMEMBERED = 10_000;

export interface OutsideParts {
  readonly api: OutsideApi;
  /** By full name, the folders of new tables that are not registered yet. */
  readonly reserved: Table;
  /** By full name, where each table was last opened for writing. Its columns may be told to another broker. */
  readonly written: Table;
  readonly warehouse: string;
  readonly sqlWarehouseId?: string | undefined;
  readonly clock: Clock;
}

/**
 * Tables in an outside catalog, with the rights of Korvet's own principal. Databricks registers only a table that has
 * a commit. So a new table first gets a folder, which the store remembers across a crash, and is registered when its
 * columns are told. No folder is used twice: the table that had the name before may have been renamed, or dropped.
 */
export class OutsideTables {
  readonly #parts: OutsideParts;
  readonly #client: CatalogClient;
  readonly #writableUntilMs = new LRUCache<string, number>({ max: MAX_REMEMBERED });
  readonly #staleColumns = new LRUCache<string, { error: UserError; untilMs: number }>({ max: MAX_REMEMBERED });

  constructor(parts: OutsideParts) {
    this.#parts = parts;
    this.#client = new CatalogClient(parts.api);
  }

  async table(name: TableName, use: TableUse): Promise<Passage | undefined> {
    const passage = await this.#table(name, use);
    const [{ written }, key] = [this.#parts, fullName(name)];
    if (passage && use !== "read" && (await written.get(key)) !== passage.location) {
      await written.commit([{ key, value: passage.location }]);
    }
    return passage;
  }

  async #table(name: TableName, use: TableUse): Promise<Passage | undefined> {
    // In this order, a table that is being registered is seen in at least one of the two.
    const reserved = use === "read" ? undefined : await this.#parts.reserved.get(fullName(name));
    const entry = await this.#entry(name, use);
    if (entry) {
      checkIsOurs(name, entry, reserved);
      const operation = use === "read" ? "READ" : "READ_WRITE";
      return passageTo(entry.storage_location, () => this.#client.tableCredentials(entry.table_id, operation));
    }
    if (reserved !== undefined) return this.#passageToNew(reserved);
    return use === "create" ? this.#reserve(name) : undefined;
  }

  async checkWrite(name: TableName, openedAt?: string): Promise<void> {
    const [nowMs, question] = [this.#parts.clock.nowMs(), `${fullName(name)} ${openedAt}`];
    if (nowMs < (this.#writableUntilMs.get(question) ?? 0)) return;
    const reserved = await this.#parts.reserved.get(fullName(name));
    const entry = await this.#entry(name, "write");
    if (entry) checkIsOurs(name, entry, openedAt);
    else if (openedAt !== undefined && openedAt !== reserved) throw tableGone(name);
    // Only asking for keys tells whether Korvet still has the right.
    await (entry ? this.#client.tableCredentials(entry.table_id, "READ_WRITE") : this.#checkCreate(name));
    this.#writableUntilMs.set(question, nowMs + RECHECK_MS);
  }

  async path(typed: string, use: "read" | "write"): Promise<Passage> {
    const location = normalLocation(typed);
    if (isFolder(location)) return { location, followsLinks: true };
    const operation = use === "read" ? "PATH_READ" : "PATH_READ_WRITE";
    return passageTo(location, () => this.#client.pathCredentials(location, operation));
  }

  async noteColumns(name: TableName, columns: readonly ColumnEntry[]): Promise<void> {
    const { api, reserved, written, sqlWarehouseId, clock } = this.#parts;
    const key = fullName(name);
    const folder = await reserved.get(key);
    const entry = (await this.#entry(name, "write")) ?? (await this.#register(name, folder, columns));
    checkIsOurs(name, entry, folder ?? (await written.get(key)));
    if (folder !== undefined) await reserved.commit([{ key, value: undefined }], [{ key, value: folder }]);
    const stale = this.#staleColumns.get(key);
    if (stale && clock.nowMs() < stale.untilMs) throw stale.error;
    await updateColumns(api, name, entry, columns, sqlWarehouseId).catch((error: unknown) => {
      if (error instanceof UserError) this.#staleColumns.set(key, { error, untilMs: clock.nowMs() + RETRY_COLUMNS_MS });
      throw error;
    });
  }

  /** Only what Korvet registered, which is external, so that its files stay. */
  async drop(name: TableName): Promise<void> {
    const { table_type, properties } = await this.#client.get("table", fullName(name));
    if (table_type !== "EXTERNAL" || properties?.[MARK] !== "true") {
      throw new UserError(
        `Korvet did not register ${fullName(name)}, and does not drop it.`,
        "Drop it in its catalog.",
      );
    }
    await this.#parts.reserved.commit([{ key: fullName(name), value: undefined }]);
    await this.#client.drop("table", fullName(name));
    await this.#parts.written.commit([{ key: fullName(name), value: undefined }]);
  }

  async #entry(name: TableName, use: TableUse): Promise<TableEntry | undefined> {
    const entry = await ifFound(this.#client.get("table", fullName(name)));
    if (!entry) return undefined;
    if (entry.data_source_format !== "DELTA" || !entry.storage_location) {
      throw new UserError(`${fullName(name)} is not a Delta table with files of its own.`, "Name another table.");
    }
    if (use === "read" || entry.table_type === "EXTERNAL") return entry;
    const problem = `The outside catalog manages ${fullName(name)}, and Korvet writes only its external tables.`;
    throw new UserError(problem, "Name a table that does not exist yet, or an external one.");
  }

  async #checkCreate({ catalog }: TableName): Promise<void> {
    const { api, warehouse } = this.#parts;
    if (api.isDatabricks && isFolder(warehouse)) {
      const fix = "Set KORVET_WAREHOUSE to a place in one of its external locations.";
      throw new UserError(`Databricks cannot reach the folder ${warehouse}, where new tables would lie.`, fix);
    }
    if (await ifFound(this.#client.get("catalog", catalog))) return;
    const fix = `Name another, or make it: korvet sql "CREATE CATALOG ${catalog}"`;
    throw new ApiError("CATALOG_NOT_FOUND", `The outside catalog has no catalog ${catalog}.`, fix);
  }

  /** The folder is stored only once there are keys to it, so that a wrong warehouse can be put right. */
  async #reserve(name: TableName): Promise<Passage | undefined> {
    const { reserved, warehouse } = this.#parts;
    const { catalog, schema, table } = name;
    await this.#checkCreate(name);
    if (!(await ifFound(this.#client.get("schema", `${catalog}.${schema}`)))) {
      await this.#client.create("schema", { name: schema, catalog_name: catalog }).catch((error: unknown) => {
        if (!isAlreadyThere(error)) throw error;
      });
    }
    const folder = `${table.slice(0, 200)}-${randomBytes(6).toString("hex")}`;
    const passage = await this.#passageToNew(normalLocation(`${warehouse}/${catalog}/${schema}/${folder}`));
    const key = fullName(name);
    const outcome = await reserved.commit([{ key, value: passage.location }], [{ key, value: undefined }]);
    return outcome === "committed" ? passage : this.table(name, "create");
  }

  #passageToNew(location: string): Promise<Passage> {
    return passageTo(location, () => this.#client.pathCredentials(urlOf(location), "PATH_CREATE_TABLE"));
  }

  async #register(name: TableName, folder: string | undefined, columns: readonly ColumnEntry[]): Promise<TableEntry> {
    if (folder === undefined) throw tableGone(name);
    return this.#client.create("table", {
      name: name.table,
      catalog_name: name.catalog,
      schema_name: name.schema,
      table_type: "EXTERNAL",
      data_source_format: "DELTA",
      storage_location: urlOf(folder),
      columns: [...columns],
      properties: { [MARK]: "true" },
    });
  }
}

function ifFound<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => (isNotFound(error) ? undefined : Promise.reject(error)));
}

function checkIsOurs(name: TableName, entry: TableEntry, ours: string | undefined): void {
  if (!ours || normalLocation(entry.storage_location) === ours) return;
  const problem = `Someone else has made ${fullName(name)} since Korvet began to write it in ${ours}.`;
  throw new UserError(problem, "Rename or drop that table, or give the pipeline another name for its own.");
}
