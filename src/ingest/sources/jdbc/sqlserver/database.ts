// SQL Server's JDBC URL, read as Microsoft's Java driver reads it.
import type { ConnectionConfiguration } from "tedious";
import type { Options } from "../../../options.ts";
import type { Database, SessionSettings } from "../dialect.ts";
import { addressText, badUrl, CONNECT_TIMEOUT_MS, parseAddress } from "../url-address.ts";
import { UrlProperties } from "../url-properties.ts";
import { sqlServer } from "./dialect.ts";
import { SqlServerSession } from "./session.ts";

const EXAMPLE = "jdbc:sqlserver://db.example.com:1433;databaseName=shop";
const DEFAULT_PORT = 1433;
/** A value in braces may hold anything, with `}}` for `}`. */
const PROPERTY = /;\s*(([^=;]*?)\s*(?:=\s*(?:\{((?:[^}]|\}\})*)\}\s*|([^;]*)))?)(?=;|$)/gy;

export function sqlServerDatabase(options: Options, rest: string, settings: SessionSettings): Database {
  const [, typedHost, typedInstance, typedPort, tail = ""] =
    /^\/\/(\[.*?\]|[^\\:;]*)(?:\\([\w$#-]+))?(?::(\d+))?(;.*)?$/s.exec(rest) ?? [];
  const pieces = [...tail.matchAll(PROPERTY)].map(([, typed = "", name = "", braced, bare]) => ({
    name,
    value: braced?.replaceAll("}}", "}") ?? bare?.trim(),
    typed,
  }));
  const properties = new UrlProperties(
    options,
    pieces.filter(({ typed }) => typed !== ""),
  );
  const port = properties.text("portNumber", "port") ?? typedPort;
  const address = parseAddress(
    `${properties.text("serverName") ?? typedHost ?? "?"}:${port ?? DEFAULT_PORT}`,
    DEFAULT_PORT,
  );
  if (address === undefined) throw badUrl(options, EXAMPLE);
  // A port wins over an instance's name.
  const instance = properties.text("instanceName") ?? typedInstance;
  const instanceName = port === undefined ? instance : undefined;
  const database = properties.text("databaseName", "database");
  const user = properties.secret("user", "userName");
  const encrypt = properties.choice("encrypt", ["true", "false", "strict", "mandatory", "optional"]) ?? "true";

  const config: ConnectionConfiguration = {
    server: address.host,
    authentication: authentication(properties, user),
    options: {
      ...(instanceName ? { instanceName } : { port: address.port }),
      database,
      encrypt: encrypt === "strict" ? encrypt : encrypt === "true" || encrypt === "mandatory",
      trustServerCertificate: (properties.boolean("trustServerCertificate") ?? false) && encrypt !== "strict",
      serverName: certificateName(properties),
      cryptoCredentialsDetails: { ca: properties.file("serverCertificate") },
      appName: properties.text("applicationName") ?? "korvet",
      readOnlyIntent: properties.choice("applicationIntent", ["ReadOnly", "ReadWrite"]) === "ReadOnly",
      multiSubnetFailover: properties.boolean("multiSubnetFailover") ?? false,
      connectTimeout: (properties.count("loginTimeout") ?? 0) * 1000 || CONNECT_TIMEOUT_MS,
      // The driver's default ends any statement after 15 s.
      requestTimeout: 0,
    },
  };
  properties.checkAllUsed();
  const server = instanceName ? `${address.host}\\${instanceName}` : addressText(address);
  return {
    dialect: sqlServer,
    identity: `sqlserver://${server}/${database ?? ""}`,
    publicUrl: [
      `jdbc:sqlserver://${server}`,
      ...properties.publicPieces((value) => `{${value.replaceAll("}", "}}")}}`),
    ].join(";"),
    user,
    connect: () => SqlServerSession.open(config, settings),
  };
}

/** Azure's URLs give a wildcard, which any name of that shape matches. The host's own name is one. */
function certificateName(properties: UrlProperties): string | undefined {
  const name = properties.text("hostNameInCertificate");
  return name?.startsWith("*") ? undefined : name;
}

function authentication(
  properties: UrlProperties,
  userName: string | undefined,
): ConnectionConfiguration["authentication"] {
  const [password, token, domain] = [
    properties.secret("password"),
    properties.secret("accessToken"),
    properties.text("domain"),
  ];
  properties.choice("authentication", ["NotSpecified", "SqlPassword"]);
  const isNtlm = properties.choice("authenticationScheme", ["NTLM", "nativeAuthentication"]) === "NTLM";
  const isIntegrated = properties.boolean("integratedSecurity");
  if (token) return { type: "azure-active-directory-access-token", options: { token } };
  if (!isIntegrated) return { type: "default", options: { userName, password } };
  if (isNtlm && userName && password) return { type: "ntlm", options: { userName, password, domain: domain ?? "" } };
  const fix = "Add authenticationScheme=NTLM, domain, user and password, or use a SQL Server login.";
  throw properties.error("integratedSecurity", "Korvet cannot log in as the account that runs it.", fix);
}
