import { UserError } from "../../base/user-error.ts";
import { type Address, addressAt, nameOf, type Target } from "./address.ts";
import { type Connection, replyOf } from "./connection.ts";
import type { Context } from "./context.ts";
import { refusalOf } from "./refusals.ts";
import { pairsOf } from "./resp.ts";
import type { Primary, Topology } from "./topology.ts";
import { refreshAll, Watcher } from "./watcher.ts";

export interface SentinelLogin {
  readonly username: string;
  readonly password: string;
}

/** What one sentinel knows. */
interface View {
  /** Rises with each failover. */
  readonly epoch: number;
  readonly host: string;
  readonly port: number;
  /** The primary and the replicas that it would promote. It keeps one that is down until `SENTINEL RESET`. */
  readonly candidates: readonly string[];
  readonly bystanders: readonly string[];
}

const CHANNELS = ["+promoted-slave", "+switch-master", "+slave", "+reset-master"];
const RIGHTS = "+info +subscribe &* +sentinel|get-master-addr-by-name +sentinel|master +sentinel|replicas";

/** One primary, as named by the sentinel that has seen the latest failover. */
export class SentinelTopology implements Topology {
  readonly kind = "sentinel";
  primaries: ReadonlyMap<string, Primary> = new Map();
  readonly #access: Address;
  readonly #primaryName: string;
  readonly #context: Context;
  readonly #watchers: Watcher<View>[];
  #latest: View | undefined;
  #candidates = new Set<string>();

  constructor(seeds: Target["seeds"], name: string, login: SentinelLogin, context: Context, onChange: () => void) {
    this.#access = seeds[0];
    this.#primaryName = name;
    this.#context = context;
    this.#watchers = seeds.map(
      (seed) =>
        new Watcher(addressAt({ ...seed, ...login, database: 0 }, seed.host, seed.port), {
          clock: context.clock,
          channels: CHANNELS,
          ask: (connection) => ask(connection, name),
          onChange: () => {
            this.#merge();
            onChange();
          },
        }),
    );
  }

  async start(): Promise<this> {
    await Promise.all(this.#watchers.map((watcher) => watcher.poll()));
    if (this.#latest) return this;
    this.close();
    // A sentinel that answered says more than one that is down.
    throw this.#refusal(this.#watchers.find(({ error }) => replyOf(error)) ?? (this.#watchers[0] as Watcher<View>));
  }

  primaryOf(): string | undefined {
    return this.#latest && nameOf(this.#latest);
  }

  refresh(): Promise<void> {
    return refreshAll(this.#context.clock, this.#watchers);
  }

  close(): void {
    for (const watcher of this.#watchers) watcher.close();
  }

  #merge(): void {
    const views = this.#watchers.flatMap(({ view }) => view ?? []);
    // Any sentinel may lead a failover, so a minority is not enough to rule a replica out, or to undo a failover.
    const isMajority = views.length > this.#watchers.length / 2;
    const [latest] = [...views, ...(isMajority || !this.#latest ? [] : [this.#latest])].sort(
      (a, b) => b.epoch - a.epoch,
    );
    if (!latest) return;
    this.#latest = latest;
    this.#candidates = new Set([...views.flatMap((view) => view.candidates), ...(isMajority ? [] : this.#candidates)]);
    const name = nameOf(latest);
    const primary = {
      address: addressAt(this.#access, latest.host, latest.port),
      hasKeys: true,
      promotable: [...this.#candidates].filter((candidate) => candidate !== name),
      bystanders: views.flatMap((view) => view.bystanders).filter((replica) => !this.#candidates.has(replica)),
    };
    this.primaries = new Map([[name, primary]]);
  }

  #refusal({ address, error }: Watcher<View>): UserError {
    const sentinel = `The sentinel at ${nameOf(address)}`;
    const reply = replyOf(error) ?? "";
    if (/^(NOAUTH|WRONGPASS|ERR.*\bAUTH\b)/.test(reply)) {
      return new UserError(
        `${sentinel} ${reply.startsWith("NOAUTH") ? "needs a password" : "refused the user or password"}.`,
        "Set KORVET_REDIS_SENTINEL_PASSWORD, and KORVET_REDIS_SENTINEL_USERNAME, only if the sentinels have them. " +
          "The ones in KORVET_REDIS_URI are for Redis itself.",
      );
    }
    if (reply.startsWith("NOPERM")) {
      return new UserError(`${sentinel} answered: ${reply}`, `Run "ACL SETUSER <user> ${RIGHTS}" on each sentinel.`);
    }
    if (reply.includes("No such master")) {
      return new UserError(
        `${sentinel} knows no primary named ${this.#primaryName}.`,
        'End KORVET_REDIS_URI with one of the names that "SENTINEL MASTERS" lists.',
      );
    }
    if (reply.includes("unknown command")) {
      return new UserError(
        `Redis at ${nameOf(address)} is not a sentinel.`,
        "Give the sentinels' ports in KORVET_REDIS_URI, or begin it with redis://.",
      );
    }
    return refusalOf(error, address, this.#context.keys);
  }
}

async function ask(connection: Connection, name: string): Promise<View> {
  const [reply, replicaReplies, [host, port]] = await Promise.all([
    connection.read<string[]>(["SENTINEL", "MASTER", name]),
    connection.read<string[][]>(["SENTINEL", "REPLICAS", name]),
    // Unlike the first, this names a promoted replica before the failover has ended.
    connection.read<[string, string]>(["SENTINEL", "GET-MASTER-ADDR-BY-NAME", name]),
  ]);
  const primary = new Map(pairsOf(reply));
  const replicas = replicaReplies.map((fields) => new Map(pairsOf(fields)));
  const isBystander = (server: Map<string, string>): boolean => server.get("slave-priority") === "0";
  const named = (server: Map<string, string>): string =>
    nameOf({ host: server.get("ip") ?? "", port: Number(server.get("port")) });
  // With "replica-announced no" a replica is counted and promoted, but not listed.
  const unlisted = Array.from(
    { length: Number(primary.get("num-slaves")) - replicas.length },
    (_, n) => `unannounced-${n}`,
  );
  return {
    epoch: Number(primary.get("config-epoch")),
    host,
    port: Number(port),
    candidates: [...[primary, ...replicas].filter((server) => !isBystander(server)).map(named), ...unlisted].sort(),
    bystanders: replicas.filter(isBystander).map(named).sort(),
  };
}
