import { randomUUID } from "node:crypto";
import { isAbsolute, relative, resolve } from "node:path";
import type { Clock } from "../base/clock.ts";
import { Serial } from "../base/serial.ts";
import { DEFAULT_CATALOG, DEFAULT_SCHEMA, fullName, type TableName } from "../base/table-name.ts";
import type { ObjectStore, OpenObjects } from "../objects/object-store.ts";
import type { Change, Table } from "../store/tables.ts";
import { ApiError } from "./api-client.ts";
import type { CatalogEntry, SchemaEntry, TableEntry } from "./entries.ts";

interface CatalogParts {
  readonly records: Table;
  /** Where new tables go. Those that exist stay where they are. */
  readonly warehouse: string;
  /** Locations within it are stored relative to it, so that the folder can be moved. */
  readonly dataDir: string;
  readonly openObjects: OpenObjects;
  readonly clock: Clock;
}

/** A table that is being dropped is out of sight, and keeps its record until its files are gone. */
type TableRecord = TableEntry & { readonly isDropped?: true };

const DELETE_BATCH = 1000;

/** The names of tables and where they lie. Records have the keys `catalog/NAME`, `schema/NAME` and `table/NAME`. */
export class Catalog {
  readonly #parts: CatalogParts;
  readonly #changes = new Serial();

  static async open(parts: CatalogParts): Promise<Catalog> {
    const catalog = new Catalog(parts);
    await catalog.#addMissing(catalog.#parentsOf({ catalog: DEFAULT_CATALOG, schema: DEFAULT_SCHEMA }));
    return catalog;
  }

  private constructor(parts: CatalogParts) {
    this.#parts = parts;
  }

  catalogs(): Promise<CatalogEntry[]> {
    return this.#under("catalog/");
  }

  async schemas(catalog: string): Promise<SchemaEntry[]> {
    await this.#expect("catalog", catalog);
    return this.#under(`schema/${catalog}.`);
  }

  async tables(catalog: string, schema: string): Promise<TableEntry[]> {
    await this.#expect("schema", `${catalog}.${schema}`);
    const records = await this.#under<TableRecord>(`table/${catalog}.${schema}.`);
    return records.filter(({ isDropped }) => !isDropped).map((record) => this.#entryOf(record));
  }

  async table(name: TableName): Promise<TableEntry | undefined> {
    const record = await this.#record(name);
    return record && !record.isDropped ? this.#entryOf(record) : undefined;
  }

  /** Makes the table's entry if there is none, and its schema and catalog with it. Its first commit makes the table. */
  ensureTable(name: TableName): Promise<TableEntry> {
    return this.#changes.run(async () => {
      const { warehouse, dataDir, clock } = this.#parts;
      const found = await this.#record(name);
      if (found && !found.isDropped) return this.#entryOf(found);
      if (found) await this.#erase(name, found);

      const location = [warehouse, name.catalog, name.schema, name.table].join("/");
      const isInDataDir = isAbsolute(location) && !relative(dataDir, location).startsWith("..");
      const record: TableRecord = {
        name: name.table,
        catalog_name: name.catalog,
        schema_name: name.schema,
        table_id: randomUUID(),
        table_type: "MANAGED",
        data_source_format: "DELTA",
        storage_location: isInDataDir ? `./${relative(dataDir, location)}` : location,
        created_at: clock.nowMs(),
      };
      await this.#addMissing([...this.#parentsOf(name), { key: keyOf(name), value: JSON.stringify(record) }]);
      return this.#entryOf(record);
    });
  }

  /** Deletes the table's files too. `feederOf` names what writes to it, and is asked when no table can be made. */
  dropTable(name: TableName, feederOf: (table: string) => string | undefined): Promise<void> {
    return this.#changes.run(async () => {
      const record = await this.#record(name);
      if (record === undefined) throw notFound("table", fullName(name));
      const feeder = feederOf(fullName(name));
      if (feeder !== undefined) {
        throw new ApiError(
          "FAILED_PRECONDITION",
          `Table ${fullName(name)} is being fed, and cannot be dropped.`,
          feeder,
        );
      }
      await this.#parts.records.commit([{ key: keyOf(name), value: JSON.stringify({ ...record, isDropped: true }) }]);
      await this.#erase(name, record);
    });
  }

  async #erase(name: TableName, record: TableRecord): Promise<void> {
    await deleteAll(await this.#parts.openObjects(this.#entryOf(record).storage_location));
    await this.#parts.records.commit([{ key: keyOf(name), value: undefined }]);
  }

  #parentsOf({ catalog, schema }: Omit<TableName, "table">): Change[] {
    const created_at = this.#parts.clock.nowMs();
    const full_name = `${catalog}.${schema}`;
    const catalogEntry: CatalogEntry = { name: catalog, id: randomUUID(), created_at };
    const schemaEntry: SchemaEntry = {
      name: schema,
      catalog_name: catalog,
      full_name,
      schema_id: randomUUID(),
      created_at,
    };
    return [
      { key: `catalog/${catalog}`, value: JSON.stringify(catalogEntry) },
      { key: `schema/${full_name}`, value: JSON.stringify(schemaEntry) },
    ];
  }

  async #addMissing(changes: readonly Change[]): Promise<void> {
    const { records } = this.#parts;
    const found = await Promise.all(changes.map(({ key }) => records.get(key)));
    const missing = changes.filter((_, index) => found[index] === undefined);
    if (missing.length > 0) await records.commit(missing);
  }

  #entryOf(record: TableEntry): TableEntry {
    const stored = record.storage_location;
    return { ...record, storage_location: stored.startsWith("./") ? resolve(this.#parts.dataDir, stored) : stored };
  }

  async #record(name: TableName): Promise<TableRecord | undefined> {
    const stored = await this.#parts.records.get(keyOf(name));
    return stored === undefined ? undefined : JSON.parse(stored);
  }

  async #expect(kind: "catalog" | "schema", name: string): Promise<void> {
    if ((await this.#parts.records.get(`${kind}/${name}`)) === undefined) throw notFound(kind, name);
  }

  async #under<Entry>(prefix: string): Promise<Entry[]> {
    const records = await this.#parts.records.list();
    const keys = [...records.keys()].filter((key) => key.startsWith(prefix)).sort();
    return keys.map((key) => JSON.parse(records.get(key) ?? ""));
  }
}

const keyOf = (name: TableName): string => `table/${fullName(name)}`;

export function notFound(kind: "catalog" | "schema" | "table", name: string): ApiError {
  const fix = `korvet sql "SHOW ${kind.toUpperCase()}S" lists them.`;
  return new ApiError(`${kind.toUpperCase()}_NOT_FOUND`, `There is no ${kind} ${name}.`, fix);
}

async function deleteAll(objects: ObjectStore): Promise<void> {
  const keys: string[] = [];
  for await (const { key } of objects.list("")) {
    if (keys.push(key) === DELETE_BATCH) await objects.delete(keys.splice(0));
  }
  await objects.delete(keys);
}
