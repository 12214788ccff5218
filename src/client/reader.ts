import { MIB } from "../base/units.ts";
import { Fetch } from "../protocol/messages/fetch.ts";
import type { ResponseOf } from "../protocol/schema.ts";
import { decodeBatches, type KafkaRecord } from "../records/decode.ts";
import { committedBatchTest } from "./committed.ts";
import type { Connection } from "./connection.ts";
import { accepted } from "./errors.ts";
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

interface Cursor {
  readonly partition: number;
  readonly endOffset: number;
  offset: number;
}

type Fetched = ResponseOf<typeof Fetch>["responses"][number]["partitions"][number];

const POLL_MS = 500;
const NEW_PARTITION_CHECK_MS = 2000;

/** Reads a topic's committed records, outside any group, a batch at a time. It fetches only as fast as it is read. */
export async function* readTopic(topic: Topic, options: ReadOptions): AsyncGenerator<PartitionRecords> {
  const { from, partition, follow } = options;
  const { clock } = topic.cluster;
  const cursorsAt = async (partitions: number[], position: Position): Promise<Cursor[]> => {
    const located = await locate(topic, await offsetRanges(topic, partitions, Isolation.committed), position);
    return located.map((cursor) => (follow ? { ...cursor, endOffset: Infinity } : cursor));
  };

  let cursors = await cursorsAt(partition === undefined ? topic.partitions : [partition], from);
  let checkedAtMs = clock.nowMs();
  let isIdle = false;
  for (;;) {
    cursors = cursors.filter(({ offset, endOffset }) => offset < endOffset);
    if (cursors.length === 0) return;
    // While any leader has records, an idle one must not hold up the round.
    const maxWaitMs: number = isIdle ? POLL_MS : 0;
    const answers = await topic.askLeaders(cursors, (leader, share) => fetch(leader, topic, share, maxWaitMs));
    isIdle = answers.every(({ fetched }) => !fetched.records?.length);
    for (const { cursor, fetched } of answers) yield* advance(cursor, fetched);

    // A broker fills its reply in the order asked, so the order turns, or busy partitions would starve the last ones.
    cursors.push(...cursors.splice(0, 1));
    if (follow && partition === undefined && clock.nowMs() - checkedAtMs >= NEW_PARTITION_CHECK_MS) {
      await topic.refresh();
      cursors.push(...(await cursorsAt(topic.partitions.slice(cursors.length), { kind: "earliest" })));
      checkedAtMs = clock.nowMs();
    }
  }
}

async function fetch(
  leader: Connection,
  topic: Topic,
  cursors: readonly Cursor[],
  maxWaitMs: number,
): Promise<{ cursor: Cursor; fetched: Fetched }[]> {
  const partitions = cursors.map(({ partition, offset }) => ({
    partition,
    fetchOffset: offset,
    partitionMaxBytes: MIB,
  }));
  const reply = await leader.send(Fetch, {
    maxWaitMs,
    minBytes: 1,
    maxBytes: 8 * MIB,
    isolationLevel: Isolation.committed,
    topics: [{ topic: topic.name, topicId: topic.id, partitions }],
  });
  const found = accepted(reply, `read ${topic.name}`).responses.flatMap((response) => response.partitions);
  const answers = new Map(found.map((answer) => [answer.partitionIndex, answer]));
  return cursors.map((cursor) => {
    const action = `read partition ${cursor.partition} of ${topic.name} from offset ${cursor.offset}`;
    return { cursor, fetched: accepted(answers.get(cursor.partition), action) };
  });
}

function* advance(cursor: Cursor, fetched: Fetched): Generator<PartitionRecords> {
  const isCommitted = committedBatchTest(fetched.abortedTransactions ?? []);
  for (const { header, records } of decodeBatches(fetched.records ?? Buffer.alloc(0))) {
    const wanted = records.filter(({ offset }) => cursor.offset <= offset && offset < cursor.endOffset);
    if (isCommitted(header) && wanted.length > 0) yield { partition: cursor.partition, records: wanted };
    cursor.offset = Math.max(cursor.offset, header.endOffset);
  }
}
