// The part of Unity Catalog's Delta API with which Spark, from Delta 4.3, loads a table. It has no fallback for a 404.

import type { Context } from "hono";
import type { ColumnEntry } from "../../base/column-entry.ts";
import type { Catalog } from "../../catalog/catalog.ts";
import { deltaFieldOf, partitionNamesOf } from "../../catalog/delta-api.ts";
import { CATALOG_API, type TableEntry } from "../../catalog/entries.ts";
import { named } from "../../catalog/names.ts";
import { passageOf } from "../../catalog/passages.ts";
import { urlOf } from "../../catalog/paths.ts";
import { tablePermit } from "../../catalog/permits.ts";
import type { Securable } from "../../catalog/privileges.ts";
import { entryOf } from "../../catalog/views.ts";
import type { StorageKeys } from "../../objects/storage-keys.ts";
import { newRoutes, type Routes } from "../routes.ts";

const TABLE = `${CATALOG_API}/delta/v1/catalogs/:catalog/schemas/:schema/tables/:table`;

// Delta's client wants one cloud's keys even for a folder, and then leaves them unused.
const NO_KEYS: StorageKeys = { kind: "s3", accessKeyId: "none", secretAccessKey: "none", sessionToken: "none" };

function tableIn(context: Context): Securable<"table"> {
  const { catalog = "", schema = "", table = "" } = context.req.param();
  return named("table", catalog, schema, table);
}

export function deltaRoutes(catalog: Catalog): Routes {
  const routes = newRoutes();
  routes.get(TABLE, (context) => {
    const session = catalog.sessionOf(context.var.caller);
    const entry = entryOf(session, "table", session.rights.see(tableIn(context)));
    return context.json({ metadata: metadataOf(entry), commits: [] });
  });
  routes.get(`${TABLE}/credentials`, async (context) => {
    const session = catalog.sessionOf(context.var.caller);
    const operation = context.req.query("operation") === "READ_WRITE" ? "READ_WRITE" : "READ";
    const permit = await tablePermit(session, tableIn(context), operation === "READ" ? "read" : "write");
    const { location, keys } = await passageOf(session, permit, true);
    const found = { prefix: uriOf(urlOf(location)), operation, config: configOf(keys ?? NO_KEYS) };
    return context.json({ "storage-credentials": [{ ...found, "expiration-time-ms": keys?.expiresMs }] });
  });
  return routes;
}

/** Delta parses a location as a URI, where the rest of the API takes a bucket's path letter for letter. */
const uriOf = (url: string): string => (url.startsWith("file:") ? url : encodeURI(url));

function metadataOf(entry: TableEntry): object {
  const fields = fieldsOf(entry.columns);
  return {
    etag: String(entry.updated_at),
    // Here MANAGED would say that the catalog holds the table's commits. Ours are all in its log.
    "table-type": "EXTERNAL",
    "table-uuid": entry.table_id,
    location: uriOf(entry.storage_location),
    "created-time": entry.created_at,
    "updated-time": entry.updated_at,
    columns: { type: "struct", fields: fields ?? [] },
    "partition-columns": fields ? partitionNamesOf(entry.columns) : [],
    // Delta would pass these to Hadoop as options, so a table's owner could point a reader's keys elsewhere.
    properties: {},
  };
}

/** `undefined` unless each `type_json` is a field of Spark's, which a table's maker need not have sent. */
function fieldsOf(columns: readonly ColumnEntry[]): object[] | undefined {
  try {
    const fields = columns.map(deltaFieldOf);
    return fields.every(({ name, type, metadata }) => name && type && metadata) ? fields : undefined;
  } catch {
    return undefined;
  }
}

function configOf(keys: StorageKeys): object {
  switch (keys.kind) {
    case "s3":
      return {
        "s3.access-key-id": keys.accessKeyId,
        "s3.secret-access-key": keys.secretAccessKey,
        "s3.session-token": keys.sessionToken,
      };
    case "azure":
      return { "azure.sas-token": keys.sas };
    case "gcs":
      return { "gcs.oauth-token": keys.token };
  }
}
