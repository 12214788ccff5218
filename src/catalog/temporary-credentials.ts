// Unity Catalog's routes for keys, which engines outside the server call.

import { ApiError } from "../base/api-error.ts";
import type { Passage } from "../objects/storage-keys.ts";
import type { TemporaryCredentials } from "./entries.ts";
import { passageOf } from "./passages.ts";
import { urlOf } from "./paths.ts";
import { newTablePermit, pathPermit, tablePermit } from "./permits.ts";
import type { PathOperation, TableOperation } from "./requests.ts";
import { denied } from "./rights.ts";
import type { Session } from "./session.ts";

export async function tableCredentials(
  session: Session,
  id: string,
  operation: TableOperation,
): Promise<TemporaryCredentials> {
  const { caller, records, rights } = session;
  const table = records.all("table").find((found) => found.id === id);
  if (table === undefined || !rights.reaches(table)) {
    const fix = "Get the table by its name, which gives its table_id.";
    throw caller.isAdmin
      ? new ApiError("TABLE_NOT_FOUND", "No table has that id.", fix)
      : denied(`No table in a schema that ${caller.name} may use has that id.`, fix);
  }
  const permit = await tablePermit(session, table, operation === "READ" ? "read" : "write");
  return answerOf(session, await passageOf(session, permit, true));
}

export async function pathCredentials(
  session: Session,
  url: string,
  operation: PathOperation,
): Promise<TemporaryCredentials> {
  const permit =
    operation === "PATH_CREATE_TABLE"
      ? await newTablePermit(session, url)
      : await pathPermit(session, url, operation === "PATH_READ" ? "read" : "write");
  return answerOf(session, await passageOf(session, permit, true));
}

// delta-rs wants some keys even for a folder. It takes these, which the open-source API's other clients do not know.
const NO_KEYS = { r2_temp_credentials: { access_key_id: "", secret_access_key: "", session_token: "" } };
const HOUR_MS = 3_600_000;

function answerOf({ clock }: Session, { location, keys }: Passage): TemporaryCredentials {
  const url = urlOf(location);
  if (keys === undefined) return { url, expiration_time: clock.nowMs() + HOUR_MS, ...NO_KEYS };
  const shared = { url, expiration_time: keys.expiresMs };
  switch (keys.kind) {
    case "s3": {
      const { accessKeyId: access_key_id, secretAccessKey: secret_access_key, sessionToken: session_token } = keys;
      return { ...shared, aws_temp_credentials: { access_key_id, secret_access_key, session_token } };
    }
    case "azure":
      return { ...shared, azure_user_delegation_sas: { sas_token: keys.sas } };
    case "gcs":
      return { ...shared, gcp_oauth_token: { oauth_token: keys.token } };
  }
}
