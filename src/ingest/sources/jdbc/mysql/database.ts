// The JDBC URLs of MySQL and MariaDB, read as their Java drivers read them.
import type { ConnectionOptions, SslOptions } from "mysql2";
import type { Options } from "../../../options.ts";
import type { Database, SessionSettings } from "../dialect.ts";
import { addressText, CONNECT_TIMEOUT_MS, parseWebUrl } from "../url-address.ts";
import type { UrlProperties } from "../url-properties.ts";
import { mysql } from "./dialect.ts";
import { MysqlSession } from "./session.ts";

export function mysqlDatabase(options: Options, rest: string, settings: SessionSettings, scheme: string): Database {
  const url = parseWebUrl(options, rest, 3306, `jdbc:${scheme}://db.example.com:3306/shop`);
  const { host, port, database, user, password, properties } = url;
  const config: ConnectionOptions = {
    database,
    user,
    password,
    connectTimeout: properties.count("connectTimeout") || CONNECT_TIMEOUT_MS,
    allowPublicKeyRetrieval: properties.boolean("allowPublicKeyRetrieval") ?? false,
  };
  const attempts = tlsAttempts(properties, scheme).map((ssl) => ({ ...config, host, port, ssl }));
  const zeroDates = properties.choice("zeroDateTimeBehavior", ["EXCEPTION", "CONVERT_TO_NULL", "convertToNull"]);
  const typing = {
    tinyInt1isBit: properties.boolean("tinyInt1isBit") ?? true,
    yearIsDateType: properties.boolean("yearIsDateType") ?? true,
    zeroDatesAreNull: zeroDates !== undefined && zeroDates !== "EXCEPTION",
    preferNtz: settings.preferTimestampNtz,
  };
  // With these, the Java driver takes a DATETIME to be in that zone, and gives another instant.
  for (const name of ["connectionTimeZone", "serverTimezone"]) {
    if (/^((Etc\/)?(UTC|GMT)|Z|[+ ]00:00)$/i.test(properties.text(name) ?? "UTC")) continue;
    const fix = "Remove it. With preferTimestampNTZ: true, a DATETIME keeps its time of day in every zone.";
    throw properties.error(name, `${name} can only be UTC, which is how Korvet reads a DATETIME.`, fix);
  }
  const sessionVariables = properties.text("sessionVariables");
  properties.checkAllUsed();
  return {
    dialect: mysql,
    identity: `mysql://${addressText(url)}/${database ?? ""}`,
    publicUrl: url.publicUrl(scheme),
    user,
    connect: () => MysqlSession.open(attempts, { ...settings, typing, sessionVariables }),
  };
}

const MYSQL_MODES = ["DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"] as const;
const MARIADB_MODES = {
  disable: "DISABLED",
  trust: "REQUIRED",
  "verify-ca": "VERIFY_CA",
  "verify-full": "VERIFY_IDENTITY",
};

/** The ways to connect, in order. `undefined` is without TLS. */
function tlsAttempts(properties: UrlProperties, scheme: string): (SslOptions | undefined)[] {
  const older = olderMode(properties, scheme);
  const typed = properties.choice("sslMode", [...MYSQL_MODES, ...Object.keys(MARIADB_MODES)]) ?? older;
  const mode = new Map(Object.entries(MARIADB_MODES)).get(typed) ?? typed;
  const tls = {
    rejectUnauthorized: mode.startsWith("VERIFY"),
    verifyIdentity: mode === "VERIFY_IDENTITY",
    ca: properties.file("serverSslCert"),
  };
  if (mode === "DISABLED") return [undefined];
  return mode === "PREFERRED" ? [tls, undefined] : [tls];
}

/** What the properties from before `sslMode` say. */
function olderMode(properties: UrlProperties, scheme: string): string {
  const names = ["useSSL", "requireSSL", "verifyServerCertificate", "trustServerCertificate"];
  const [uses, requires, verifies, trusts] = names.map((name) => properties.boolean(name));
  if (uses === false) return "DISABLED";
  if (scheme === "mariadb" && uses) return trusts ? "REQUIRED" : "VERIFY_IDENTITY";
  if (verifies) return "VERIFY_CA";
  return requires ? "REQUIRED" : "PREFERRED";
}
