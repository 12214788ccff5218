import { present } from "../../../base/assert.ts";
import { sleep } from "../../../base/clock.ts";
import { MIB } from "../../../base/units.ts";
import { KafkaError } from "../../../client/errors.ts";
import { type Fetched, fetchCommitted } from "../../../client/fetch.ts";
import type { Layout, TopicPartition } from "../../../client/layout.ts";
import { EARLIEST, Isolation, LATEST } from "../../../client/offsets.ts";
import type { KafkaRecord } from "../../../records/decode.ts";
import { withFix } from "./connection-options.ts";
import { type Cursor, Cursors, type LossRules } from "./cursors.ts";
import { fairShares } from "./fair-shares.ts";
import type { TopicsPosition } from "./position.ts";
import { ReplyRoom } from "./reply-room.ts";
import { epochEndsAt, offsetsAt, type Place, type SubscribedTopics } from "./subscribed-topics.ts";

export interface ReadOptions extends LossRules {
  /** Whether to end at the ends seen at the start. */
  readonly once: boolean;
  /** Whether the position comes from `locate`, and not from an earlier reader. */
  readonly isNewStart?: boolean;
  /** How many offsets may be read between calls of `renewLimit`, over all partitions. */
  readonly maxOffsets?: number;
}

export interface TopicRecords extends TopicPartition {
  readonly isLogAppendTime: boolean;
  readonly records: KafkaRecord[];
}

type From = Place & { readonly cursor: Cursor };

interface Round {
  readonly fetched: Fetched<From>[];
  readonly room: ReplyRoom;
}

/** Over all leaders, though each may send 1 MiB, or one batch. Two rounds are held at most. */
const ROUND_BYTES = 4 * MIB;
const LOOK_EVERY_MS = 5000;
const POLL_MS = 400;
/** At the end of the log, records gather for this long. It also paces a throttling broker's empty replies. */
const LINGER_MS = 100;

/** Reads the committed records of a subscription, outside any group. Unusable after a failure. */
export class TopicReader {
  readonly #topics: SubscribedTopics;
  readonly #options: ReadOptions;
  readonly #cursors: Cursors;
  #seen: Layout | undefined;
  #lookedAtMs = -Infinity;
  #offsetsLeft: number;
  #unread: Fetched<From>[] = [];
  /** Where the unread records lie. */
  #room: ReplyRoom | undefined;
  #ahead: Promise<Round> | undefined;
  /** While there is no backlog to hurry for, the next fetch waits until then. */
  #lingerUntilMs: number | undefined;

  /** `from` comes from `SubscribedTopics.locate`, or from the `position` of an earlier reader. */
  static async open(topics: SubscribedTopics, from: TopicsPosition, options: ReadOptions): Promise<TopicReader> {
    const reader = new TopicReader(topics, new Cursors(from, options), options);
    await withFix(topics.cluster.retrying(() => reader.#survey(true)));
    return reader;
  }

  private constructor(topics: SubscribedTopics, cursors: Cursors, options: ReadOptions) {
    this.#topics = topics;
    this.#cursors = cursors;
    this.#options = options;
    this.#offsetsLeft = options.maxOffsets ?? Infinity;
  }

  /** Just past the last records that `read` yielded, and past any markers, aborted or compacted records after them. */
  get position(): TopicsPosition {
    return this.#cursors.position;
  }

  get hasEnded(): boolean {
    return this.#options.once && this.#cursors.live.every(({ offset, endOffset }) => offset >= endOffset);
  }

  get isAtLimit(): boolean {
    return this.#offsetsLeft === 0 && this.#due().length === 0;
  }

  /** In offsets, as of the last fetch. */
  get recordsBehind(): number {
    return this.#cursors.live.reduce((sum, cursor) => sum + backlogOf(cursor), 0);
  }

  /** Starts the count for `maxOffsets` anew. What was allotted and not yet read is part of it. */
  renewLimit(): void {
    const { maxOffsets } = this.#options;
    if (maxOffsets === undefined) return;
    this.#offsetsLeft = this.#due().reduce((left, { offset, stopOffset }) => left - (stopOffset - offset), maxOffsets);
  }

  /**
   * Waits for records, for about half a second at most while the brokers answer. They are decoded as they are taken,
   * with the next fetch under way. The caller may stop taking them at any point: the next call goes on from there,
   * and may overwrite the keys and values that it took.
   */
  async read(): Promise<Iterable<TopicRecords>> {
    if (this.#unread.length === 0 && !this.hasEnded && !this.isAtLimit) {
      this.#room?.release();
      const round = await withFix(this.#topics.cluster.retrying((isRetry) => this.#nextRound(isRetry)));
      this.#unread = round.fetched;
      this.#room = round.room;
      this.#fetchAhead();
    }
    return this.#decode();
  }

  async #nextRound(isRetry: boolean): Promise<Round> {
    const ahead = this.#ahead;
    this.#ahead = undefined;
    try {
      if (ahead !== undefined) return await ahead;
      if (!isRetry && this.#isTimeToLook()) await this.#look();
      if (isRetry || this.#hasUncheckedLeader()) await this.#survey();
      await this.#allot();
      return await this.#fetch(this.#due().map((cursor) => ({ ...cursor, cursor })));
    } catch (error) {
      // The survey before the next attempt tells what is missing.
      throw error instanceof KafkaError && error.error === "OFFSET_OUT_OF_RANGE" ? error.asRetriable() : error;
    }
  }

  #fetchAhead(): void {
    const { clock } = this.#topics.cluster;
    const next = new Map(this.#unread.map(({ from, nextOffset }) => [from.cursor, nextOffset]));
    const served = this.#unread.filter(({ from, nextOffset }) => nextOffset > from.offset);
    for (const { from } of served) this.#cursors.moveToBack(from.cursor);
    for (const { from, stableOffset } of this.#unread) from.cursor.stableOffset = stableOffset;
    const places = this.#cursors.live
      .map((cursor) => ({ ...cursor, cursor, offset: next.get(cursor) ?? cursor.offset }))
      .filter(({ offset, stopOffset }) => offset < stopOffset);

    const hasBacklog = served.length > 0 && this.#unread.some((one) => one.nextOffset < one.stableOffset);
    this.#lingerUntilMs = hasBacklog ? undefined : clock.nowMs() + LINGER_MS;
    if (!hasBacklog || places.length === 0 || this.#isTimeToLook()) return;
    this.#ahead = this.#fetch(places);
    // Its failure is met when it is awaited, if it ever is.
    this.#ahead.catch(() => {});
  }

  async #fetch(places: From[]): Promise<Round> {
    const { clock } = this.#topics.cluster;
    if (this.#lingerUntilMs !== undefined) await sleep(clock, this.#lingerUntilMs - clock.nowMs());
    // While any leader has a backlog, an idle one must not hold up the round.
    const maxWaitMs = this.#lingerUntilMs === undefined ? 0 : POLL_MS;
    const room = new ReplyRoom();
    const fetched = await this.#layout.askLeaders(places, (leader, share, leaderCount) => {
      const maxBytes = Math.max(MIB, Math.floor(ROUND_BYTES / leaderCount));
      return fetchCommitted(leader, share, { maxWaitMs, maxBytes, allocate: room.allocate });
    });
    return { fetched, room };
  }

  *#decode(): Generator<TopicRecords> {
    for (let fetched = this.#unread.at(-1); fetched !== undefined; fetched = this.#unread.at(-1)) {
      const { cursor, topic, partition } = fetched.from;
      const { offset, stopOffset } = cursor;
      const run = offset < stopOffset ? fetched.runs.next().value : undefined;
      if (run === undefined) {
        this.#unread.pop();
        continue;
      }
      const { header, endOffset } = run;
      const isWhole = endOffset <= stopOffset && (run.records[0]?.offset ?? offset) >= offset;
      const records = isWhole
        ? run.records
        : run.records.filter((one) => offset <= one.offset && one.offset < stopOffset);
      cursor.offset = Math.max(offset, Math.min(endOffset, stopOffset));
      if (cursor.offset > offset) cursor.epoch = header.leaderEpoch < 0 ? undefined : header.leaderEpoch;
      if (records.length > 0) yield { topic, partition, isLogAppendTime: header.isLogAppendTime, records };
    }
  }

  get #layout(): Layout {
    return present(this.#seen, "the layout of an open reader");
  }

  #due(): Cursor[] {
    return this.#cursors.live.filter(({ offset, stopOffset }) => offset < stopOffset);
  }

  /** Lets each partition go on: to its end, or by its share of `maxOffsets` once all have used their last. */
  async #allot(): Promise<void> {
    const cursors = this.#cursors.live;
    if (this.#options.maxOffsets === undefined) {
      for (const cursor of cursors) cursor.stopOffset = cursor.endOffset;
    } else if (this.#due().length === 0) {
      await this.#learnEnds(cursors);
      const shares = fairShares(cursors.map(backlogOf), this.#offsetsLeft);
      for (const [index, cursor] of cursors.entries()) {
        cursor.stopOffset = cursor.offset + (shares[index] ?? 0);
        this.#offsetsLeft -= shares[index] ?? 0;
      }
    }
  }

  #isTimeToLook(): boolean {
    return this.#topics.cluster.clock.nowMs() - this.#lookedAtMs >= LOOK_EVERY_MS;
  }

  #hasUncheckedLeader(): boolean {
    return this.#cursors.live.some((cursor) => cursor.leaderEpoch !== this.#layout.leaderEpochOf(cursor));
  }

  async #look(isFirst = false): Promise<void> {
    const { layout, partitions } = await this.#topics.look();
    this.#seen = layout;
    this.#lookedAtMs = this.#topics.cluster.clock.nowMs();
    this.#cursors.match(partitions);
    if (!this.#options.once || isFirst) return;
    // What appears during such a run is left for the next.
    for (const cursor of this.#cursors.live) if (cursor.endOffset === Infinity) cursor.endOffset = 0;
  }

  /** Looks at the partitions, and at whether each still has the offset that is to be read, and what came before it. */
  async #survey(isFirst = false): Promise<void> {
    await this.#look(isFirst);
    const cursors = this.#cursors.live;
    const startOf = await offsetsAt(this.#layout, cursors, () => EARLIEST);
    const endOf = await offsetsAt(this.#layout, cursors, () => LATEST);
    await this.#learnEnds(cursors);
    // Last, since it fails if a leader has changed meanwhile.
    const epochEnds = await epochEndsAt(this.#layout, cursors);
    for (const cursor of cursors) {
      const log = {
        startOffset: startOf(cursor),
        endOffset: endOf(cursor),
        leaderEpoch: this.#layout.leaderEpochOf(cursor),
        epochEnd: epochEnds.get(cursor),
      };
      this.#cursors.confine(cursor, log, isFirst && this.#options.isNewStart === true);
      if (this.#options.once)
        cursor.endOffset = Math.min(cursor.endOffset, isFirst ? cursor.stableOffset : endOf(cursor));
      cursor.stopOffset = Math.min(cursor.stopOffset, cursor.endOffset, endOf(cursor));
    }
  }

  async #learnEnds(cursors: readonly Cursor[]): Promise<void> {
    const stableOf = await offsetsAt(this.#layout, cursors, () => LATEST, Isolation.committed);
    for (const cursor of cursors) cursor.stableOffset = stableOf(cursor);
  }
}

function backlogOf({ offset, stableOffset, endOffset }: Cursor): number {
  return Math.max(0, Math.min(stableOffset, endOffset) - offset);
}
