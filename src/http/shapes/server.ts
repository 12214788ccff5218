import * as z from "zod/mini";
import { note } from "./parts.ts";

const address = z.object({ host: z.string(), port: z.int() });
const listener = z.object({ bound: address, advertised: address, hasTls: z.boolean() });

// GET /connect
export const connection = z.object({
  version: z.string(),
  user: note(z.string(), "The caller's name."),
  bootstrapServers: note(z.string(), "HOST:PORT of each advertised address, joined by commas."),
  securityProtocol: z.enum(["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]),
  needsCertificate: note(z.boolean(), "Whether a client must show a certificate of its own."),
  saslMechanisms: note(z.array(z.string()), "Empty if the Kafka port asks for no login."),
});

export const server = z.object({
  version: z.string(),
  auth: z.enum(["none", "sasl"]),
  kafka: listener,
  internal: z.optional(listener),
  http: z.extend(address, { hasTls: z.boolean() }),
  store: z.string(),
  durability: z.enum(["strict", "relaxed"]),
  isShared: note(z.boolean(), "Whether other brokers can join on this store."),
  nodeId: z.int(),
  members: z.array(
    z.object({ nodeId: z.int(), advertised: z.object({ main: address, internal: z.optional(address) }) }),
  ),
  problems: z.array(z.string()),
});

const loss = z.object({
  topic: z.string(),
  partition: z.int(),
  fromOffset: z.int(),
  toOffset: z.int(),
  logEndOffset: z.int(),
});
export const losses = z.object({ held: z.array(loss), lostRecords: z.int() });
export const acceptedLosses = z.object({
  accepted: z.array(z.extend(loss, { nextOffset: z.optional(z.int()), abortedFrom: z.array(z.int()) })),
});

export type Connection = z.output<typeof connection>;
