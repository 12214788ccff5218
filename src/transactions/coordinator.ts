import { repeat, waitAtMost } from "../base/clock.ts";
import { Shards, type TableStore } from "../store/shards.ts";
import type { TransactionContext } from "./context.ts";
import type { Command, Status, TransactionError } from "./decision.ts";
import { type EndRequest, end } from "./end.ts";
import { type InitRequest, initProducer } from "./init.ts";
import { MAX_ID_BYTES, MAX_IDS_PER_SHARD, MAX_TIMEOUT_MS } from "./limits.ts";
import { type Listing, listingRefused, listTransactions, type TransactionFilter } from "./listing.ts";
import { add, type Enrolment, union, verify } from "./participants.ts";
import { Shard } from "./shard.ts";
import type { Producer, Transaction } from "./transaction.ts";

/** A reply waits this long for its transaction's markers. The decision is durable either way. */
const MARKER_WAIT_MS = 5000;
/** How long a request waits for the producer's previous transaction to finish, before CONCURRENT_TRANSACTIONS. */
const PREVIOUS_WAIT_MS = 100;
const RELOAD_INTERVAL_MS = 5000;
const EXPIRY_INTERVAL_MS = 60 * 60_000;

export type Admission =
  | TransactionError
  /** While `isStillOpen()` holds, no marker has been sent, so a write that is queued now comes before it. */
  | { readonly isStillOpen: () => boolean };

/** What the owner of a partition or group asks before it stores a transaction's first write (KIP-890). */
export interface TransactionMembership {
  /** Whether the producer's open transaction has these participants. With `adds`, makes it so if it can. */
  admit(enrolment: Enrolment, options: { readonly adds: boolean }): Promise<Admission>;
}

/** Transactional ids and their transactions. A request that cannot be served resolves with Kafka's name for the error. */
export class TransactionCoordinator implements TransactionMembership {
  readonly #context: TransactionContext;
  readonly #shards: Shards<Shard>;
  readonly #stoppers: (() => unknown)[] = [];
  readonly #opened = new Set<Shard>();
  readonly #joining = new Map<string, { enrolments: Enrolment[]; reply: Promise<Producer | TransactionError> }>();

  constructor({ store, ...context }: TransactionContext & { readonly store: TableStore }) {
    this.#context = context;
    this.#shards = new Shards(store, "transactions", context.logger, (table, stored) => {
      for (const earlier of this.#opened) if (earlier.isClosed) this.#opened.delete(earlier);
      const shard = new Shard(table, stored, context);
      this.#opened.add(shard);
      return shard;
    });
  }

  /** Keeps every shard loaded from now on, as a loaded shard ends its transactions without any client asking. */
  start(): void {
    const { clock } = this.#context;
    const load = async (): Promise<void> => {
      await this.#shards.all();
    };
    this.#stoppers.push(
      clock.after(0, () => void load()),
      repeat(clock, RELOAD_INTERVAL_MS, load),
      repeat(clock, EXPIRY_INTERVAL_MS, async () => {
        for (const shard of this.#opened) await shard.forgetExpired();
      }),
    );
  }

  async initProducer(request: InitRequest): Promise<Producer | TransactionError> {
    const { transactionalId: id, timeoutMs } = request;
    if (isValidId(id) && (timeoutMs <= 0 || timeoutMs > MAX_TIMEOUT_MS)) return "INVALID_TRANSACTION_TIMEOUT";
    const shard = await this.#shardOf(id);
    if (typeof shard === "string") return shard;
    if (shard.transactions.size >= MAX_IDS_PER_SHARD && !shard.transactions.has(id)) {
      this.#context.logger.warn(
        { transactionalId: id, limit: MAX_IDS_PER_SHARD },
        "Too many transactional ids: reuse them",
      );
      return "POLICY_VIOLATION";
    }
    return this.#runToEnd(shard, id, (current, nowMs) => initProducer(current, request, nowMs));
  }

  async admit(enrolment: Enrolment, { adds }: { readonly adds: boolean }): Promise<Admission> {
    const { transactionalId: id } = enrolment;
    const shard = await this.#shardOf(id);
    if (typeof shard === "string") return shard;
    const ending = shard.ending(id);
    if (ending) await waitAtMost(this.#context.clock, PREVIOUS_WAIT_MS, ending);

    // This needs no turn: a transaction that is open as stored has sent no marker, whatever is being decided for it.
    const check = (): Status => (shard.isClosed ? "NOT_COORDINATOR" : verify(shard.transactions.get(id), enrolment));
    const admitted = { isStillOpen: () => check() === "NONE" };
    const status = check();
    if (status === "NONE") return admitted;
    if (!adds) return status;
    const reply = await this.#add(shard, enrolment);
    return typeof reply === "string" ? reply : admitted;
  }

  async end(request: EndRequest): Promise<Producer | TransactionError> {
    const shard = await this.#shardOf(request.transactionalId);
    if (typeof shard === "string") return shard;
    return this.#runToEnd(shard, request.transactionalId, (current, nowMs) => end(current, request, nowMs));
  }

  async describe(id: string): Promise<Transaction | TransactionError> {
    const shard = await this.#shardOf(id);
    return typeof shard === "string" ? shard : (shard.transactions.get(id) ?? "TRANSACTIONAL_ID_NOT_FOUND");
  }

  /** Fails whole if any shard cannot be had, as a partial list would pass for a complete one. */
  async list(filter: TransactionFilter): Promise<Listing> {
    const shards = await this.#shards.all();
    const loaded = shards.filter((shard) => typeof shard !== "string");
    if (loaded.length < shards.length) return listingRefused("COORDINATOR_NOT_AVAILABLE");
    return listTransactions(
      loaded.flatMap((shard) => [...shard.transactions]),
      filter,
      this.#context.clock.nowMs(),
    );
  }

  /** Waits for the writes under way. What is left unfinished is the next owner's to finish. */
  async close(): Promise<void> {
    const stopped = this.#stoppers.map(async (stop) => stop());
    await Promise.all([...this.#opened].map((shard) => shard.save()));
    await Promise.all([...stopped, this.#shards.close()]);
  }

  /** Each partition of a Produce request asks on its own. Those that wait together join in one step. */
  #add(shard: Shard, enrolment: Enrolment): Promise<Producer | TransactionError> {
    const { transactionalId: id, producerId, producerEpoch } = enrolment;
    const key = `${producerId}/${producerEpoch}/${id}`;
    const waiting = this.#joining.get(key);
    if (waiting) {
      waiting.enrolments.push(enrolment);
      return waiting.reply;
    }
    const enrolments = [enrolment];
    const close = (): void => {
      if (this.#joining.get(key)?.enrolments === enrolments) this.#joining.delete(key);
    };
    const command: Command = (current, nowMs) => {
      close();
      return add(current, { ...enrolment, ...union(enrolments) }, nowMs);
    };
    const reply = shard.run(id, command).finally(close);
    this.#joining.set(key, { enrolments, reply });
    return reply;
  }

  async #shardOf(id: string): Promise<Shard | TransactionError> {
    return isValidId(id) ? this.#shards.of(id) : "INVALID_REQUEST";
  }

  /** Replies once the markers that the command calls for are written, so that the client's next request finds the id free. */
  async #runToEnd(shard: Shard, id: string, command: Command): Promise<Producer | TransactionError> {
    const reply = await shard.run(id, command);
    const ending = shard.ending(id);
    const isRefused = typeof reply === "string" && reply !== "CONCURRENT_TRANSACTIONS";
    if (ending && !isRefused) await waitAtMost(this.#context.clock, MARKER_WAIT_MS, ending);
    return reply;
  }
}

function isValidId(id: string): boolean {
  return id !== "" && Buffer.byteLength(id) <= MAX_ID_BYTES;
}
