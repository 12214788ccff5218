import type { CancelTimer } from "../base/clock.ts";
import { Reservation } from "../base/memory-budget.ts";
import { KIB } from "../base/units.ts";
import type { Partition } from "../log/partition.ts";
import {
  bytesToAwait,
  type Fetched,
  type FetchOutcome,
  FetchReply,
  type FetchTerms,
  MAX_REPLY_BYTES,
  type PartitionFetch,
  refreshed,
} from "./fetch-reply.ts";

/** A smaller reply is not worth it. */
const MIN_REPLY_BYTES = 512 * KIB;
const KEEP_MS = 1000;
/** After a wrong guess, this many fetches go without one. */
const PAUSE_FETCHES = 16;

/** What was read of each partition that gave records. */
type Reads = Map<Partition | undefined, { readonly fetch: PartitionFetch; readonly read: Fetched }>;

interface Guess {
  readonly terms: Pick<FetchTerms, "isolation" | "maxBytes">;
  readonly memory: Reservation;
  readonly reading: Promise<Reads>;
  readonly cancelExpiry: CancelTimer;
}

/**
 * A consumer with a backlog asks for more only when it has dealt with a reply. This reads one connection's likely next
 * reply meanwhile, so that the two do not take turns to wait.
 */
export class ReadAhead {
  #guess: Guess | undefined;
  #pausedFetches = 0;
  /** The partitions that have had their turn in this round, which ends when none is left waiting. */
  readonly #served = new Set<Partition | undefined>();

  /** Guesses that the consumer will go on from where this reply leaves it. */
  follow(fetches: readonly PartitionFetch[], outcomes: readonly FetchOutcome[], terms: FetchTerms): void {
    const { isolation, maxBytes, minBytes, clock } = terms;
    const { budget, bytes } = terms.memory;
    if (bytes < Math.max(MIN_REPLY_BYTES, minBytes) || budget.freeBytes < 4 * MAX_REPLY_BYTES) return;
    if (this.#pausedFetches-- > 0 || outcomes.some(isRefused) || sequels(fetches, outcomes).next().done) return;

    for (const [at, { partition }] of fetches.entries()) if (hasRecords(outcomes[at])) this.#served.add(partition);
    const memory = new Reservation(budget);
    const reply = new FetchReply(maxBytes, isolation, memory);
    const reading = readUntilFull(reply, this.#inTurn(sequels(fetches, outcomes)));
    const cancelExpiry = clock.after(KEEP_MS, () => this.drop());
    this.#guess = { terms: { isolation, maxBytes }, memory, reading, cancelExpiry };
  }

  /** Gives what was read ahead, with the watermarks of this moment, if these fetches ask for all of it. */
  async take(
    fetches: readonly PartitionFetch[],
    { isolation, minBytes, maxBytes, memory }: FetchTerms,
  ): Promise<Map<PartitionFetch, Fetched> | undefined> {
    const guess = this.#guess;
    if (!guess) return undefined;
    this.#guess = undefined;
    guess.cancelExpiry();
    const reads = await guess.reading;

    const early = new Map<PartitionFetch, Fetched>();
    for (const fetch of fetches) {
      const guessed = reads.get(fetch.partition);
      const fresh = guessed && isSame(guessed.fetch, fetch) && refreshed(guessed.read, fetch, isolation);
      if (fresh) early.set(fetch, fresh);
    }
    const hasSameTerms = guess.terms.isolation === isolation && guess.terms.maxBytes === maxBytes;
    if (hasSameTerms && early.size > 0 && early.size === reads.size && bytesToAwait(early.values(), minBytes) === 0) {
      memory.absorb(guess.memory);
      return early;
    }
    guess.memory.release();
    this.#pausedFetches = PAUSE_FETCHES;
    return undefined;
  }

  drop(): void {
    const guess = this.#guess;
    if (!guess) return;
    this.#guess = undefined;
    this.#pausedFetches = PAUSE_FETCHES;
    guess.cancelExpiry();
    void guess.reading.then(() => guess.memory.release());
  }

  /** Those that wait for their turn come first, in whatever order the client names them. */
  *#inTurn(fetches: Iterable<PartitionFetch>): Generator<PartitionFetch> {
    const again: PartitionFetch[] = [];
    let count = 0;
    for (const fetch of fetches) {
      count++;
      if (this.#served.has(fetch.partition)) again.push(fetch);
      else yield fetch;
    }
    if (again.length === count) this.#served.clear();
    yield* again;
  }
}

const isRefused = ({ kind }: FetchOutcome): boolean => kind === "refused";
const hasRecords = (outcome: FetchOutcome | undefined): outcome is Fetched =>
  outcome?.kind === "fetched" && outcome.batches.length > 0;

const isSame = (a: PartitionFetch, b: PartitionFetch): boolean =>
  a.offset === b.offset && a.maxBytes === b.maxBytes && a.leaderEpoch === b.leaderEpoch;

/** The next fetch of each partition that may have more. */
function* sequels(fetches: readonly PartitionFetch[], outcomes: readonly FetchOutcome[]): Generator<PartitionFetch> {
  for (const [at, fetch] of fetches.entries()) {
    const outcome = outcomes[at];
    if (outcome?.kind === "fetched" && outcome.hasMore) yield { ...fetch, offset: outcome.nextOffset };
    else if (outcome?.kind === "passedOver" && fetch.offset < fetch.told.endOffset) yield fetch;
  }
}

/** Looks at only as many partitions as fill the reply. Gives nothing after an error, which the fetch itself will meet. */
async function readUntilFull(reply: FetchReply, candidates: Iterable<PartitionFetch>): Promise<Reads> {
  const tried: PartitionFetch[] = [];
  function* untilFull(): Generator<PartitionFetch> {
    for (const fetch of candidates) {
      if (reply.isFull) return;
      tried.push(fetch);
      yield fetch;
    }
  }
  const outcomes = await reply.read(untilFull()).catch((): FetchOutcome[] => []);
  const reads: Reads = new Map();
  if (outcomes.some(isRefused)) return reads;
  for (const [at, fetch] of tried.entries()) {
    const read = outcomes[at];
    if (hasRecords(read)) reads.set(fetch.partition, { fetch, read });
  }
  return reads;
}
