// What the catalog holds, in the words of Unity Catalog's REST API. These are also the stored records.

export const CATALOG_API = "/api/2.1/unity-catalog";

export interface CatalogEntry {
  readonly name: string;
  readonly id: string;
  readonly created_at: number;
}

export interface SchemaEntry {
  readonly name: string;
  readonly catalog_name: string;
  readonly full_name: string;
  readonly schema_id: string;
  readonly created_at: number;
}

/** The table's columns are in its Delta log. */
export interface TableEntry {
  readonly name: string;
  readonly catalog_name: string;
  readonly schema_name: string;
  readonly table_id: string;
  readonly table_type: "MANAGED";
  readonly data_source_format: "DELTA";
  readonly storage_location: string;
  readonly created_at: number;
}
