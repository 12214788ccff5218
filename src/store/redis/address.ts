import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { messageOf } from "../../base/errors.ts";
import { UserError } from "../../base/user-error.ts";

export interface Address {
  readonly host: string;
  readonly port: number;
  readonly database: number;
  readonly username: string;
  readonly password: string;
  readonly tls: boolean;
  /** Certificates to trust in place of Node.js's own. */
  readonly ca: Buffer | undefined;
  /** The URI without user and password: the only form that may be shown. */
  readonly shown: string;
}

const DEFAULT_PORT = 6379;

export function parseAddress(uri: string, caFile: string | undefined): Address {
  const url = URL.parse(uri);
  if (url?.protocol !== "redis:" && url?.protocol !== "rediss:") throw badUri("is not a redis:// or rediss:// URI");
  if (url.hostname === "") throw badUri("names no host");
  // A password with a bare / ? or # ends up here, so none of it is quoted.
  if (!/^\/?\d{0,9}$/.test(url.pathname + url.search + url.hash)) {
    throw badUri("has more than a database number after the host");
  }
  const tls = url.protocol === "rediss:";
  if (caFile !== undefined && !tls) {
    throw new UserError(
      "KORVET_REDIS_CA_FILE is set, but KORVET_REDIS_URI does not use TLS.",
      "Begin the URI with rediss://, or unset KORVET_REDIS_CA_FILE.",
    );
  }
  const port = Number(url.port || DEFAULT_PORT);
  const database = Number(url.pathname.slice(1));
  return {
    host: url.hostname.replace(/^\[(.*)\]$/, "$1"),
    port,
    database,
    username: decode(url.username),
    password: decode(url.password),
    tls,
    ca: caFile === undefined ? undefined : readCertificates(caFile),
    shown: `${url.protocol}//${url.hostname}:${port}${database === 0 ? "" : `/${database}`}`,
  };
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw badUri("has a % in its user or password that begins no escape");
  }
}

function badUri(fault: string): UserError {
  return new UserError(
    `KORVET_REDIS_URI ${fault}.`,
    "Write it as redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or rediss://... for TLS. " +
      "In a password, write % / ? # as %25 %2F %3F %23.",
  );
}

function readCertificates(path: string): Buffer {
  try {
    const file = readFileSync(path);
    // TLS would pass over a file that holds no PEM certificate, and then blame the server.
    new X509Certificate(file.toString());
    return file;
  } catch (error) {
    throw new UserError(
      `Cannot read a certificate from ${path}: ${messageOf(error)}`,
      "Set KORVET_REDIS_CA_FILE to a PEM file with the certificate of the authority that signed Redis's.",
      { cause: error },
    );
  }
}
