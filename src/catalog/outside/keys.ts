import { UserError } from "../../base/user-error.ts";
import { normalLocation } from "../../objects/location.ts";
import type { Passage, StorageKeys } from "../../objects/storage-keys.ts";
import type { TemporaryCredentials } from "../entries.ts";
import { isFolder } from "../paths.ts";

/** The way to a place in the outside catalog, with the keys that `vend` gets from it. */
export async function passageTo(url: string, vend: () => Promise<TemporaryCredentials>): Promise<Passage> {
  const location = normalLocation(url);
  // Asked for a folder too, since only this call tells whether Korvet has the right.
  const reply = await vend();
  return isFolder(location) ? { location } : { location, keys: keysIn(reply, location) };
}

/** An answer with no keys is an error, since the process's own identity would otherwise stand in for them. */
function keysIn(reply: TemporaryCredentials, location: string): StorageKeys {
  const { aws_temp_credentials: aws, azure_user_delegation_sas: azure, gcp_oauth_token: gcp } = reply;
  const expiry = reply.expiration_time ? { expiresMs: reply.expiration_time } : {};
  if (azure) return { kind: "azure", sas: azure.sas_token, ...expiry };
  if (gcp) return { kind: "gcs", token: gcp.oauth_token, ...expiry };
  if (!aws) {
    const fix = "Give it a storage credential for S3, Azure or Google Cloud Storage there.";
    throw new UserError(`The outside catalog gave no keys to ${location} that Korvet can use.`, fix);
  }
  const session = aws.session_token ? { sessionToken: aws.session_token } : {};
  return { kind: "s3", accessKeyId: aws.access_key_id, secretAccessKey: aws.secret_access_key, ...session, ...expiry };
}
