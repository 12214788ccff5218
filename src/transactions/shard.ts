import type { CancelTimer } from "../base/clock.ts";
import { Latch } from "../base/latch.ts";
import type { Unavailable } from "../store/shards.ts";
import { StoreError } from "../store/store-error.ts";
import type { OwnedTable } from "../store/tables.ts";
import type { TransactionContext } from "./context.ts";
import type { Command, Decision } from "./decision.ts";
import { complete, deadlineOf, hasExpired, passTime } from "./end.ts";
import { writeMarkers } from "./markers.ts";
import { decodeTransaction, encodeTransaction, isEnding, type Transaction } from "./transaction.ts";

/** A completion waits this long for the producer's next transaction, whose first record stands in for it. */
const SAVE_DELAY_MS = 200;
const RETRY_MS = 1000;

type Reply = Decision["reply"];

interface Queued {
  readonly command: Command;
  readonly answer: (reply: Reply) => void;
  readonly fail: (error: unknown) => void;
}

/** The transactional ids of one owned table, for as long as one claim on it lasts. */
export class Shard {
  readonly #table: OwnedTable;
  readonly #context: TransactionContext;
  readonly #transactions: Map<string, Transaction>;
  /** Ids whose completion is not stored yet. */
  readonly #unsaved = new Set<string>();
  readonly #turns = new Map<string, { readonly queue: Queued[]; readonly over: Promise<void> }>();
  readonly #endings = new Map<string, { readonly stop: Latch; readonly over: Promise<void> }>();
  readonly #timers = new Map<string, CancelTimer>();
  #closed = false;

  constructor(table: OwnedTable, stored: ReadonlyMap<string, string>, context: TransactionContext) {
    this.#table = table;
    this.#context = context;
    this.#transactions = new Map([...stored].map(([key, text]) => decodeTransaction(key, text)));
    for (const id of this.#transactions.keys()) this.#drive(id);
  }

  get isClosed(): boolean {
    return this.#closed;
  }

  get transactions(): ReadonlyMap<string, Transaction> {
    return this.#transactions;
  }

  /** Decides, persists, applies and replies, after the id's earlier commands. Those that wait together share a write. */
  run(id: string, command: Command): Promise<Reply> {
    return new Promise((answer, fail) => {
      const turn = this.#turns.get(id) ?? this.#beginTurns(id);
      turn.queue.push({ command, answer, fail });
    });
  }

  /** Set while markers are being written for the id. Resolves when its next transaction may begin, or on closing. */
  ending(id: string): Promise<void> | undefined {
    return this.#endings.get(id)?.over;
  }

  async forgetExpired(): Promise<void> {
    const nowMs = this.#context.clock.nowMs();
    const expired = [...this.#transactions].filter(([, transaction]) => hasExpired(transaction, nowMs));
    await Promise.all(expired.map(([id]) => this.#maintain(id, passTime)));
  }

  /** Stores the completions that are waiting, so that the next owner need not repeat their markers. */
  async save(): Promise<void> {
    await Promise.all([...this.#unsaved].map((id) => this.#maintain(id, save)));
  }

  /** Stops the timers and retries, and sends every queued and later request to find its coordinator again. */
  close(): void {
    this.#closed = true;
    for (const cancel of this.#timers.values()) cancel();
    for (const { stop } of this.#endings.values()) stop.set();
  }

  /** Resolves when the commands and markers under way are over, so that none can land behind the next owner's. */
  async drained(): Promise<void> {
    await Promise.all([...this.#turns.values(), ...this.#endings.values()].map(({ over }) => over));
  }

  #beginTurns(id: string): { queue: Queued[] } {
    const queue: Queued[] = [];
    const turn = { queue, over: this.#takeTurns(id, queue) };
    this.#turns.set(id, turn);
    return turn;
  }

  async #takeTurns(id: string, queue: Queued[]): Promise<void> {
    // The other partitions of the same Produce request join the first.
    await new Promise((resolve) => process.nextTick(resolve));
    while (queue.length > 0) {
      const waiting = queue.splice(0);
      try {
        const replies = await this.#execute(id, waiting);
        this.#drive(id, typeof replies === "string" || replies.includes("COORDINATOR_NOT_AVAILABLE") ? RETRY_MS : 0);
        for (const [at, { answer }] of waiting.entries())
          answer(typeof replies === "string" ? replies : (replies[at] as Reply));
      } catch (error) {
        this.close();
        for (const { fail } of waiting) fail(error);
      }
    }
    this.#turns.delete(id);
  }

  async #execute(id: string, waiting: readonly Queued[]): Promise<Reply[] | Unavailable> {
    if (this.#closed) return "NOT_COORDINATOR";
    const { clock, producerIds } = this.#context;
    const before = this.#transactions.get(id);
    const replies: Reply[] = [];
    let current = before;
    let mustSave = false;
    for (const { command } of waiting) {
      let decision = command(current, clock.nowMs());
      if (typeof decision === "function") {
        const producerId = await producerIds.next();
        decision = producerId === undefined ? { reply: "COORDINATOR_NOT_AVAILABLE" } : decision(producerId);
      }
      replies.push(decision.reply);
      if (decision.next === undefined) continue;
      current = decision.next ?? undefined;
      mustSave ||= !decision.isRecoverable;
    }

    const failure = mustSave && (await this.#write(id, current));
    if (failure) return failure;
    if (mustSave) this.#unsaved.delete(id);
    else if (current !== before) this.#unsaved.add(id);
    if (current) this.#transactions.set(id, current);
    else this.#transactions.delete(id);
    return replies;
  }

  async #write(id: string, transaction: Transaction | undefined): Promise<Unavailable | undefined> {
    try {
      await this.#table.commit([encodeTransaction(id, transaction)]);
      return undefined;
    } catch (err) {
      if (!(err instanceof StoreError)) throw err;
      this.#context.logger.warn({ err, transactionalId: id }, "The store failed a transaction");
      if (err.failure === "unknown" || err.failure === "fenced") this.close();
      return err.failure === "fenced" ? "NOT_COORDINATOR" : "COORDINATOR_NOT_AVAILABLE";
    }
  }

  /** Arranges whatever must happen to the id next without a client asking. */
  #drive(id: string, minDelayMs = 0): void {
    const { clock } = this.#context;
    const after = (delayMs: number, command: Command): void => {
      this.#timers.set(
        id,
        clock.after(Math.max(delayMs, minDelayMs), () => void this.#maintain(id, command)),
      );
    };
    this.#timers.get(id)?.();
    this.#timers.delete(id);
    const transaction = this.#transactions.get(id);
    if (!transaction || this.#closed) return;
    if (transaction.state === "Ongoing") after(deadlineOf(transaction) - clock.nowMs(), passTime);
    else if (isEnding(transaction)) this.#beginEnding(id, transaction);
    else if (this.#unsaved.has(id)) after(SAVE_DELAY_MS, save);
  }

  #beginEnding(id: string, transaction: Transaction): void {
    if (this.#endings.has(id)) return;
    const stop = new Latch();
    const job = { transactionalId: id, transaction, coordinatorEpoch: this.#table.epoch, stop };
    const over = writeMarkers(job, this.#context).then(async (result) => {
      if (result === "replaced") this.close();
      await this.#maintain(id, (_, nowMs) => {
        this.#endings.delete(id);
        return complete(transaction, nowMs);
      });
    });
    this.#endings.set(id, { stop, over });
  }

  /** Runs a command that no client waits for. */
  async #maintain(transactionalId: string, command: Command): Promise<void> {
    await this.run(transactionalId, command).catch((err: unknown) => {
      this.#context.logger.error({ err, transactionalId }, "Transaction upkeep failed");
    });
  }
}

function save(current: Transaction | undefined): Decision {
  return { reply: current ?? "TRANSACTIONAL_ID_NOT_FOUND", next: current };
}
