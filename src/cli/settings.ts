import { join } from "node:path";
import * as z from "zod/mini";
import { MIB } from "../base/units.ts";
import { CONSUMER_SESSION_TIMEOUT_MS, MAX_SESSION_TIMEOUT_MS, MIN_SESSION_TIMEOUT_MS } from "../groups/limits.ts";
import { normalLocation } from "../objects/location.ts";
import { accountSettings } from "./account-settings.ts";
import { catalogSettings } from "./catalog-settings.ts";
import { clientSettings } from "./client-settings.ts";
import { listenerSettings } from "./listener-settings.ts";
import { peerSettings } from "./peer-settings.ts";
import { type About, about, location, MAX_INT32, oneOf, path, setting, text, wholeNumber } from "./setting-rules.ts";
import { sqlSettings } from "./sql-settings.ts";

const redisUri = text(
  "redis://[USER:PASSWORD@]HOST[:PORT][,HOST...][/DB] or redis+sentinel://[USER:PASSWORD@]HOST[:PORT][,HOST...]/NAME, or the same with rediss, with any / ? # or % in the password percent-encoded",
  (value) =>
    /^rediss?(:\/\/([^/?#%]|%[\da-f]{2})+|\+sentinel:\/\/([^/?#%]|%[\da-f]{2})+\/[\w.-]+)(\/\d*)?$/i.test(value),
);

/** The one definition of the settings: their keys, variables, defaults, rules and reference table. */
export const settingsSchema = z.object({
  ...listenerSettings,
  ...peerSettings,
  ...accountSettings,
  ...clientSettings,
  ...catalogSettings,
  ...sqlSettings,
  dataDir: setting(z._default(path(), "./korvet-data"), { meaning: "The disk store and the admin token's file" }),
  coldTier: z.object({
    url: setting(z.optional(location()), {
      meaning: "Where topics with `remote.storage.enable` keep [old segments](cold-tier.md), in the same forms",
      otherwise: "`korvet.cold` in the warehouse",
    }),
  }),
  redis: z.object({
    uri: setting(z.optional(redisUri), {
      meaning:
        "Keeps the log and all state in this Redis or Valkey: a server, a Cluster or, with `redis+sentinel://`, Sentinel. `rediss` uses TLS",
      otherwise: "the disk store",
      isSecret: true,
    }),
    caFile: setting(z.optional(path()), {
      meaning: "PEM file of the authority that signed Redis's certificate",
      otherwise: "Node.js's authorities",
    }),
    sentinelUsername: setting(z.optional(z.string()), {
      meaning: "User on the sentinels",
      otherwise: "their default user",
    }),
    sentinelPassword: setting(z.optional(z.string()), {
      meaning: "Password of the sentinels",
      otherwise: "none",
      isSecret: true,
      keepsSpaces: true,
    }),
    declared: setting(z.optional(z.string()), {
      meaning: "What a managed Redis provides but does not show: `fsync`, `replicas=N` or both",
      otherwise: "nothing",
    }),
  }),
  pipelines: z.object({
    memoryBytes: setting(z.optional(wholeNumber(128 * MIB, Number.MAX_SAFE_INTEGER)), {
      meaning:
        "What DuckDB may hold, in each process that runs pipelines or SQL, before it spills to disk. It doubles when a value or a table's width needs that",
      otherwise: "128 MiB for each core, from 256 MiB to 2 GiB",
    }),
    maxPerUser: setting(z._default(wholeNumber(0, 10_000), 5), {
      meaning: "How many pipeline files a user who is no admin may have the server run. Each takes a process",
    }),
  }),
  namespace: setting(
    z._default(
      text("1 to 64 letters, digits, dots, dashes or underscores", (value) => /^[\w.-]{1,64}$/.test(value)),
      "korvet",
    ),
    { meaning: "Prefix of every Redis key, so that deployments can share one Redis" },
  ),
  durability: setting(z._default(oneOf("strict", "relaxed"), "strict"), {
    meaning: "`strict`: an acknowledged write survives power loss. `relaxed`: it may not",
  }),
  log: z.object({
    level: setting(z._default(oneOf("debug", "info", "warn", "error", "silent"), "info"), {
      meaning: "`debug`, `info`, `warn`, `error` or `silent`",
    }),
  }),
  topics: z.object({
    autoCreate: setting(z._default(z.stringbool({ error: "true or false" }), true), {
      meaning: "Whether producing to an unknown topic creates it",
    }),
    defaultPartitions: setting(z._default(wholeNumber(1, 10_000), 1), {
      meaning: "Partitions of a topic that is created without a count",
    }),
    retentionCheckMs: setting(z._default(wholeNumber(1, MAX_INT32), 30_000), {
      meaning: "How often partitions are checked for retention and compaction",
    }),
  }),
  groups: z.object({
    initialRebalanceDelayMs: setting(z._default(wholeNumber(0, MAX_INT32), 500), {
      meaning: "How long an empty group waits for more members before it assigns partitions",
    }),
    consumerSessionTimeoutMs: setting(
      z._default(wholeNumber(MIN_SESSION_TIMEOUT_MS, MAX_SESSION_TIMEOUT_MS), CONSUMER_SESSION_TIMEOUT_MS),
      {
        meaning: "How long a silent member with `group.protocol=consumer` keeps its partitions",
      },
    ),
  }),
});

export type Settings = z.output<typeof settingsSchema>;

export function warehouseOf({ warehouse, dataDir }: Settings): string {
  return normalLocation(warehouse ?? join(dataDir, "warehouse"));
}

/** A catalog's name has no dot, so no table can lie in the default folder. */
export function coldTierOf(settings: Settings): string {
  return normalLocation(settings.coldTier.url ?? `${warehouseOf(settings)}/korvet.cold`);
}

export interface Setting extends About {
  /** As in the file: `server.advertisedHost`. */
  readonly key: string;
  /** As in the environment: `KORVET_SERVER_ADVERTISED_HOST`. */
  readonly variable: string;
  readonly type: z.ZodMiniType;
}

function settingsUnder(section: z.ZodMiniObject, prefix: string): Setting[] {
  return Object.entries(section.shape as Record<string, z.ZodMiniType>).flatMap(([name, type]) => {
    const key = prefix + name;
    const facts = about.get(type);
    if (facts === undefined) return settingsUnder(type as z.ZodMiniObject, `${key}.`);
    const variable = `KORVET_${key.replace(/\.|(?=[A-Z])/g, "_").toUpperCase()}`;
    return [{ ...facts, key, variable, type }];
  });
}

export const SETTINGS: readonly Setting[] = settingsUnder(settingsSchema, "");
