// Between the URIs in a table's log and the keys of its objects.
import { unescape as percentDecoded } from "node:querystring";
import { UserError } from "../../base/user-error.ts";
import type { ObjectStore } from "../../objects/object-store.ts";

const SCHEME = /^([a-z][a-z0-9+.-]*):\/+/i;
const SAME_SCHEMES: Readonly<Record<string, string>> = { s3a: "s3", s3n: "s3", abfs: "abfss" };

/** Refuses a URI outside the table: whoever may read a table may not read every file that its log could name. */
export function keyOfUri(objects: ObjectStore, uri: string): string {
  const isAbsolute = SCHEME.test(uri) || uri.startsWith("/");
  const root = `${canonical(objects.url)}/`;
  const path = isAbsolute ? canonical(percentDecoded(uri)) : root + percentDecoded(uri);
  const key = path.slice(root.length);
  if (path.startsWith(root) && key.split("/").every((part) => !["", ".", ".."].includes(part))) return key;
  throw new UserError(
    `The table at ${objects.url} names a file outside its folder: ${uri}`,
    "If it is a shallow clone, make a deep clone and use that.",
  );
}

function canonical(location: string): string {
  const url = location.startsWith("/") ? `file:${location}` : location;
  return url.replace(SCHEME, (_, scheme: string) => `${SAME_SCHEMES[scheme] ?? scheme}://`);
}

export function missingFile(objects: ObjectStore, key: string): UserError {
  return new UserError(
    `The table at ${objects.url} needs the file ${key}, which is missing.`,
    "Restore the file, or replace the table with --full-refresh.",
  );
}
