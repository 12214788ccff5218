// The classic API cannot change a table. Dropping it to register it again would lose its id, grants and lineage.

import { isDeepStrictEqual } from "node:util";
import { ApiError } from "../../base/api-error.ts";
import type { ColumnEntry } from "../../base/column-entry.ts";
import { fullName, type TableName } from "../../base/table-name.ts";
import { UserError } from "../../base/user-error.ts";
import { deltaFieldOf, partitionNamesOf } from "../delta-api.ts";
import { CATALOG_API, type TableEntry } from "../entries.ts";
import type { OutsideApi } from "./outside-api.ts";

interface StatementReply {
  readonly status?: { readonly state?: string; readonly error?: { readonly message?: string } };
}

/** Brings a registered table's columns up to date in place, if they differ. */
export async function updateColumns(
  api: OutsideApi,
  name: TableName,
  entry: TableEntry,
  columns: readonly ColumnEntry[],
  sqlWarehouseId: string | undefined,
): Promise<void> {
  if (isDeepStrictEqual(shapeOf(entry.columns), shapeOf(columns))) return;
  try {
    await setColumns(api, name, entry, columns);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (api.isDatabricks) return syncMetadata(api, name, sqlWarehouseId);
    if (error.code !== "UNIMPLEMENTED") throw error;
    const problem = `The catalog still lists the old columns of ${fullName(name)}, as it has no way to change a table.`;
    throw new UserError(problem, "Upgrade it to Unity Catalog 0.6.");
  }
}

function shapeOf(columns: readonly ColumnEntry[] | undefined): unknown[] {
  return (columns ?? [])
    .toSorted((a, b) => a.position - b.position)
    .map(({ name, type_json, nullable, partition_index }) => [
      name,
      JSON.parse(type_json || "{}", (key, value) => (key === "metadata" ? undefined : value)).type,
      nullable,
      partition_index ?? undefined,
    ]);
}

/** Through Unity Catalog's Delta API, which refuses if the name has since gone to another table. */
async function setColumns(
  api: OutsideApi,
  { catalog, schema, table }: TableName,
  entry: TableEntry,
  columns: readonly ColumnEntry[],
): Promise<void> {
  const comments = new Map(entry.columns?.map(({ name, comment }) => [name, comment]));
  const fields = columns.map((column) => {
    const field = deltaFieldOf(column);
    const comment = comments.get(column.name);
    return { ...field, metadata: { ...(comment && { comment }), ...field.metadata } };
  });
  await api.call("POST", `${CATALOG_API}/delta/v1/catalogs/${catalog}/schemas/${schema}/tables/${table}`, {
    requirements: [{ type: "assert-table-uuid", uuid: entry.table_id }],
    updates: [
      { action: "set-columns", columns: { type: "struct", fields } },
      { action: "set-partition-columns", "partition-columns": partitionNamesOf(columns) },
    ],
  });
}

/** Has Databricks read the columns from the Delta log. */
async function syncMetadata(api: OutsideApi, name: TableName, warehouse_id: string | undefined): Promise<void> {
  const statement = `MSCK REPAIR TABLE \`${name.catalog}\`.\`${name.schema}\`.\`${name.table}\` SYNC METADATA`;
  const problem = `Databricks still lists the old columns of ${fullName(name)}`;
  if (warehouse_id === undefined) {
    throw new UserError(`${problem}, until this is run there: ${statement}`, "Or set KORVET_CATALOG_SQL_WAREHOUSE_ID.");
  }
  // A warehouse that is asleep takes longer, and then runs the statement without us.
  const body = { warehouse_id, statement, wait_timeout: "10s", on_wait_timeout: "CONTINUE" };
  const { status } = await api.call<StatementReply>("POST", "/api/2.0/sql/statements", body);
  if (status?.state === "SUCCEEDED") return;
  throw new UserError(
    `${problem}: ${status?.error?.message ?? "the SQL warehouse has yet to answer"}`,
    `Run there: ${statement}`,
  );
}
