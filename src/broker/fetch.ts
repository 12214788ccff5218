import { waitAtMost } from "../base/clock.ts";
import { Latch } from "../base/latch.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { Watcher } from "../log/partition.ts";
import { bytesToAwait, type FetchOutcome, FetchReply, type FetchTerms, type PartitionFetch } from "./fetch-reply.ts";
import type { ReadAhead } from "./read-ahead.ts";
import { stalePartitions } from "./stale-partitions.ts";

/** Answers each of the fetches, which name different partitions. */
export async function fetchBatches(
  asked: readonly PartitionFetch[],
  terms: FetchTerms,
  readAhead: ReadAhead,
): Promise<FetchOutcome[]> {
  const fetches = terms.cluster.isLone ? asked : await refuseStale(terms.cluster, asked);
  if (fetches !== asked) readAhead.drop();
  const early = await readAhead.take(fetches, terms);
  const outcomes = early
    ? await new FetchReply(terms.maxBytes, terms.isolation, terms.memory).complete(fetches, early)
    : await readOrWait(fetches, terms);
  readAhead.follow(fetches, outcomes, terms);
  return outcomes;
}

/** Gives the same list if no partition is stale. */
async function refuseStale(cluster: Cluster, fetches: readonly PartitionFetch[]): Promise<readonly PartitionFetch[]> {
  const partitions = fetches.map(({ partition }) => partition).filter((partition) => partition !== undefined);
  const stale = await stalePartitions(cluster, partitions);
  if (stale.size === 0) return fetches;
  return fetches.map((fetch) => ({ refusal: fetch.partition && stale.get(fetch.partition), ...fetch }));
}

/** Reads the partitions in order. With too little to give, it waits until appends make up `minBytes` or time is up. */
async function readOrWait(fetches: readonly PartitionFetch[], terms: FetchTerms): Promise<FetchOutcome[]> {
  const { isolation, minBytes, maxBytes, maxWaitMs, clock, memory, hurry } = terms;
  const woken = new Latch();
  let missingBytes = minBytes;
  const watcher: Watcher = (addedBytes, committedBytes) => {
    missingBytes -= isolation === "committed" ? committedBytes : addedBytes;
    if (missingBytes <= 0) woken.set();
  };

  // Watching starts before the first read, so that no append falls between the two.
  for (const { partition } of fetches) partition?.watchers.add(watcher);
  try {
    const outcomes = await new FetchReply(maxBytes, isolation, memory).read(fetches);
    const awaitedBytes = bytesToAwait(outcomes, minBytes);
    if (awaitedBytes === 0 || maxWaitMs <= 0 || fetches.length === 0) return outcomes;

    watcher(minBytes - awaitedBytes, minBytes - awaitedBytes);
    outcomes.length = 0;
    memory.release();
    const parkedAtMs = performance.now();
    await waitAtMost(clock, maxWaitMs, Promise.race([woken.wait(), hurry.wait()]));
    terms.parkedMs = performance.now() - parkedAtMs;
    return await new FetchReply(maxBytes, isolation, memory).read(fetches);
  } finally {
    for (const { partition } of fetches) partition?.watchers.delete(watcher);
  }
}
