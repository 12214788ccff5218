import { UserError } from "../base/user-error.ts";
import { isLoopback } from "./hosts.ts";
import type { Settings } from "./settings.ts";

/** Refuses settings that would open the server to other machines without the operator having said so. */
export function checkExposure({ auth, server, http }: Settings): void {
  if (auth === "sasl") {
    throw new UserError(
      "KORVET_AUTH is sasl, but this version of Korvet has no SASL.",
      "Stay on loopback, or set KORVET_AUTH=none and limit who reaches the port with a firewall or security group.",
    );
  }
  if (auth === "none") return;
  for (const [listener, { host }] of Object.entries({ Kafka: server, HTTP: http })) {
    if (isLoopback(host)) continue;
    throw new UserError(
      `The ${listener} listener would bind ${host}, which other machines can reach, and KORVET_AUTH is not set.`,
      "Set KORVET_AUTH=none to accept that anyone who reaches the Kafka port can read, write and delete every topic.",
    );
  }
}
