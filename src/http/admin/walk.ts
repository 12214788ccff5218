// Reads one partition in either direction, in slices, so that no batch becomes objects all at once.
import { setImmediate as nextTurn } from "node:timers/promises";
import { present } from "../../base/assert.ts";
import { KIB } from "../../base/units.ts";
import { KafkaError } from "../../client/errors.ts";
import { fetchCommitted } from "../../client/fetch.ts";
import type { Topic } from "../../client/topic.ts";
import { ErrorCode } from "../../protocol/error-codes.ts";
import { RecordCursor } from "../../records/cursor.ts";
import type { KafkaRecord, StoredBatch } from "../../records/decode.ts";

/** What an object costs, beside its bytes. */
const OBJECT_BYTES = 200;
const TURN_BYTES = 512 * KIB;
const FETCH_BYTES = 512 * KIB;
const SKIPS_PER_TURN = 65_536;

/** Counts a request's work in bytes, and gives the broker a turn as it mounts. */
export class Effort {
  bytes = 0;
  #turnAtBytes = TURN_BYTES;

  async spend(bytes: number): Promise<void> {
    this.bytes += bytes;
    if (this.bytes < this.#turnAtBytes) return;
    this.#turnAtBytes = this.bytes + TURN_BYTES;
    await nextTurn();
  }
}

export type ReadRecord = KafkaRecord & { readonly headerCount: number };

export interface Walk {
  readonly topic: Topic;
  readonly partition: number;
  readonly effort: Effort;
  /** The most offsets in a slice. */
  readonly width: number;
  readonly maxHeaders: number;
}

export interface Slice {
  /** Committed records, in the order of the walk. */
  readonly records: ReadRecord[];
  /** The walk has passed every offset between its start and this place. */
  readonly reached: number;
}

export async function* walkForward(walk: Walk, from: number, end: number): AsyncGenerator<Slice> {
  for (let at = from; at < end; ) {
    const { batches, nextOffset } = await fetchAt(walk, at);
    for (const stored of batches) {
      const batchEnd = Math.min(end, stored.header.endOffset);
      for (let low = Math.max(at, stored.header.baseOffset); low < batchEnd; ) {
        const { records, above } = await between(walk, stored, low, Math.min(end, low + walk.width));
        low = Math.min(above, batchEnd);
        yield { records, reached: low };
      }
    }
    at = Math.min(end, nextOffset);
    yield { records: [], reached: at };
  }
}

/** Kafka reads only forward. So a window of offsets is fetched, which narrows to fit a reply, and widens over gaps. */
export async function* walkBackward(walk: Walk, from: number, start: number): AsyncGenerator<Slice> {
  for (let at = from, span = walk.width; at > start; ) {
    const windowStart = Math.max(start, at - span);
    const { batches, nextOffset, isRoomy } = await fetchAt(walk, windowStart, at);
    if (nextOffset < at) {
      span = Math.ceil(Math.min(nextOffset - windowStart, (at - windowStart) / 2));
      continue;
    }
    for (const stored of batches.reverse()) {
      const batchStart = Math.max(start, stored.header.baseOffset);
      for (let high = Math.min(at, stored.header.endOffset); high > batchStart; ) {
        const { records, below } = await between(walk, stored, Math.max(start, high - walk.width), high);
        high = at = Math.max(below + 1, batchStart);
        yield { records: records.reverse(), reached: at };
      }
    }
    at = Math.min(at, windowStart);
    if (isRoomy) span *= 2;
    yield { records: [], reached: at };
  }
}

async function fetchAt(
  { topic, partition, effort }: Walk,
  offset: number,
  before = Infinity,
): Promise<{ batches: StoredBatch[]; nextOffset: number; isRoomy: boolean }> {
  const from = [{ topic: topic.name, topicId: topic.id, partition, offset }];
  const [answer] = await topic.askLeaders(from, async (leader, share) => {
    const answers = await fetchCommitted(leader, share, { maxWaitMs: 0, maxBytes: FETCH_BYTES });
    if (answers[0]?.nextOffset !== offset) return answers;
    // A broker that is short of memory answers with nothing, which must not pass for a gap.
    const action = `read partition ${partition} of ${topic.name} from offset ${offset}`;
    throw new KafkaError(ErrorCode.REQUEST_TIMED_OUT, action, "the broker sent no records");
  });
  const fetched = present(answer, "the answer for a partition");
  const batches = fetched.stored().filter(({ header }) => header.baseOffset < before);
  const usedBytes = batches.reduce((sum, { batch }) => sum + batch.length, 0);
  // Aborted batches were read too, and the rest of a reply is not known to be small.
  await effort.spend(Math.max(FETCH_BYTES / 4, usedBytes));
  return { batches, nextOffset: fetched.nextOffset, isRoomy: usedBytes < FETCH_BYTES / 2 };
}

/** A batch's records from `low` up to `high`, and the offsets of their neighbours in it. */
async function between(
  { effort, maxHeaders }: Walk,
  { batch, header }: StoredBatch,
  low: number,
  high: number,
): Promise<{ records: ReadRecord[]; below: number; above: number }> {
  const cursor = new RecordCursor(batch, header);
  await effort.spend(cursor.plainBytes + OBJECT_BYTES);
  const records: ReadRecord[] = [];
  let below = -Infinity;
  while (cursor.next()) {
    const { offset, timestampMs } = cursor;
    if (offset >= high) return { records, below, above: offset };
    if (offset < low) {
      below = offset;
      if ((cursor.index + 1) % SKIPS_PER_TURN === 0) await nextTurn();
      continue;
    }
    const content = cursor.content(maxHeaders);
    records.push({ ...content, offset, timestampMs, headerCount: cursor.headerCount });
    await effort.spend(OBJECT_BYTES * (1 + content.headers.length));
  }
  return { records, below, above: Infinity };
}
