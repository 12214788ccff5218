import { UserError } from "../base/user-error.ts";
import { fileStore } from "./file-store.ts";
import { parseLocation } from "./location.ts";
import type { OpenObjects } from "./object-store.ts";

/** Matches the variables that a child process needs for the SDKs' credential chains, proxies and trusted CAs. */
export const STORAGE_VARIABLES =
  /^((AWS|AZURE|GOOGLE|GCLOUD|GCE|CLOUDSDK|IDENTITY|MSI|IMDS)_.+|METADATA_SERVER_DETECTION|STORAGE_EMULATOR_HOST|(HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|HOME|USERPROFILE|APPDATA|SYSTEMROOT|PATH)$/i;

export function objectOpener(_env: Readonly<Record<string, string | undefined>>): OpenObjects {
  return async (location) => {
    const { bucket, path } = parseLocation(location);
    if (bucket) throw new UserError(`Korvet cannot open ${bucket.url}.`, "Use a folder.");
    return fileStore(path);
  };
}
