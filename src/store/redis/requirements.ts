// What Korvet needs of a Redis server, each with its fix. Nothing here changes the server's settings.
import { UserError } from "../../base/user-error.ts";
import { type Connection, replyOf } from "./connection.ts";
import { type Context, isDeclared } from "./context.ts";
import { type Info, modeOf } from "./info.ts";
import { pairsOf } from "./resp.ts";

const OR_RELAX = "Or set KORVET_DURABILITY=relaxed, and accept that a crash can lose acknowledged writes.";

const VALIDITY = "cluster-replica-validity-factor";

export type Config = ReadonlyMap<string, string>;

/** Throws unless Korvet can use this kind of server at all. */
export function requireUsable(info: Info): Info {
  if (!(Number.parseInt(info.redis_version ?? "", 10) >= 7)) {
    throw new UserError(`Redis ${info.redis_version} is too old.`, "Use Redis or Valkey 7.0 or newer.");
  }
  if (modeOf(info) === "sentinel") {
    throw new UserError(
      "This Redis is a sentinel.",
      "Write KORVET_REDIS_URI as redis+sentinel://HOST:PORT[,HOST:PORT...]/NAME, with the name of the primary.",
    );
  }
  if (info.role !== "master") {
    throw new UserError(
      "This Redis is a replica.",
      `Point KORVET_REDIS_URI at its primary, ${info.master_host}:${info.master_port}, unless a failover is under way.`,
    );
  }
  return info;
}

/** The persistence settings that INFO leaves out. Empty if CONFIG GET is blocked. */
export async function readConfig(connection: Connection): Promise<Config> {
  const names = ["appendfsync", "no-appendfsync-on-rewrite", "aof-load-truncated", VALIDITY];
  try {
    return new Map(pairsOf(await connection.read<string[]>(["CONFIG", "GET", ...names])));
  } catch (error) {
    if (/^(NOPERM|ERR) /.test(replyOf(error) ?? "")) return new Map();
    throw error;
  }
}

/** Why this server could lose what it acknowledges, with every setting to change at once. */
export function riskOf(info: Info, config: Config, { durability, declared }: Context): UserError | undefined {
  const faults: { found: string; harm: string; wanted: string }[] = [];
  const policy = info.maxmemory_policy;
  // The volatile-* policies evict only keys with a TTL, and Korvet sets none.
  const evicts = policy?.startsWith("allkeys") ?? false;
  if (evicts) {
    faults.push({ found: `maxmemory-policy ${policy}`, harm: "evicts data", wanted: "maxmemory-policy noeviction" });
  }
  const fsync = config.get("appendfsync");
  if (durability === "strict") {
    // A service that hides its settings, and is declared to have replicas but no sync, relies on them alone.
    const needsLog = fsync !== undefined || declared.fsync || declared.replicas === 0;
    if (needsLog && info.aof_enabled !== "1") {
      faults.push({ found: "appendonly no", harm: "keeps no log of writes", wanted: "appendonly yes" });
    }
    if (fsync !== undefined && fsync !== "always") {
      faults.push({ found: `appendfsync ${fsync}`, harm: "replies before it syncs", wanted: "appendfsync always" });
    }
    if (config.get("no-appendfsync-on-rewrite") === "yes") {
      const [found, wanted] = ["no-appendfsync-on-rewrite yes", "no-appendfsync-on-rewrite no"];
      faults.push({ found, harm: "skips syncs while it saves", wanted });
    }
    if (modeOf(info) === "cluster" && config.get(VALIDITY) === "0") {
      faults.push({ found: `${VALIDITY} 0`, harm: "promotes replicas that never synced", wanted: `${VALIDITY} 10` });
    }
  }
  const isUnverified = durability === "strict" && fsync === undefined && !isDeclared(declared);
  if (isUnverified && !evicts) return unverified();
  if (faults.length > 0) {
    const settings = faults.map(({ wanted }) => wanted).join(" ");
    return new UserError(
      `Redis could lose acknowledged writes: it ${faults.map(({ harm, found }) => `${harm} (${found})`).join(", and ")}.`,
      `Run "CONFIG SET ${settings}" on Redis, and put the same in its configuration file.${evicts ? "" : ` ${OR_RELAX}`}`,
    );
  }
  return undefined;
}

function unverified(): UserError {
  return new UserError(
    "Redis blocks CONFIG GET, so Korvet cannot verify that it syncs each write (appendfsync always).",
    `Allow the command, as with "ACL SETUSER <user> +config|get". On a managed service, set KORVET_REDIS_DECLARED ` +
      `to what it provides: "fsync", "replicas=N" or both. ${OR_RELAX}`,
  );
}
