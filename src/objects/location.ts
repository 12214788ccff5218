// Reads the place that a user names. A URL is never quoted in an error, since it may hold a secret.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { UserError } from "../base/user-error.ts";

type CloudKind = "s3" | "azure" | "gcs";

export interface BucketName {
  readonly kind: CloudKind;
  /** Such as `s3://lake` or `abfss://lake@account.dfs.core.windows.net`. */
  readonly url: string;
  /** The bucket, or Azure's container. */
  readonly name: string;
}

type Location =
  { readonly bucket: undefined; readonly path: string } | { readonly bucket: BucketName; readonly path: string };

const KINDS = new Map<string, CloudKind>([
  ["s3", "s3"],
  ["s3a", "s3"],
  ["abfss", "azure"],
  ["abfs", "azure"],
  ["wasbs", "azure"],
  ["gs", "gcs"],
]);
const FORMS = {
  s3: "s3://bucket/folder",
  azure: "abfss://container@account.dfs.core.windows.net/folder",
  gcs: "gs://bucket/folder",
};
const ANY_FORM = `Use a folder's path, ${FORMS.s3}, ${FORMS.azure} or ${FORMS.gcs}.`;
const KEYS_ELSEWHERE = "Credentials go in the environment, never in the URL.";
const BUCKET = /^[a-z0-9][a-z0-9._-]{1,220}[a-z0-9]$/;
// Only Azure's own hosts, since the host is sent the account's credentials.
const CONTAINER =
  /^([a-z0-9][a-z0-9-]{1,61}[a-z0-9])@([a-z0-9]{3,24})\.(?:dfs|blob)\.(core\.(?:windows\.net|usgovcloudapi\.net|chinacloudapi\.cn))$/;

/** The one spelling of a place: an absolute path, or an `s3://`, `abfss://` or `gs://` URL with no final slash. */
export function normalLocation(text: string): string {
  const { bucket, path } = parseLocation(text);
  return bucket ? [bucket.url, path].filter(Boolean).join("/") : path;
}

/** A bucket's path is taken letter for letter, as Spark takes it: `%20` is not a space. */
export function parseLocation(typed: string): Location {
  const text = typed.trim();
  if (text === "") throw new UserError("The storage location is empty.", ANY_FORM);
  if (/\p{Cc}/u.test(text)) throw new UserError("The storage location holds a control character.", ANY_FORM);
  const scheme = /^([a-z][a-z0-9+.-]+):(?:[a-z0-9]+:)*[/\\]/i.exec(text)?.[1]?.toLowerCase();
  if (scheme === undefined) return { bucket: undefined, path: folderPath(text) };
  const kind = KINDS.get(scheme);
  if (!kind && scheme !== "file") throw new UserError(`Korvet cannot use a ${scheme}: location.`, ANY_FORM);
  if (/[?#]/.test(text)) {
    throw new UserError(`A ${scheme}: location cannot hold ? or #.`, `Remove that part. ${KEYS_ELSEWHERE}`);
  }
  if (!kind) return { bucket: undefined, path: fileUrlPath(text) };
  const [authority = "", ...parts] = text.slice(`${scheme}://`.length).split("/");
  const bucket = text.startsWith("://", scheme.length) ? bucketName(kind, authority.toLowerCase()) : undefined;
  if (!bucket) {
    const fix = `Write it as ${FORMS[kind]}. ${KEYS_ELSEWHERE}`;
    throw new UserError(`The ${scheme}: location does not start with the name of a bucket.`, fix);
  }
  if (parts.includes("..")) throw dotsError();
  return { bucket, path: parts.filter((part) => part !== "" && part !== ".").join("/") };
}

function bucketName(kind: CloudKind, authority: string): BucketName | undefined {
  if (kind !== "azure") {
    const url = `${kind === "s3" ? "s3" : "gs"}://${authority}`;
    return BUCKET.test(authority) ? { kind, url, name: authority } : undefined;
  }
  const [, name, account, suffix] = CONTAINER.exec(authority) ?? [];
  return name ? { kind, url: `abfss://${name}@${account}.dfs.${suffix}`, name } : undefined;
}

function folderPath(text: string): string {
  if (/^~([/\\]|$)/.test(text)) throw new UserError(`Only a shell expands the ~ in ${text}.`, "Write the full path.");
  return resolve(text);
}

function fileUrlPath(text: string): string {
  if (/[/\\](\.|%2e){2}([/\\]|$)/i.test(text)) throw dotsError();
  try {
    return resolve(fileURLToPath(text));
  } catch {
    throw new UserError("The file: location is not a path on this machine.", "Write it as /folder or file:///folder.");
  }
}

function dotsError(): UserError {
  return new UserError("A storage URL cannot hold .. as a folder.", "Write the folder's full name.");
}
