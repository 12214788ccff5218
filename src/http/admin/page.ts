// One page of a topic. Its work is bounded, whatever the topic holds, and its cursor passes no record that it left out.
import type * as z from "zod/mini";
import { MIB } from "../../base/units.ts";
import { extentsOf } from "../../client/extents.ts";
import { Isolation, locate, type OffsetRange } from "../../client/offsets.ts";
import { selectedPartitions } from "../../client/selection.ts";
import type { Topic } from "../../client/topic.ts";
import type { RecordPage, recordSearch, ShownRecord } from "../shapes/records.ts";
import type { Display } from "./display.ts";
import { cursorText, type PageCursor, parseCursor } from "./page-cursor.ts";
import { Effort, type Slice, walkBackward, walkForward } from "./walk.ts";

export type Search = z.output<typeof recordSearch>;

/** Shared out among the partitions. Each reads a slice at least, until twice this is spent. */
const EFFORT_BYTES = 32 * MIB;
const MAX_PARTITIONS = 128;
const FILTERED_WIDTH = 2000;
const MAX_HEADERS = 100;

/** A partition, and where the page stands in it. */
interface Lane extends OffsetRange {
  /** Its place in the cursor. */
  readonly index: number;
  readonly from: number;
  at: number;
}

export async function readPage(topic: Topic, search: Search, display: Display): Promise<RecordPage> {
  const { start, lanes, skippedPartitions } = await begin(topic, search);
  const isForward = search.direction === "forward";
  const leftIn = ({ at, startOffset, endOffset }: Lane): number => (isForward ? endOffset - at : at - startOffset);
  const inTurn = [
    ...lanes.filter(({ index }) => index >= start.turn),
    ...lanes.filter(({ index }) => index < start.turn),
  ];
  const waiting = inTurn.filter((lane) => leftIn(lane) > 0);
  const reading = waiting.slice(0, MAX_PARTITIONS);

  const effort = new Effort();
  const laneOf = new Map(reading.map((lane) => [lane.partition, lane]));
  let records: ShownRecord[] = [];
  let readCount = 0;
  for (const lane of reading) {
    if (effort.bytes >= 2 * EFFORT_BYTES) break;
    readCount++;
    const width = search.filter ? FILTERED_WIDTH : search.limit;
    const walk = { topic, partition: lane.partition, effort, width, maxHeaders: MAX_HEADERS };
    const slices = isForward
      ? walkForward(walk, lane.at, lane.endOffset)
      : walkBackward(walk, lane.at, lane.startOffset);
    const found = await gather(lane, slices, search, display, effort, effort.bytes + EFFORT_BYTES / reading.length);
    records = interleave(records, found, isForward);
    // From the last, so that each partition ends up just before the first record that it lost.
    for (const { partition, offset } of records.splice(search.limit).reverse()) {
      const loser = laneOf.get(partition);
      if (loser) loser.at = isForward ? offset : offset + 1;
    }
  }

  const offsets = [...start.offsets];
  for (const { index, at } of lanes) offsets[index] = at;
  return {
    records,
    start: cursorText(start),
    next: cursorText({ ...start, offsets, turn: waiting[readCount]?.index ?? start.turn }),
    scanned: lanes.reduce((sum, { from, at }) => sum + Math.abs(at - from), 0),
    remaining: lanes.reduce((sum, lane) => sum + leftIn(lane), 0),
    skippedPartitions,
  };
}

async function begin(
  topic: Topic,
  { cursor, partition, direction, from = { kind: direction === "forward" ? "earliest" : "latest" } }: Search,
): Promise<{ start: PageCursor; lanes: Lane[]; skippedPartitions: number[] }> {
  const given = cursor === undefined ? undefined : parseCursor(cursor, topic, partition);
  const partitions = selectedPartitions(topic, "partition", partition, given ? undefined : from);
  const base = given ?? { topicId: topic.id, partition, from, offsets: partitions.map(() => null), turn: 0 };
  const extent = (await extentsOf(topic.cluster, [topic.name], Isolation.committed)).get(topic.name) ?? [];
  const ranges = partitions.flatMap((number, index) => (extent[number] ? { ...extent[number], index } : []));

  const offsets = partitions.map((_, index) => (index < base.offsets.length ? (base.offsets[index] ?? null) : 0));
  const unplaced = ranges.filter(({ index }) => offsets[index] === null);
  for (const { index, offset } of await locate(topic, unplaced, base.from)) offsets[index] = offset;
  const lanes = ranges.map((range) => {
    // Retention may have passed the cursor.
    const at = Math.max(range.startOffset, Math.min(range.endOffset, offsets[range.index] ?? 0));
    return { ...range, from: at, at };
  });
  return { start: { ...base, offsets }, lanes, skippedPartitions: partitions.filter((number) => !extent[number]) };
}

/** Moves the lane on until it has a page of matches, or the effort has reached `untilBytes`. */
async function gather(
  lane: Lane,
  slices: AsyncIterable<Slice>,
  { direction, filter, limit }: Search,
  display: Display,
  effort: Effort,
  untilBytes: number,
): Promise<ShownRecord[]> {
  const found: ShownRecord[] = [];
  // Fetching a slice may cost the lane's whole share. Showing it has a share of its own, so that it was not in vain.
  const shareBytes = untilBytes - effort.bytes;
  for await (const { records, reached } of slices) {
    const sliceUntilBytes = effort.bytes + shareBytes;
    for (const record of records) {
      const shown = await display.show(lane.partition, record, effort, filter);
      if (shown) found.push(shown);
      lane.at = direction === "forward" ? record.offset + 1 : record.offset;
      if (found.length === limit || effort.bytes >= sliceUntilBytes) return found;
    }
    lane.at = reached;
    if (effort.bytes >= untilBytes) break;
  }
  return found;
}

/** By time, as far as that keeps each list in its order. */
function interleave(first: ShownRecord[], second: ShownRecord[], isForward: boolean): ShownRecord[] {
  const merged: ShownRecord[] = [];
  let taken = 0;
  for (const record of first) {
    for (let other = second[taken]; other !== undefined; other = second[++taken]) {
      if (isForward ? other.timestampMs >= record.timestampMs : other.timestampMs <= record.timestampMs) break;
      merged.push(other);
    }
    merged.push(record);
  }
  return merged.concat(second.slice(taken));
}
