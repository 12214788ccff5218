import type { CancelTimer } from "../base/clock.ts";
import { Reservation } from "../base/memory-budget.ts";
import { KIB } from "../base/units.ts";
import type { Partition } from "../log/partition.ts";
import {
  bytesToAwait,
  type FetchOutcome,
  FetchReply,
  type FetchTerms,
  MAX_REPLY_BYTES,
  type PartitionFetch,
  refreshed,
} from "./fetch-reply.ts";
import type { Isolation } from "./isolation.ts";

/** A smaller reply is not worth it. */
const MIN_REPLY_BYTES = 512 * KIB;
const KEEP_MS = 1000;
/** After a wrong guess, this many fetches go without one. */
const PAUSE_FETCHES = 16;

/** A reply's outcomes, by partition, in the order in which they were read. */
export type Served = Map<Partition | undefined, { readonly fetch: PartitionFetch; outcome: FetchOutcome }>;

interface Guess {
  readonly terms: Pick<FetchTerms, "isolation" | "maxBytes">;
  readonly memory: Reservation;
  readonly reading: Promise<Served>;
  readonly cancelExpiry: CancelTimer;
}

export function servedOf(fetches: readonly PartitionFetch[], outcomes: readonly FetchOutcome[]): Served {
  return new Map(fetches.map((fetch, at) => [fetch.partition, { fetch, outcome: outcomes[at] as FetchOutcome }]));
}

/**
 * A consumer with a backlog asks for more only when it has dealt with a reply. This reads one connection's likely next
 * reply meanwhile, so that the two do not take turns to wait.
 */
export class ReadAhead {
  #guess: Guess | undefined;
  #pausedFetches = 0;

  /** Guesses that the consumer will go on from where this reply leaves it. */
  follow(served: () => Served, { isolation, maxBytes, minBytes, clock, memory: { budget, bytes } }: FetchTerms): void {
    if (bytes < Math.max(MIN_REPLY_BYTES, minBytes) || budget.freeBytes < 4 * MAX_REPLY_BYTES) return;
    if (this.#pausedFetches-- > 0) return;
    const [passedOver, given]: [PartitionFetch[], PartitionFetch[]] = [[], []];
    let hasMore = false;
    for (const { fetch, outcome } of served().values()) {
      if (outcome.kind === "refused") return;
      hasMore ||= outcome.hasMore;
      (outcome.batches.length > 0 ? given : passedOver).push({ ...fetch, offset: outcome.nextOffset });
    }
    if (!hasMore) return;

    // Partitions take turns, as they do in a client's own order.
    const fetches = [...passedOver, ...given];
    const memory = new Reservation(budget);
    const reading = new FetchReply(maxBytes, isolation, memory).read(fetches).then(
      (outcomes) => servedOf(fetches, outcomes),
      // The fetch itself will meet the same error, and report it.
      (): Served => new Map(),
    );
    this.#guess = {
      terms: { isolation, maxBytes },
      memory,
      reading,
      cancelExpiry: clock.after(KEEP_MS, () => this.drop()),
    };
  }

  /** Gives what was read ahead, with the watermarks of this moment, if it answers exactly these fetches. */
  async take(
    fetches: readonly PartitionFetch[],
    { isolation, minBytes, maxBytes, memory }: FetchTerms,
  ): Promise<Served | undefined> {
    const guess = this.#guess;
    if (!guess) return undefined;
    this.#guess = undefined;
    guess.cancelExpiry();
    const served = await guess.reading;

    const hasSameTerms = guess.terms.isolation === isolation && guess.terms.maxBytes === maxBytes;
    const isWhole = served.size === fetches.length && fetches.every((fetch) => refresh(served, fetch, isolation));
    const outcomes = Array.from(served.values(), ({ outcome }) => outcome);
    if (hasSameTerms && isWhole && bytesToAwait(outcomes, minBytes) === 0) {
      memory.absorb(guess.memory);
      return served;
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

/** Brings a partition's outcome up to date. False if it does not answer this fetch, or no longer holds. */
function refresh(served: Served, fetch: PartitionFetch, isolation: Isolation): boolean {
  const read = served.get(fetch.partition);
  if (read?.outcome.kind !== "fetched") return false;
  const { offset, maxBytes, leaderEpoch } = read.fetch;
  const isSame = offset === fetch.offset && maxBytes === fetch.maxBytes && leaderEpoch === fetch.leaderEpoch;
  const fresh = isSame && refreshed(read.outcome, fetch, isolation);
  if (fresh) read.outcome = fresh;
  return Boolean(fresh);
}
