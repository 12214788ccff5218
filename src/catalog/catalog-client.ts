import { fullName, parseTableName, type TableName } from "../base/table-name.ts";
import { type ApiClient, ApiError } from "./api-client.ts";
import { CATALOG_API, type CatalogEntry, type SchemaEntry, type TableEntry } from "./entries.ts";

/** The catalog, through its REST API. Names need no escaping, as `nameParts` has checked them. */
export class CatalogClient {
  readonly #api: ApiClient;

  constructor(api: ApiClient) {
    this.#api = api;
  }

  async catalogs(): Promise<CatalogEntry[]> {
    return (await this.#api.call<{ catalogs: CatalogEntry[] }>("GET", `${CATALOG_API}/catalogs`)).catalogs;
  }

  async schemas(catalog: string): Promise<SchemaEntry[]> {
    const path = `${CATALOG_API}/schemas?catalog_name=${catalog}`;
    return (await this.#api.call<{ schemas: SchemaEntry[] }>("GET", path)).schemas;
  }

  async tables(catalog: string, schema: string): Promise<TableEntry[]> {
    const path = `${CATALOG_API}/tables?catalog_name=${catalog}&schema_name=${schema}`;
    return (await this.#api.call<{ tables: TableEntry[] }>("GET", path)).tables;
  }

  table(name: TableName): Promise<TableEntry | undefined> {
    return this.#api.call<TableEntry>("GET", `${CATALOG_API}/tables/${fullName(name)}`).catch((error: unknown) => {
      if (error instanceof ApiError && error.code === "TABLE_NOT_FOUND") return undefined;
      throw error;
    });
  }

  /** Deletes its files too. */
  async dropTable(name: TableName): Promise<void> {
    await this.#api.call("DELETE", `${CATALOG_API}/tables/${fullName(name)}`);
  }

  /** Where a table lies. With `create`, a missing one is made, and its schema and catalog with it. */
  async locate(text: string, create: boolean): Promise<string | undefined> {
    const name = parseTableName(text);
    const entry = create
      ? await this.#api.call<TableEntry>("PUT", `/api/v1/tables/${fullName(name)}`)
      : await this.table(name);
    return entry?.storage_location;
  }
}
