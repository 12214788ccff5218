import type { Context } from "hono";
import type { Directory } from "../../auth/directory.ts";
import type { Clock } from "../../base/clock.ts";
import { type Address, formatAddress } from "../../client/address.ts";
import type { Cluster } from "../../cluster/cluster.ts";
import type { ServerFacts } from "../app.ts";
import { type ApiEnv, newRoutes, type Routes } from "../routes.ts";
import type { Connection } from "../shapes/server.ts";
import type { Decode } from "./display.ts";
import { groupRoutes } from "./group-routes.ts";
import { callersClient } from "./kafka.ts";
import { recordRoutes } from "./record-routes.ts";
import { topicRoutes } from "./topic-routes.ts";

interface AdminParts {
  readonly users: Pick<Directory, "lendToken">;
  /** The listener that takes lent tokens. */
  readonly privateAddress: Address;
  readonly cluster: Pick<Cluster, "ownerOf">;
  readonly facts: () => ServerFacts;
  /** Those of the main Kafka listener. */
  readonly saslMechanisms: readonly string[];
  /** What its clients must speak, be it with Korvet or with a load balancer. */
  readonly clientTls: "none" | "one-way" | "mutual";
  readonly decoderFor: (context: Context<ApiEnv>) => Decode;
  readonly clock: Clock;
}

export function adminRoutes(parts: AdminParts): Routes[] {
  const asCaller = callersClient(parts.users, parts.privateAddress);
  return [
    topicRoutes(asCaller, parts.cluster),
    recordRoutes(asCaller, parts.decoderFor, parts.clock),
    groupRoutes(asCaller),
    newRoutes()
      .get("/api/v1/connect", (context) => context.json(connectionOf(parts, context.var.caller.name)))
      .get("/api/v1/openapi.json", async (context) => {
        const { openApi } = await import("./openapi.ts");
        return context.json(openApi(parts.facts().version));
      }),
  ];
}

function connectionOf({ facts, saslMechanisms, clientTls }: AdminParts, user: string): Connection {
  const { version, auth, kafka, members } = facts();
  const addresses = [kafka.advertised, ...members.map(({ advertised }) => advertised.main)].map(formatAddress);
  return {
    version,
    user,
    bootstrapServers: [...new Set(addresses)].join(","),
    securityProtocol: `${auth === "sasl" ? "SASL_" : ""}${clientTls === "none" ? "PLAINTEXT" : "SSL"}`,
    needsCertificate: clientTls === "mutual",
    saslMechanisms: auth === "sasl" ? [...saslMechanisms] : [],
  };
}
