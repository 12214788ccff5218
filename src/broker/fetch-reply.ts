import { sizeOfChunks } from "../base/chunks.ts";
import type { Clock } from "../base/clock.ts";
import { allOver } from "../base/in-batches.ts";
import type { Latch } from "../base/latch.ts";
import type { Reservation } from "../base/memory-budget.ts";
import { type Refusal, refuse } from "../base/refusal.ts";
import { KIB, MIB } from "../base/units.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { AbortedTransaction } from "../log/aborted.ts";
import type { Partition, StoreRefusal } from "../log/partition.ts";
import type { PartitionLog } from "../log/partition-log.ts";
import { BATCH_HEADER_BYTES } from "../records/header.ts";
import type { Entry } from "../store/segments.ts";
import { type Isolation, readableEnd } from "./isolation.ts";
import { checkLeaderEpoch, type EpochRefusal } from "./leader-epoch.ts";
import { NO_SUCH_PARTITION } from "./topic.ts";

/** However much a client asks for, a reply holds about this much at most. */
export const MAX_REPLY_BYTES = 4 * MIB;
/** When memory is short, replies shrink, down to this. A socket's own buffer takes such a reply whole. */
const MIN_REPLY_BYTES = 128 * KIB;
const MAX_READS_AT_ONCE = 128;
/** Cold segments are read in turn, so hundreds of small ones would outlast a client's request timeout. */
export const MAX_COLD_READS = 16;
const NONE: readonly never[] = [];

/** What the client has from an earlier reply of its session. */
export interface Told {
  /** The log that answered, unless the client has since changed what it asks of it. */
  readonly log: PartitionLog | undefined;
  readonly startOffset: number;
  readonly endOffset: number;
}

export const NOTHING_TOLD: Told = { log: undefined, startOffset: -1, endOffset: -1 };

export interface PartitionFetch {
  /** Missing if there is no such partition. */
  readonly partition: Partition | undefined;
  readonly offset: number;
  readonly leaderEpoch: number;
  readonly maxBytes: number;
  readonly told: Told;
  /** The answer, if the partition must not be read. */
  readonly refusal?: StoreRefusal | undefined;
}

export interface FetchTerms {
  readonly isolation: Isolation;
  readonly minBytes: number;
  readonly maxBytes: number;
  readonly maxWaitMs: number;
  readonly cluster: Cluster;
  readonly clock: Clock;
  readonly memory: Reservation;
  /** Set when the fetch should answer now, with what there is. */
  readonly hurry: Latch;
  /** How long it waited for records. */
  parkedMs: number;
}

export interface Fetched {
  readonly kind: "fetched";
  readonly log: PartitionLog;
  readonly startOffset: number;
  readonly endOffset: number;
  readonly stableOffset: number;
  /** For a reader of committed records: the transactions in `batches` to skip. */
  readonly aborted: readonly AbortedTransaction[] | null;
  readonly batches: readonly Buffer[];
  /** Where the consumer goes on from. */
  readonly nextOffset: number;
  /** Whether the log holds more that this fetch has not been given. */
  readonly hasMore: boolean;
}

/** For a partition that a full reply has no room for, and of which there is nothing new to tell. */
const PASSED_OVER = { kind: "passedOver" } as const;

export type FetchOutcome =
  | Fetched
  | typeof PASSED_OVER
  | StoreRefusal
  | EpochRefusal
  | Refusal<"UNKNOWN_TOPIC_OR_PARTITION" | "OFFSET_OUT_OF_RANGE">;

/** How much of what a client asks for a reply may hold just now. */
export function affordableBytes(maxBytes: number, { budget }: Reservation): number {
  return Math.max(0, Math.min(maxBytes, MAX_REPLY_BYTES, Math.max(Math.floor(budget.freeBytes / 4), MIN_REPLY_BYTES)));
}

/** One pass over the partitions of a fetch, within its limits. What it gives lies in, and is counted by, `memory`. */
export class FetchReply {
  readonly #isolation: Isolation;
  readonly #memory: Reservation;
  #leftBytes: number;
  #sizeBytes = 0;
  #coldReadCount = 0;
  #isReserved = false;

  constructor(maxBytes: number, isolation: Isolation, memory: Reservation) {
    this.#isolation = isolation;
    this.#memory = memory;
    this.#leftBytes = affordableBytes(maxBytes, memory);
  }

  /** Whether no more partitions will be read. */
  get isFull(): boolean {
    // A read takes a little more memory than it gives, which adds up over thousands of partitions.
    return this.#sizeBytes > 0 && (this.#leftBytes <= 0 || this.#memory.allocatedBytes > MAX_REPLY_BYTES);
  }

  /** As `read`, for a reply whose records have been read ahead into `memory`. The other partitions give none. */
  complete(fetches: readonly PartitionFetch[], early: ReadonlyMap<PartitionFetch, Fetched>): Promise<FetchOutcome[]> {
    [this.#sizeBytes, this.#leftBytes] = [this.#memory.bytes, 0];
    return this.read(fetches, early);
  }

  async read(fetches: Iterable<PartitionFetch>, early?: ReadonlyMap<PartitionFetch, Fetched>): Promise<FetchOutcome[]> {
    const outcomes: FetchOutcome[] = [];
    let count = 0;
    let together: Promise<unknown>[] = [];
    let promisedBytes = 0;
    const finish = async (): Promise<void> => {
      await allOver(together);
      [together, promisedBytes] = [[], 0];
    };
    for (const fetch of fetches) {
      const at = count++;
      const { partition, refusal } = fetch;
      const answer = refusal ?? early?.get(fetch) ?? (partition && this.#atOnce(partition.log, fetch));
      if (!partition || answer) {
        outcomes[at] = answer ?? NO_SUCH_PARTITION;
        continue;
      }
      // Backlogs that are sure to fit whole are read side by side, as their order cannot change what each is given.
      promisedBytes += this.#wholeBacklogBytes(partition.log, fetch);
      const isInTurn = promisedBytes > this.#leftBytes || together.length === MAX_READS_AT_ONCE;
      if (isInTurn && together.length > 0) await finish();
      together.push(partition.use((log) => this.#read(log, fetch)).then((outcome) => (outcomes[at] = outcome)));
      if (isInTurn) await finish();
    }
    if (together.length > 0) await finish();
    this.#memory.resize(Math.max(this.#sizeBytes, this.#memory.allocatedBytes));
    return outcomes;
  }

  /** The most that a read can give, if that is within the partition's limit and its memory is reserved. Else Infinity. */
  #wholeBacklogBytes(log: PartitionLog | undefined, { offset, maxBytes }: PartitionFetch): number {
    if (!log || !this.#isReserved || offset < log.localStartOffset || offset > log.endOffset) return Infinity;
    const mostBytes = (log.endOffset - offset) * log.maxBatchBytes;
    return mostBytes <= maxBytes ? mostBytes : Infinity;
  }

  /** The answer if it needs no read, as for most partitions of most fetches. */
  #atOnce(log: PartitionLog | undefined, { offset, leaderEpoch, told }: PartitionFetch): FetchOutcome | undefined {
    if (!log) return undefined;
    const isAsTold = log === told.log && log.endOffset === told.endOffset && log.startOffset === told.startOffset;
    if (isAsTold && this.isFull) return PASSED_OVER;
    const refusal = checkLeaderEpoch(log, leaderEpoch);
    if (refusal || !isInRange(log, offset)) return refusal;
    const hasCaughtUp = offset >= readableEnd(log, this.#isolation);
    if (hasCaughtUp) log.follow();
    const isTooSlow = this.#coldReadCount >= MAX_COLD_READS && this.#sizeBytes > 0 && offset < log.localStartOffset;
    return hasCaughtUp || this.isFull || isTooSlow ? this.#fetched(log, offset) : undefined;
  }

  async #read(log: PartitionLog, fetch: PartitionFetch): Promise<FetchOutcome> {
    const { offset } = fetch;
    const answer = this.#atOnce(log, fetch);
    if (answer) return answer;
    if (!isInRange(log, offset)) return outOfRange(log, offset);
    // The first batch comes whatever its size.
    this.#isReserved ||= await this.#memory.acquire(Math.max(this.#leftBytes, log.maxBatchBytes, 1));
    if (!this.#isReserved) return this.#fetched(log, offset);
    if (offset < log.localStartOffset) this.#coldReadCount++;

    const limitBytes = Math.max(0, Math.min(fetch.maxBytes, this.#leftBytes));
    const findAborted = this.#isolation === "committed" ? log.abortedFinder() : undefined;
    const entries = await this.#entriesFrom(log, offset, limitBytes);
    const nextOffset = entries.at(-1)?.endOffset ?? offset;
    const aborted = findAborted && nextOffset > offset ? await findAborted(offset, nextOffset) : [];
    // A trim may have passed the offset meanwhile.
    if (!isInRange(log, offset)) return outOfRange(log, offset);
    const batches = entries.map(({ bytes }) => bytes);
    const sizeBytes = sizeOfChunks(batches);
    this.#leftBytes -= sizeBytes;
    // Only the reply's first batch may break the limits, which lets a consumer get past any batch (KIP-74).
    if (sizeBytes > limitBytes && this.#sizeBytes > 0) {
      return { ...this.#fetched(log, offset), aborted: limitBytes > 0 ? null : [] };
    }
    this.#sizeBytes += sizeBytes;
    return this.#fetched(log, nextOffset, batches, aborted);
  }

  async #entriesFrom(log: PartitionLog, offset: number, maxBytes: number): Promise<Entry[]> {
    const endOffset = readableEnd(log, this.#isolation);
    let entries: Entry[] = [];
    // Compaction can leave an empty batch at the end of a segment. Given that alone, KafkaJS never moves on.
    for (let from = offset; from < endOffset && entries.every(({ bytes }) => isEmptyBatch(bytes)); ) {
      const read = await log.read(from, maxBytes - entries.length * BATCH_HEADER_BYTES, this.#memory.allocate);
      entries = entries.concat(read.filter(({ baseOffset }) => baseOffset < endOffset));
      from = read.at(-1)?.endOffset ?? endOffset;
    }
    return entries;
  }

  #fetched(
    log: PartitionLog,
    nextOffset: number,
    batches: Fetched["batches"] = NONE,
    aborted: Fetched["aborted"] = NONE,
  ): Fetched {
    return fetched(log, this.#isolation, { nextOffset, batches, aborted });
  }
}

/** An earlier read with the watermarks of this moment; nothing if its log has been trimmed past it or claimed anew. */
export function refreshed(
  read: Fetched,
  { partition, offset }: PartitionFetch,
  isolation: Isolation,
): Fetched | undefined {
  return partition?.log === read.log && isInRange(read.log, offset) ? fetched(read.log, isolation, read) : undefined;
}

function fetched(
  log: PartitionLog,
  isolation: Isolation,
  { nextOffset, batches, aborted }: Pick<Fetched, "nextOffset" | "batches" | "aborted">,
): Fetched {
  const { startOffset, endOffset, stableOffset } = log;
  const hasMore = nextOffset < readableEnd(log, isolation);
  return { kind: "fetched", log, startOffset, endOffset, stableOffset, aborted, batches, nextOffset, hasMore };
}

const isEmptyBatch = (batch: Buffer): boolean => batch.length === BATCH_HEADER_BYTES;

/**
 * How much more a fetch should wait for. Empty batches count for nothing, or a client that cannot get past one at the
 * end of the log would ask again without a pause. So would one that is told at once that storage has failed.
 */
export function bytesToAwait(outcomes: Iterable<FetchOutcome>, minBytes: number): number {
  let missingBytes = minBytes;
  for (const outcome of outcomes) {
    if (outcome.kind === "refused" && outcome.error === "KAFKA_STORAGE_ERROR") continue;
    if (outcome.kind !== "fetched" || outcome.hasMore) return 0;
    for (const batch of outcome.batches) if (!isEmptyBatch(batch)) missingBytes -= batch.length;
  }
  return Math.max(missingBytes, 0);
}

function isInRange({ startOffset, endOffset }: PartitionLog, offset: number): boolean {
  return startOffset <= offset && offset <= endOffset;
}

/** This answer makes a consumer reset its position, so it must not come from a broker that has lost the partition. */
async function outOfRange(log: PartitionLog, offset: number): Promise<FetchOutcome> {
  const message = `Offset ${offset} is outside ${log.startOffset} to ${log.endOffset}.`;
  await log.confirm();
  return refuse("OFFSET_OUT_OF_RANGE", message);
}
