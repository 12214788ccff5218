// The Kafka port of the server that the same settings would start.

import { isLoopback, localHostFor } from "../base/hosts.ts";
import { UserError } from "../base/user-error.ts";
import type { Login } from "../client/sasl.ts";
import { knownAdminToken } from "./admin-token.ts";
import { clientTlsOf, hidesSecrets, internalOf, type Port, usesTls } from "./exposure.ts";
import { machineHosts } from "./http-hosts.ts";
import type { KafkaTarget } from "./kafka-target.ts";
import type { Settings } from "./settings.ts";
import { trusting } from "./trust.ts";

/** A command has no client certificate, so where the first listener wants one it takes the second. */
function listenerOf(settings: Settings): Port & { port: number } {
  return (clientTlsOf(settings) === "mutual" && internalOf(settings)) || settings.server;
}

/** What the server advertises may be a load balancer, which its own machine need not reach. */
export async function localTarget(settings: Settings, wantsTls = false): Promise<KafkaTarget> {
  if (settings.url !== undefined) {
    throw new UserError(
      "KORVET_URL names a server's HTTP port, and this command needs its Kafka port.",
      "Give that with --bootstrap-server, or unset KORVET_URL to use the local server.",
    );
  }
  const listener = listenerOf(settings);
  return {
    bootstrap: [{ host: localHostFor(listener.host), port: listener.port }],
    ignoresAdvertised: true,
    tls: wantsTls || usesTls(listener, settings) ? await trusting(settings.caFile, settings.tls.certFile) : undefined,
  };
}

export async function localLogin(settings: Settings): Promise<Login | undefined> {
  const listener = listenerOf(settings);
  const host = localHostFor(listener.host);
  const staysHere = isLoopback(host) || machineHosts().includes(host);
  const isHidden = usesTls(listener, settings) || (staysHere && hidesSecrets(listener, settings));
  if (settings.token !== undefined) {
    if (isHidden) return { mechanism: "OAUTHBEARER", username: "", password: settings.token };
    throw new UserError("The Kafka port has no TLS, so it takes no token.", "Log in with --user and KORVET_PASSWORD.");
  }
  if (settings.auth !== "sasl") return undefined;
  // A password waits its turn while someone is guessing at it, and a token does not.
  const mechanism = isHidden ? "PLAIN" : "SCRAM-SHA-512";
  return { mechanism, username: "admin", password: await knownAdminToken(settings) };
}
