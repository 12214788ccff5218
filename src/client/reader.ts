import { MIB } from "../base/units.ts";
import type { KafkaRecord } from "../records/decode.ts";
import { type Fetched, type FetchFrom, fetchCommitted } from "./fetch.ts";
import { Isolation, locate, offsetRanges, type Position } from "./offsets.ts";
import type { Topic } from "./topic.ts";

interface ReadOptions {
  readonly from: Position;
  /** Without it, every partition, including those added while following. */
  readonly partition?: number;
  /** Without it, reading stops at the ends seen at the start. */
  readonly follow: boolean;
}

export interface PartitionRecords {
  readonly partition: number;
  readonly records: KafkaRecord[];
}

interface Cursor extends FetchFrom {
  readonly endOffset: number;
  offset: number;
}

const POLL_MS = 500;
const NEW_PARTITION_CHECK_MS = 2000;

/** Reads a topic's committed records, outside any group, a batch at a time. It fetches only as fast as it is read. */
export async function* readTopic(topic: Topic, options: ReadOptions): AsyncGenerator<PartitionRecords> {
  const { from, partition, follow } = options;
  const { clock } = topic.cluster;
  const cursorsAt = async (partitions: number[], position: Position): Promise<Cursor[]> => {
    const located = await locate(topic, await offsetRanges(topic, partitions, Isolation.committed), position);
    return located.map((at) => ({
      ...at,
      topic: topic.name,
      topicId: topic.id,
      endOffset: follow ? Infinity : at.endOffset,
    }));
  };

  let cursors = await cursorsAt(partition === undefined ? topic.partitions : [partition], from);
  let checkedAtMs = clock.nowMs();
  let isIdle = false;
  for (;;) {
    cursors = cursors.filter(({ offset, endOffset }) => offset < endOffset);
    if (cursors.length === 0) return;
    // While any leader has records, an idle one must not hold up the round.
    const maxWaitMs: number = isIdle ? POLL_MS : 0;
    const limits = { maxWaitMs, maxBytes: 8 * MIB };
    const answers = await topic.askLeaders(cursors, (leader, share) => fetchCommitted(leader, share, limits));
    isIdle = answers.every(({ from, nextOffset }) => nextOffset === from.offset);
    for (const fetched of answers) yield* advance(fetched);

    // A broker fills its reply in the order asked, so the order turns, or busy partitions would starve the last ones.
    cursors.push(...cursors.splice(0, 1));
    if (follow && partition === undefined && clock.nowMs() - checkedAtMs >= NEW_PARTITION_CHECK_MS) {
      await topic.refresh();
      cursors.push(...(await cursorsAt(topic.partitions.slice(cursors.length), { kind: "earliest" })));
      checkedAtMs = clock.nowMs();
    }
  }
}

function* advance({ from: cursor, runs }: Fetched<Cursor>): Generator<PartitionRecords> {
  for (const { endOffset, records } of runs) {
    const wanted = records.filter(({ offset }) => cursor.offset <= offset && offset < cursor.endOffset);
    if (wanted.length > 0) yield { partition: cursor.partition, records: wanted };
    cursor.offset = Math.max(cursor.offset, endOffset);
  }
}
