import { type Login, MECHANISMS } from "../../../client/sasl.ts";
import type { Options } from "../../options.ts";
import { parseJaas } from "./jaas.ts";

export const JAAS = "kafka.sasl.jaas.config";
const MECHANISM = "kafka.sasl.mechanism";
// These two are librdkafka's names. They spare a password the quoting that JAAS needs.
const USERNAME = "kafka.sasl.username";
export const PASSWORD = "kafka.sasl.password";

const EXAMPLE = 'org.apache.kafka.common.security.plain.PlainLoginModule required username="NAME" password="SECRET";';
const MODULE = /^(?:kafkashaded\.)?org\.apache\.kafka\.common\.security\.(plain\.Plain|scram\.Scram)LoginModule$/;
const USE_A_PASSWORD = `Use one of ${MECHANISMS.join(", ")}; for Event Hubs, use connectionString.`;

/** The login that the `kafka.sasl.*` options give, if any. No error quotes the JAAS entry, as it holds a password. */
export function loginOf(options: Options): Login | undefined {
  const named = options.text(MECHANISM)?.trim().toUpperCase() ?? "";
  if (["OAUTHBEARER", "GSSAPI", "AWS_MSK_IAM"].includes(named)) {
    options.refuse(MECHANISM, `${named} gets its tokens through Java classes`, USE_A_PASSWORD);
  }
  const mechanism = options.choice(MECHANISM, MECHANISMS);
  const jaas = options.text(JAAS);
  if (jaas === undefined) {
    if (options.value(USERNAME) === undefined && options.value(PASSWORD) === undefined) return undefined;
    const [username, password] = [options.required(USERNAME, "NAME"), options.required(PASSWORD, "SECRET")];
    return { mechanism: mechanism ?? "PLAIN", username, password };
  }
  for (const name of [USERNAME, PASSWORD]) options.refuse(name, `${JAAS} gives the login already`);

  const entry = parseJaas(jaas);
  if (entry === undefined) throw options.error(JAAS, `${JAAS} is not one JAAS entry.`, `Write it as: ${EXAMPLE}`);
  const module = MODULE.exec(entry.module)?.[1];
  if (module === undefined) {
    throw options.error(JAAS, `${JAAS} names neither PlainLoginModule nor ScramLoginModule.`, USE_A_PASSWORD);
  }
  if (mechanism === undefined && module === "scram.Scram") {
    throw options.error(JAAS, `${MECHANISM} is missing.`, "Set it to SCRAM-SHA-256 or SCRAM-SHA-512.");
  }
  const [username, password] = [entry.settings.get("username"), entry.settings.get("password")];
  if (!username || !password)
    throw options.error(JAAS, `${JAAS} lacks a username or password.`, `Write it as: ${EXAMPLE}`);
  const isDelegationToken = entry.settings.get("tokenauth")?.toLowerCase() === "true";
  return { mechanism: mechanism ?? "PLAIN", username, password, isDelegationToken };
}
