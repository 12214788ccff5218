import type { Allocate } from "../base/buffer-pool.ts";
import { groupBy } from "../base/group-by.ts";
import { MIB } from "../base/units.ts";
import { Fetch } from "../protocol/messages/fetch.ts";
import { decodeRuns, type RecordRun, type StoredBatch, splitBatches } from "../records/decode.ts";
import { BATCH_HEADER_BYTES, readBatchHeader } from "../records/header.ts";
import { readSizeBytes } from "../records/layout.ts";
import { committedBatchTest } from "./committed.ts";
import type { Connection } from "./connection.ts";
import { accepted } from "./errors.ts";
import type { TopicPartition } from "./layout.ts";
import { Isolation } from "./offsets.ts";
import { LAST_VERSION_BY_NAME, versionFor } from "./topic-ids.ts";

export interface FetchFrom extends TopicPartition {
  readonly topicId: string | undefined;
  readonly offset: number;
  /** With one, a leader of any other epoch refuses. */
  readonly leaderEpoch?: number;
}

export interface Fetched<From> {
  readonly from: From;
  /** Where the next fetch starts. Known before anything is decoded. */
  readonly nextOffset: number;
  /** Where the partition's committed records end. */
  readonly stableOffset: number;
  /** Decodes as it goes. A marker or an aborted batch has no records, and the first may start before `from.offset`. */
  readonly runs: Generator<RecordRun, undefined>;
  /** The batches that have records for the application, not yet decompressed. */
  stored(): StoredBatch[];
}

/** Fetches committed records. A broker fills its reply in the order asked, so callers take turns at the front. */
export async function fetchCommitted<From extends FetchFrom>(
  leader: Connection,
  share: readonly From[],
  { maxWaitMs, maxBytes, allocate }: { maxWaitMs: number; maxBytes: number; allocate?: Allocate },
): Promise<Fetched<From>[]> {
  const version = versionFor(
    leader,
    Fetch,
    share.map(({ topicId }) => topicId),
  );
  const keyOf = (topic: { topic: string; topicId: string | undefined }, partition: number): string =>
    `${version > LAST_VERSION_BY_NAME ? topic.topicId : topic.topic} ${partition}`;

  const partitionMaxBytes = Math.max(MIB, Math.floor(maxBytes / share.length));
  const topics = [...groupBy(share, ({ topic }) => topic)].map(([topic, items]) => ({
    topic,
    topicId: items[0]?.topicId,
    partitions: items.map(({ partition, offset, leaderEpoch }) => ({
      partition,
      currentLeaderEpoch: leaderEpoch,
      fetchOffset: offset,
      partitionMaxBytes,
    })),
  }));
  const request = { maxWaitMs, minBytes: 1, maxBytes, isolationLevel: Isolation.committed, topics };
  const { responses } = accepted(await leader.send(Fetch, request, version, allocate), "fetch records");
  const answers = new Map(
    responses.flatMap((topic) => topic.partitions.map((answer) => [keyOf(topic, answer.partitionIndex), answer])),
  );

  return share.map((from) => {
    const action = `read partition ${from.partition} of ${from.topic} from offset ${from.offset}`;
    const answer = accepted(answers.get(keyOf(from, from.partition)), action);
    const bytes = answer.records ?? Buffer.alloc(0);
    return {
      from,
      nextOffset: Math.max(from.offset, endOffsetOf(bytes)),
      stableOffset: answer.lastStableOffset < 0 ? answer.highWatermark : answer.lastStableOffset,
      runs: committedRuns(bytes, committedBatchTest(answer.abortedTransactions ?? [])),
      stored() {
        const isCommitted = committedBatchTest(answer.abortedTransactions ?? []);
        return [...splitBatches(bytes)].filter(({ header }) => isCommitted(header));
      },
    };
  });
}

function* committedRuns(bytes: Buffer, isCommitted: ReturnType<typeof committedBatchTest>): Fetched<unknown>["runs"] {
  for (const stored of splitBatches(bytes)) {
    const { header } = stored;
    if (isCommitted(header)) yield* decodeRuns(stored);
    else yield { header, endOffset: header.endOffset, records: [] };
  }
}

/** Of the last whole batch. Damage is left for decoding to report. */
function endOffsetOf(bytes: Buffer): number {
  let lastAt: number | undefined;
  for (let at = 0; at + BATCH_HEADER_BYTES <= bytes.length; ) {
    const sizeBytes = readSizeBytes(bytes, at);
    if (sizeBytes < BATCH_HEADER_BYTES || at + sizeBytes > bytes.length) break;
    lastAt = at;
    at += sizeBytes;
  }
  return lastAt === undefined ? 0 : readBatchHeader(bytes.subarray(lastAt)).endOffset;
}
