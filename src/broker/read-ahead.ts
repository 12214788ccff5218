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

/** What was read of each partition that gave records, in the order of the reads. */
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
  /** The partition that was read last, if the latest reply was read ahead. */
  #last: Partition | undefined;

  /** Guesses that the consumer will go on from where this reply leaves it. */
  follow(fetches: readonly PartitionFetch[], outcomes: readonly FetchOutcome[], terms: FetchTerms): void {
    const { isolation, maxBytes, minBytes, clock } = terms;
    const { budget, bytes } = terms.memory;
    const last = this.#last;
    this.#last = undefined;
    if (bytes < Math.max(MIN_REPLY_BYTES, minBytes) || budget.freeBytes < 4 * MAX_REPLY_BYTES) return;
    if (this.#pausedFetches-- > 0 || !outcomes.every(isFetched) || !outcomes.some(({ hasMore }) => hasMore)) return;

    const lastAt = last
      ? fetches.findIndex(({ partition }) => partition === last)
      : outcomes.findLastIndex(({ batches }) => batches.length > 0);
    const memory = new Reservation(budget);
    const reading = readInTurn(new FetchReply(maxBytes, isolation, memory), sequels(fetches, outcomes, lastAt + 1));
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
      this.#last = [...reads.keys()].at(-1);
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
}

const isFetched = (outcome: FetchOutcome): outcome is Fetched => outcome.kind === "fetched";

const isSame = (a: PartitionFetch, b: PartitionFetch): boolean =>
  a.offset === b.offset && a.maxBytes === b.maxBytes && a.leaderEpoch === b.leaderEpoch;

/** The next fetch of each partition that has more. They take turns, as they do in a client's own order. */
function* sequels(
  fetches: readonly PartitionFetch[],
  reads: readonly Fetched[],
  firstAt: number,
): Generator<PartitionFetch> {
  for (let step = 0; step < fetches.length; step++) {
    const at = (firstAt + step) % fetches.length;
    const [fetch, read] = [fetches[at], reads[at]];
    if (fetch && read?.hasMore) yield { ...fetch, offset: read.nextOffset };
  }
}

/** Looks at only as many partitions as fill the reply. Gives nothing after an error, which the fetch itself will meet. */
async function readInTurn(reply: FetchReply, candidates: Iterable<PartitionFetch>): Promise<Reads> {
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
  if (!outcomes.every(isFetched)) return reads;
  for (const [at, fetch] of tried.entries()) {
    const read = outcomes[at];
    if (read?.batches.length) reads.set(fetch.partition, { fetch, read });
  }
  return reads;
}
