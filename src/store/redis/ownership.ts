import { sharedCheck } from "../../base/shared-check.ts";
import { EPOCH_ORIGIN_SECONDS } from "../store.ts";
import { StoreError } from "../store-error.ts";
import { append, type Hop, onRecords } from "./calls.ts";
import { replyOf } from "./connection.ts";
import { randomId } from "./keys.ts";
import type { Link } from "./link.ts";
import type { Command } from "./resp.ts";
import type { Attempt } from "./router.ts";
import type { Shard } from "./shard.ts";

const ATTEMPTS = 10;

/** Repeats a read followed by a conditional write, while another process comes between the two. */
export async function untilUnchanged<T>(key: string, attempt: () => Promise<T | "changed">): Promise<T> {
  for (let attempts = 0; attempts < ATTEMPTS; attempts++) {
    const result = await attempt();
    if (result !== "changed") return result;
  }
  throw new StoreError("unavailable", `Another broker keeps changing ${key}.`);
}

/**
 * One claim's right to write. It ends for good at a later claim, a write of unknown outcome, or a restart or failover
 * of Redis, after which what the owner holds in memory may be ahead of what is stored.
 */
export class Ownership {
  /** Stored with each new epoch and checked in its place, since an epoch can come round again after a rollback. */
  readonly claimId = randomId();
  readonly #link: Link;
  readonly #key: string;
  /** The shards that the claim was used on, with their terms then. A slot's move alone does not end it. */
  readonly #terms = new Map<Shard, string>();
  #spentBecause: string | undefined;

  constructor(link: Link, key: string) {
    this.#link = link;
    this.#key = key;
  }

  /** The first arguments of the script that makes the claim. */
  claimArgs(): (string | number)[] {
    const { supersession, epochs, lease } = this.#link;
    if (supersession !== undefined) throw new StoreError("unavailable", supersession);
    return [(epochs.get(this.#key) ?? -1) + 1, EPOCH_ORIGIN_SECONDS, lease.holder, this.claimId];
  }

  /** Throws if the claim is known to have ended. */
  require(): void {
    if (this.#spentBecause !== undefined) throw this.#spend(this.#spentBecause);
    for (const [shard, term] of this.#terms) {
      if (shard.term !== term) throw this.#spend("Redis has restarted or failed over");
    }
  }

  readonly confirm = sharedCheck(async () => {
    this.require();
    const claimId = await this.#link.onRecords("read", ["HGET", this.#key, "claim"]);
    if (claimId !== this.claimId) throw this.#spend();
    this.require();
  });

  /** Runs a script on the record. */
  write<Reply>(command: Command): Promise<Reply> {
    const attempt = this.guard<Reply>((hop) => onRecords(hop, "write", command));
    return this.#link.router.run(this.#key, attempt);
  }

  /** Adds to a stream. Gives the entry's id, or `null` if the stream is missing. */
  append(command: Command, bytes: number, useReserve: boolean): Promise<string | null> {
    const attempt = this.guard<string | null>((hop) =>
      append<string | null>(hop, command, bytes).catch((error: unknown) => {
        if (replyOf(error)?.includes("equal or smaller")) return "fenced";
        throw error;
      }),
    );
    return this.#link.router.run(this.#key, async (hop) => {
      this.require();
      if (!hop.shard.isReady(useReserve)) await hop.shard.requireRoom(useReserve);
      return attempt(hop);
    });
  }

  /** Holds a write to the claim. It must send at once, and its reply is "fenced" if Redis found another claim. */
  guard<Reply>(send: Attempt<Reply | "fenced">): Attempt<Reply> {
    return async (hop: Hop) => {
      this.require();
      if (hop.shard.term !== "") this.#terms.set(hop.shard, hop.shard.term);
      const reply = await send(hop).catch((error: unknown) => {
        if (error instanceof StoreError && error.failure === "unknown") this.#spend("a write went unanswered");
        throw error;
      });
      if (reply === "fenced") throw this.#spend();
      return reply;
    };
  }

  /** Ends the claim, and returns the error that says so. */
  #spend(because = "it was claimed again or deleted"): StoreError {
    this.#spentBecause ??= because;
    return new StoreError("fenced", `The claim on ${this.#key} has ended: ${this.#spentBecause}.`);
  }
}
