import { repeat, sleep, waitAtMost } from "../../base/clock.ts";
import { UserError } from "../../base/user-error.ts";
import type { Room } from "../store.ts";
import type { Target } from "./address.ts";
import { type Kind, onRecords } from "./calls.ts";
import { isRedirect, replyOf } from "./connection.ts";
import type { Context } from "./context.ts";
import { enter } from "./enter.ts";
import type { Keys } from "./keys.ts";
import { Lease } from "./lease.ts";
import { dataGone } from "./marks.ts";
import { openTopology } from "./open-topology.ts";
import { refusalOf } from "./refusals.ts";
import type { Command } from "./resp.ts";
import { Router } from "./router.ts";
import { keyOf } from "./scripts.ts";
import type { SentinelLogin } from "./sentinel.ts";
import { POLL_MS, type Topology } from "./topology.ts";
import type { Take } from "./wire.ts";

const RELEASE_MS = 1000;
// Long enough for the first sync of a new set-up, which Redis delays by 5 s.
const REPLICA_POLLS = 30;
const CLOSED = "The store is closed.";

/** The store's standing with Redis as a whole: its shards, its id and its lease. */
export class Link {
  readonly keys: Keys;
  readonly router: Router;
  readonly lease: Lease;
  /** The last epoch that this process took, by key. Redis may have forgotten it. */
  readonly epochs = new Map<string, number>();
  readonly #target: Target;
  readonly #context: Context;
  #storeId: string | undefined;
  /** Why Redis refuses the lease: its disk is full, say. */
  #refusal: string | undefined;
  #isSuperseded = false;
  #state: "starting" | "running" | "closed" = "starting";
  #reported: string | undefined;
  #stopRenewals: (() => Promise<void>) | undefined;

  /** Rejects with a UserError if Redis cannot be used. */
  static async open(target: Target, login: SentinelLogin, holder: string, context: Context): Promise<Link> {
    let link: Link | undefined;
    const topology = await openTopology(target, login, context, () => link?.router.follow());
    link = new Link(target, topology, holder, context);
    try {
      await link.#start();
      return link;
    } catch (error) {
      link.router.close(CLOSED);
      throw refusalOf(error, { ...target.seeds[0], shown: target.shown }, context.keys);
    }
  }

  private constructor(target: Target, topology: Topology, holder: string, context: Context) {
    this.#target = target;
    this.#context = context;
    this.keys = context.keys;
    this.router = new Router(topology, context, { storeId: () => this.#storeId, onChange: () => this.#report() });
    this.lease = new Lease(holder, context.keys, this.router);
  }

  /** Set while a later process of this holder's name has the lease. */
  get supersession(): string | undefined {
    if (!this.#isSuperseded) return undefined;
    return `Another broker has started as ${this.lease.holder} on this Redis. Stop one, or give each its own address.`;
  }

  /** Logs spread evenly, so the shard with the least to spare limits them all. */
  room(): Room {
    const rooms = this.router.shards.map(({ headroom }) => headroom.room);
    return {
      spareBytes: Math.min(...rooms.map(({ spareBytes }) => spareBytes)) * rooms.length || 0,
      capacityBytes: Math.min(...rooms.map(({ capacityBytes }) => capacityBytes)) * (rooms.length || 1),
      isShort: rooms.some(({ isShort }) => isShort),
    };
  }

  problem(): string | undefined {
    if (this.#state === "closed") return CLOSED;
    const { shards, topology } = this.router;
    return (
      shards.map((shard) => shard.problem()).find(Boolean) ?? topology.problem ?? this.#refusal ?? this.supersession
    );
  }

  async close(): Promise<void> {
    if (this.#state === "closed") return;
    this.#state = "closed";
    const stopped = this.#stopRenewals?.();
    // A lease that cannot be given up runs out by itself.
    await waitAtMost(this.#context.clock, RELEASE_MS, this.lease.release());
    this.router.close(CLOSED);
    await stopped;
  }

  onRecords<Reply>(kind: Kind, command: Command): Promise<Reply> {
    return this.router.run(keyOf(command), (hop) => onRecords<Reply>(hop, kind, command));
  }

  /** Reads what a stream is known to hold, which needs no barrier. */
  readStream<Reply>(command: Command, take?: Take<Reply>): Promise<Reply> {
    return this.router.run(keyOf(command), ({ shard, isAsking }) =>
      shard.session.reads.asking(isAsking).read(command, take),
    );
  }

  async #start(): Promise<void> {
    await this.router.start();
    await this.#awaitReplicas();
    this.#storeId = await enter(this);
    await Promise.all(this.router.shards.map((shard) => shard.check()));
    await this.#extendLease("take");
    this.#state = "running";
    this.#report();
    this.#stopRenewals = repeat(this.#context.clock, POLL_MS, () => this.#renew());
  }

  async #awaitReplicas(): Promise<void> {
    const { clock, logger } = this.#context;
    for (let polls = 0; ; polls++) {
      const shortage = this.router.shards.map(({ replicas }) => replicas.shortage).find(Boolean);
      if (shortage === undefined) return;
      if (polls === 0) logger.info({}, `Waiting for replicas. ${shortage}`);
      if (polls === REPLICA_POLLS) {
        const own = this.router.shardOf(this.keys.store).replicas.shortage;
        if (own === undefined) return;
        throw new UserError("A replica that strict durability waits for is missing.", own);
      }
      await sleep(clock, POLL_MS);
    }
  }

  async #extendLease(mode: "take" | "renew"): Promise<void> {
    const outcome = await this.lease.extend(this.#storeId ?? "", mode);
    if (outcome === "store-gone") throw dataGone(this.keys, this.keys.store);
    this.#isSuperseded = outcome === "superseded";
    this.#refusal = undefined;
  }

  async #renew(): Promise<void> {
    // A server that is away or has lost the store is its shard's to report.
    await this.#extendLease("renew").catch((error: unknown) => {
      if (replyOf(error) === undefined || isRedirect(error)) return;
      this.#refusal = this.router.shards.find(({ marks }) => marks[0] === this.keys.store)?.describe(error);
    });
    this.#report();
  }

  #report(): void {
    if (this.#state !== "running") return;
    const problem = this.problem();
    if (problem === this.#reported) return;
    this.#reported = problem;
    const fields = { redis: this.#target.shown };
    if (problem === undefined) this.#context.logger.info(fields, "Redis takes appends again");
    else this.#context.logger.error(fields, problem);
  }
}
