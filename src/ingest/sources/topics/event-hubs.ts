// Azure Event Hubs, through its Kafka endpoint.
import { type Address, parseAddress } from "../../../client/address.ts";
import type { Login } from "../../../client/sasl.ts";
import type { Options } from "../../options.ts";

export interface EventHubs {
  /** The option that it came from. */
  readonly option: string;
  readonly address: Address;
  readonly login: Login;
  readonly topic: string | undefined;
}

export const EVENT_HUBS_USER = "$ConnectionString";
const KAFKA_PORT = 9093;

export const isEventHubsHost = ({ host }: Address): boolean =>
  /\.servicebus\.(windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)$/i.test(host);

/** No error quotes the connection string, as it holds a key. */
export function eventHubsOf(options: Options): EventHubs | undefined {
  const [option, other] = ["connectionString", "eventhubs.connectionString"].filter(
    (name) => options.value(name) !== undefined,
  );
  if (option === undefined) return undefined;
  if (other !== undefined) throw options.error(other, `${option} and ${other} are both set.`, "Keep one.");

  const password = options.required(option, "Endpoint=sb://...").trim();
  const partOf = (name: string): string | undefined =>
    new RegExp(`(?:^|;)\\s*${name}\\s*=([^;]*)`, "i").exec(password)?.[1]?.trim();
  const fix = "Copy the connection string of a shared access policy from the Azure portal, and do not encrypt it.";
  const address = parseAddress(/^sb:\/\/([^/]+)\/?$/i.exec(partOf("Endpoint") ?? "")?.[1] ?? "");
  if (address === undefined) throw options.error(option, `${option} has no Endpoint=sb://HOST/.`, fix);
  if (!partOf("SharedAccessKeyName") || !partOf("SharedAccessKey")) {
    throw options.error(
      option,
      `${option} lacks SharedAccessKeyName or SharedAccessKey, which the Kafka endpoint needs.`,
      fix,
    );
  }
  return {
    option,
    address: { host: address.host, port: KAFKA_PORT },
    login: { mechanism: "PLAIN", username: EVENT_HUBS_USER, password },
    topic: partOf("EntityPath") || undefined,
  };
}
