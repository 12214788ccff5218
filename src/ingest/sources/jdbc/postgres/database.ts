// PostgreSQL's JDBC URL, read as its Java driver reads it.
import { createPrivateKey } from "node:crypto";
import type { ConnectionOptions } from "node:tls";
import type { ClientConfig } from "pg";
import type { Options } from "../../../options.ts";
import type { Database, SessionSettings } from "../dialect.ts";
import { addressText, CONNECT_TIMEOUT_MS, parseWebUrl } from "../url-address.ts";
import type { UrlProperties } from "../url-properties.ts";
import { postgres } from "./dialect.ts";
import { connectClient, PostgresSession } from "./session.ts";

export function postgresDatabase(options: Options, rest: string, settings: SessionSettings): Database {
  const url = parseWebUrl(options, rest, 5432, "jdbc:postgresql://db.example.com:5432/shop");
  const { host, port, user, properties } = url;
  const database = url.database ?? user;
  const searchPath = properties.text("currentSchema")?.replace(/[\\\s]/g, "\\$&");
  const config: ClientConfig = {
    host,
    port,
    user,
    database,
    // The driver looks in the environment and the home folder for a password that is not given as a function.
    password: () => url.password ?? options.required("password", "${DB_PASSWORD}"),
    options: ["-c TimeZone=UTC", searchPath && `-c search_path=${searchPath}`, properties.text("options")]
      .filter(Boolean)
      .join(" "),
    application_name: properties.text("ApplicationName") ?? "korvet",
    connectionTimeoutMillis: (properties.count("connectTimeout") ?? 0) * 1000 || CONNECT_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 60_000,
    enableChannelBinding: properties.choice("channelBinding", ["disable", "prefer"]) !== "disable",
  };
  const attempts = tlsAttempts(properties).map((ssl) => ({ ...config, ssl }));
  properties.checkAllUsed();
  return {
    dialect: postgres,
    identity: `postgresql://${addressText(url)}/${database}`,
    publicUrl: url.publicUrl("postgresql"),
    user,
    connect: async () => new PostgresSession(await connectClient(attempts, settings, false), settings),
    connectPostgres: (replication) => connectClient(attempts, settings, replication),
  };
}

/** The ways to connect, in order. `false` is without TLS. */
function tlsAttempts(properties: UrlProperties): (ConnectionOptions | false)[] {
  const asked = properties.boolean("ssl");
  const mode =
    properties.choice("sslmode", ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"]) ??
    (asked ? "verify-full" : "prefer");
  const factories = ["LibPQFactory", "DefaultJavaSSLFactory", "NonValidatingFactory"].map(
    (name) => `org.postgresql.ssl.${name}`,
  );
  const trustsAnyone = properties.choice("sslfactory", factories)?.endsWith("NonValidatingFactory");
  const tls: ConnectionOptions = {
    rejectUnauthorized: mode.startsWith("verify") && !trustsAnyone,
    ca: properties.file("sslrootcert"),
    cert: properties.file("sslcert"),
    key: clientKey(properties),
    ...(mode !== "verify-full" && { checkServerIdentity: () => undefined }),
  };
  if (mode === "disable") return [false];
  if (mode === "allow") return [false, tls];
  return mode === "prefer" ? [tls, false] : [tls];
}

/** The Java driver takes PKCS #8 in DER, and most other tools take PEM. */
function clientKey(properties: UrlProperties): string | Buffer | undefined {
  const [key, passphrase] = [properties.file("sslkey"), properties.secret("sslpassword")];
  try {
    const format = key?.includes("-----BEGIN") ? "pem" : "der";
    return key && createPrivateKey({ key, format, type: "pkcs8", passphrase }).export({ format: "pem", type: "pkcs8" });
  } catch {
    throw properties.error(
      "sslkey",
      "sslkey is not a key that Korvet can read.",
      "Give it as PEM or PKCS #8, and check sslpassword.",
    );
  }
}
