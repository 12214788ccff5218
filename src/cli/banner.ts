import { formatAddress } from "../client/address.ts";
import type { ServerFacts } from "../http/app.ts";
import { isLoopback, localHostFor } from "./hosts.ts";
import { shellWord } from "./invocation.ts";

const PROMISES = {
  strict: "an acknowledged write survives power loss",
  relaxed: "an acknowledged write may be lost if the power fails",
};

/** What a person sees once everything listens. `command` is how to run korvet here. */
export function banner(facts: ServerFacts, tokenPlace: string, command: string): string {
  const { bound, advertised } = facts.kafka;
  const [boundAt, advertisedAt] = [formatAddress(bound), formatAddress(advertised)];
  const localAt = formatAddress({ host: localHostFor(bound.host), port: bound.port });
  const target = localAt === "127.0.0.1:9092" ? "" : ` --bootstrap-server ${shellWord(localAt)}`;
  const lines = [
    `Korvet ${facts.version} is ready`,
    "",
    `  Kafka        ${boundAt}${advertisedAt === boundAt ? "" : `, advertised as ${advertisedAt}`}`,
    `  HTTP         http://${formatAddress(facts.http)}`,
    `  Store        ${facts.store}`,
    `  Durability   ${facts.durability}: ${PROMISES[facts.durability]}`,
    `  Admin token  ${tokenPlace}`,
    "",
    "Try it, in another terminal:",
    "",
    `  echo hello | ${command} produce greetings${target}`,
    `  ${command} consume greetings${target}`,
  ];
  if (isLoopback(bound.host) && !isLoopback(advertised.host)) {
    lines.push(
      "",
      `Clients are sent to ${advertisedAt}, but only this machine can reach ${boundAt}.`,
      "Unless a proxy on this machine forwards to it, add these settings, which let in anyone who reaches the port:",
      "",
      "  KORVET_SERVER_HOST=0.0.0.0",
      "  KORVET_AUTH=none",
    );
  }
  return `${lines.join("\n")}\n\n`;
}
