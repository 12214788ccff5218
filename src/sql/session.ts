import type { CatalogClient } from "../catalog/catalog-client.ts";
import type { TableSite } from "../delta/table.ts";
import type { OpenObjects } from "../objects/object-store.ts";

/** All that a statement can reach. The catalog is asked only by a statement that has a name in it. */
export interface Session extends Omit<TableSite, "objects"> {
  readonly catalog: Pick<CatalogClient, "catalogs" | "schemas" | "tables" | "table" | "dropTable">;
  readonly openObjects: OpenObjects;
}
