// An outside registry, under the option names of Databricks' from_avro and of Confluent's serializers.

import { UserError } from "../../base/user-error.ts";
import type { Options } from "../options.ts";
import type { Schemas, SourceContext } from "../source.ts";
import { spelling } from "../sources/option-readers.ts";
import { tlsOf } from "../sources/topics/tls-options.ts";
import { registryClient } from "./registry-client.ts";

export type OpenRegistry = (context: SourceContext) => Promise<Schemas>;

const URL_OPTION = "schemaRegistryUrl";
const PREFIXES = ["confluent.schema.registry.", "schema.registry."];
const EXAMPLE = "https://HOST:8081";

const urlOptionOf = (options: Options): string =>
  spelling(options, URL_OPTION, "schemaRegistryAddress", ...PREFIXES.map((prefix) => `${prefix}url`));

export function refuseRegistry(options: Options, reason: string, fix: string): void {
  options.refuse(urlOptionOf(options), reason, fix);
}

/** The server's own, for a pipeline that runs in the server and reads its topics. */
export const localRegistry: OpenRegistry = async (context) => {
  if (context.localRegistry) return context.localRegistry;
  throw new UserError(
    `${URL_OPTION} is missing.`,
    "Outside the server, set it to the address of the server's HTTP port.",
  );
};

/** `undefined` if the options name none. No error quotes a value, as it may hold a password. */
export function registryOf(options: Options): OpenRegistry | undefined {
  const option = urlOptionOf(options);
  if (options.value(option) === undefined) return undefined;
  const malformed = options.error(option, `${option} is not an http or https address.`, `Write it as ${EXAMPLE}.`);
  const urls = (options.list(option) ?? []).map((text) => {
    if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) throw malformed;
    return new URL(text);
  });
  if (urls.length === 0) throw malformed;
  if (urls.some(({ username, password }) => username || password)) {
    throw options.error(option, `${option} holds a login.`, "Move it to basic.auth.user.info, as USER:PASSWORD.");
  }

  const spelt = (name: string): string => spelling(options, name, ...PREFIXES.map((prefix) => prefix + name));
  options.choice(spelt("basic.auth.credentials.source"), ["USER_INFO"]);
  const loginOption = spelt("basic.auth.user.info");
  const login = options.text(loginOption)?.trim();
  if (login?.includes(":") === false) {
    throw options.error(loginOption, `${loginOption} has no colon.`, "Write it as USER:PASSWORD.");
  }
  const isUsed = (prefix: string): boolean =>
    options.names.some((name) => name.toLowerCase().startsWith(`${prefix}ssl.`));
  const isSecure = urls.some(({ protocol }) => protocol === "https:");
  const loadTls = tlsOf(
    options,
    isSecure,
    PREFIXES.find(isUsed) ?? "schema.registry.",
    `Give ${option} an https address.`,
  );
  return async ({ signal, proxyFor }) => registryClient({ urls, login, tls: await loadTls?.(), signal, proxyFor });
}
