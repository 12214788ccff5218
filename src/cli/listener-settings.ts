import * as z from "zod/mini";
import { isLoopback } from "../base/hosts.ts";
import { KIB, MIB } from "../base/units.ts";
import { MAX_CONNECTIONS } from "../kafka/limits.ts";
import { bareHost } from "./http-hosts.ts";
import { advertisedHost, bindHost, MAX_INT32, oneOf, path, setting, text, wholeNumber } from "./setting-rules.ts";

/** `load-balancer`: the port is plaintext, and the operator states that a load balancer in front of it ends TLS. */
export type TlsChoice = "on" | "off" | "load-balancer";
export const tlsChoice = (): z.ZodMiniOptional<z.ZodMiniType<TlsChoice, string>> =>
  z.optional(oneOf("on", "off", "load-balancer"));

/** Whoever can change the keys on their way here can log in as anyone. */
const jwksUrl = text("an https:// URL, or an http:// one on loopback", (value) => {
  if (!URL.canParse(value)) return false;
  const { protocol, hostname } = new URL(value);
  return protocol === "https:" || (protocol === "http:" && isLoopback(bareHost(hostname)));
});

const limit = (min: number, meaning: string): z.ZodMiniOptional<z.ZodMiniType<number, string>> =>
  setting(z.optional(wholeNumber(min, Number.MAX_SAFE_INTEGER)), { meaning, otherwise: "no limit" });

/** The Kafka listeners, and who may connect to them. */
export const listenerSettings = {
  server: z.object({
    host: setting(z._default(bindHost(), "127.0.0.1"), { meaning: "Where the Kafka listener binds" }),
    port: setting(z._default(wholeNumber(0, 65_535), 9092), { meaning: "Its port; 0 takes any free one" }),
    advertisedHost: setting(z.optional(advertisedHost("KORVET_SERVER")), {
      meaning: "The host that clients are told to connect to",
      otherwise: "the bound host; the machine's name for a wildcard",
    }),
    advertisedPort: setting(z.optional(wholeNumber(1, 65_535)), {
      meaning: "The port that clients are told to connect to",
      otherwise: "the bound port",
    }),
    tls: setting(tlsChoice(), {
      meaning: "`on`, `off`, or `load-balancer` if one in front of this port ends [TLS](listeners.md#tls)",
      otherwise: "`on` if there is a certificate",
    }),
    maxRequestBytes: setting(z._default(wholeNumber(1024, MAX_INT32), 100 * MIB), {
      meaning: "A larger Kafka request closes its connection",
    }),
    memoryBudgetBytes: setting(z._default(wholeNumber(MIB, Number.MAX_SAFE_INTEGER), 64 * MIB), {
      meaning: "Memory for requests, replies and the newest records; past it, clients wait",
    }),
  }),
  internal: z.object({
    port: setting(z.optional(wholeNumber(0, 65_535)), {
      meaning: "Opens [a second Kafka listener](listeners.md#a-second-listener) on this port, for inside clients",
      otherwise: "no second listener",
    }),
    host: setting(z.optional(bindHost()), { meaning: "Where it binds", otherwise: "`127.0.0.1`" }),
    advertisedHost: setting(z.optional(advertisedHost("KORVET_INTERNAL")), {
      meaning: "The host that its clients are told to connect to",
      otherwise: "its bound host; the machine's name for a wildcard",
    }),
    advertisedPort: setting(z.optional(wholeNumber(1, 65_535)), {
      meaning: "The port that its clients are told to connect to",
      otherwise: "its bound port",
    }),
    tls: setting(tlsChoice(), {
      meaning: "`on`, `off` or `load-balancer`",
      otherwise: "`on` if there is a certificate",
    }),
  }),
  auth: setting(z.optional(oneOf("none", "sasl")), {
    meaning: "`sasl`: every Kafka client must log in. `none`: whoever reaches the port has every right",
    otherwise: "`none` on loopback; else it must be set",
  }),
  tls: z.object({
    certFile: setting(z.optional(path()), {
      meaning: "PEM file of the server's certificate, followed by its chain. Changes are picked up while it runs",
      otherwise: "no TLS",
    }),
    keyFile: setting(z.optional(path()), { meaning: "PEM file of its private key", otherwise: "no TLS" }),
    clientCaFile: setting(z.optional(path()), {
      meaning: "PEM file of the authorities whose certificates log Kafka clients in, as the user in their CN",
      otherwise: "no client certificates",
    }),
    clientAuth: setting(z.optional(oneOf("required", "optional")), {
      meaning: "Whether a client certificate is `required` or `optional`",
      otherwise: "`required` if there is a client CA",
    }),
  }),
  oauth: z.object({
    jwksUrl: setting(z.optional(jwksUrl), {
      meaning: "Where an identity provider publishes the keys that sign its OAUTHBEARER tokens",
      otherwise: "only Korvet's own tokens",
    }),
    issuer: setting(z.optional(z.string()), { meaning: "A token's `iss`", otherwise: "needed with the URL" }),
    audience: setting(z.optional(z.string()), { meaning: "A token's `aud`", otherwise: "needed with the URL" }),
    userClaim: setting(z._default(z.string(), "sub"), { meaning: "The claim that holds the user's name" }),
  }),
  quotas: z.object({
    produceBytesPerSecond: limit(KIB, "What each user may produce; with no login, each client id"),
    fetchBytesPerSecond: limit(KIB, "What each user may fetch; with no login, each client id"),
  }),
  connections: z.object({
    max: setting(z._default(wholeNumber(1, MAX_INT32), MAX_CONNECTIONS), {
      meaning: "Kafka connections, once logged in",
    }),
    maxPerUser: limit(1, "Kafka connections of one user"),
    maxPerAddress: limit(1, "Kafka connections from one address. A load balancer's clients may all share its address"),
  }),
};
