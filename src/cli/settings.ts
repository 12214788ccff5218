import { isIP } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod/mini";
import { MIB } from "../base/units.ts";
import { UserError } from "../base/user-error.ts";
import { CONSUMER_SESSION_TIMEOUT_MS, MAX_SESSION_TIMEOUT_MS, MIN_SESSION_TIMEOUT_MS } from "../groups/limits.ts";
import { normalLocation } from "../objects/location.ts";
import { isWildcard } from "./hosts.ts";

interface About {
  readonly meaning: string;
  /** What happens when a setting with no default is left out. */
  readonly otherwise?: string;
  readonly isSecret?: true;
}

const about = z.registry<About>();
const setting = <T extends z.ZodMiniType>(type: T, facts: About): T => {
  about.add(type, facts);
  return type;
};

// Every value arrives as text, from the file as from the environment. A rule's message completes "It must be ...".
const text = (rule: string, holds: (value: string) => boolean): z.ZodMiniString<string> =>
  z.string().check(z.refine(holds, { error: rule, abort: true }));

const wholeNumber = (min: number, max: number): z.ZodMiniType<number, string> =>
  z.pipe(
    text(`a whole number from ${min} to ${max}`, (value) => /^\d+$/.test(value) && +value >= min && +value <= max),
    z.transform(Number),
  );

const oneOf = <const T extends string>(...choices: T[]): z.ZodMiniType<T, string> =>
  z.pipe(z.string().check(z.toLowerCase()), z.enum(choices, { error: `one of: ${choices.join(", ")}` }));

// No shell expands the ~ in a YAML file.
const path = (): z.ZodMiniString<string> =>
  z.string().check(z.overwrite((value) => value.replace(/^~(?=$|[/\\])/, homedir)));

const location = (): z.ZodMiniString<string> =>
  path().check(
    z.refine(isLocation, {
      error: "a path, s3://BUCKET/PREFIX, abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PREFIX or gs://BUCKET/PREFIX",
    }),
  );

function isLocation(value: string): boolean {
  try {
    normalLocation(value);
    return true;
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}

const host = (rule: string): z.ZodMiniString<string> =>
  z.string().check(
    z.overwrite((value) => value.replace(/^\[(.*)\]$/, "$1")),
    z.refine((value) => isIP(value) !== 0 || /^\w[\w.-]*$/.test(value), { error: rule, abort: true }),
  );

const bindHost = (): z.ZodMiniString<string> => host("a host name or IP address alone, with no scheme or port");

const advertisedHost = host(
  "a host name or IP address alone, with no scheme or port; the port goes in KORVET_SERVER_ADVERTISED_PORT",
).check(
  z.refine((value) => !isWildcard(value), {
    error:
      "an address that clients can connect to; to listen on every interface, put the wildcard in KORVET_SERVER_HOST",
  }),
);

const redisUri = text(
  "redis://[USER:PASSWORD@]HOST[:PORT][/DB] or the same with rediss://, with any / ? # or % in the password percent-encoded",
  (value) => /^rediss?:\/\/([^/?#%]|%[\da-f]{2})+(\/\d*)?$/i.test(value) && URL.canParse(value),
);

const MAX_INT32 = 2 ** 31 - 1;

/** The one definition of the settings: their keys, variables, defaults, rules and reference table. */
export const settingsSchema = z.object({
  server: z.object({
    host: setting(z._default(bindHost(), "127.0.0.1"), { meaning: "Where the Kafka listener binds" }),
    port: setting(z._default(wholeNumber(0, 65_535), 9092), { meaning: "Its port; 0 takes any free one" }),
    advertisedHost: setting(z.optional(advertisedHost), {
      meaning: "The host that clients are told to connect to",
      otherwise: "the bound host; the machine's name for a wildcard",
    }),
    advertisedPort: setting(z.optional(wholeNumber(1, 65_535)), {
      meaning: "The port that clients are told to connect to",
      otherwise: "the bound port",
    }),
    maxRequestBytes: setting(z._default(wholeNumber(1024, MAX_INT32), 100 * MIB), {
      meaning: "A larger Kafka request closes its connection",
    }),
    memoryBudgetBytes: setting(z._default(wholeNumber(MIB, Number.MAX_SAFE_INTEGER), 64 * MIB), {
      meaning: "Memory for requests, replies and the newest records; past it, clients wait",
    }),
  }),
  http: z.object({
    host: setting(z._default(bindHost(), "127.0.0.1"), { meaning: "Where the HTTP listener binds" }),
    port: setting(z._default(wholeNumber(0, 65_535), 8080), { meaning: "Its port; 0 takes any free one" }),
  }),
  dataDir: setting(z._default(path(), "./korvet-data"), { meaning: "The disk store and the admin token's file" }),
  warehouse: setting(z.optional(location()), {
    meaning: "Root of managed tables: a path, `s3://`, `abfss://` or `gs://`",
    otherwise: "`warehouse` in the data folder",
  }),
  coldTier: z.object({
    url: setting(z.optional(location()), {
      meaning: "Where topics with `remote.storage.enable` keep [old segments](cold-tier.md), in the same forms",
      otherwise: "`korvet.cold` in the warehouse",
    }),
  }),
  redis: z.object({
    uri: setting(z.optional(redisUri), {
      meaning: "Keeps the log and all state in this Redis or Valkey; `rediss://` uses TLS",
      otherwise: "the disk store",
      isSecret: true,
    }),
    caFile: setting(z.optional(path()), {
      meaning: "PEM file of the authority that signed Redis's certificate",
      otherwise: "Node.js's authorities",
    }),
  }),
  pipelines: z.object({
    memoryBytes: setting(z.optional(wholeNumber(128 * MIB, Number.MAX_SAFE_INTEGER)), {
      meaning:
        "What DuckDB may hold, in each process that runs pipelines or SQL, before it spills to disk. It doubles when a value or a table's width needs that",
      otherwise: "128 MiB for each core, from 256 MiB to 2 GiB",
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
  auth: setting(z.optional(oneOf("none", "sasl")), {
    meaning: "`none` lets in every Kafka client that reaches the port. `sasl` is not available yet, and is refused",
    otherwise: "`none` on loopback; else it must be set",
  }),
  adminToken: setting(
    z.optional(text("16 or more ASCII characters, with no spaces", (value) => /^[!-~]{16,}$/.test(value))),
    { meaning: "Bearer token of the admin API", otherwise: "generated into the data folder", isSecret: true },
  ),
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
