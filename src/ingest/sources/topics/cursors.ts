import type { Logger } from "../../../base/logger.ts";
import { UserError } from "../../../base/user-error.ts";
import type { EpochEnd } from "../../../client/epochs.ts";
import type { TopicPartition } from "../../../client/layout.ts";
import type { TopicsPosition } from "./position.ts";
import { positionOf, type SubscribedPartition } from "./subscribed-topics.ts";

export interface Cursor extends TopicPartition {
  topicId: string | undefined;
  /** The next to read. */
  offset: number;
  /** The leader epoch of the last batch read. */
  epoch: number | undefined;
  /** The leader epoch under which `offset` was last checked. Fetches name it, so no other leader serves them. */
  leaderEpoch: number | undefined;
  /** Where the committed records were last seen to end. */
  stableOffset: number;
  /** Where this run ends. */
  endOffset: number;
  /** Where reading stops for now. */
  stopOffset: number;
  /** The place of a partition that is gone is kept, as a broker may only have lost sight of it. */
  isGone: boolean;
}

/** A partition as its leader has it. */
interface LogNow {
  readonly startOffset: number;
  readonly endOffset: number;
  readonly leaderEpoch: number | undefined;
  /** Of the cursor's epoch. */
  readonly epochEnd: EpochEnd | undefined;
}

export interface LossRules {
  /** Without it, a loss is logged and reading goes on. */
  readonly failOnDataLoss: boolean;
  /** What to do after a loss, where the usual advice does not hold. */
  readonly lossFix?: string;
  /** Whether the broker deletes a topic only once the table has caught up, and itself reports writes that came later. */
  readonly deletionWaits?: boolean;
  readonly logger: Logger;
}

const LOSS_FIX = 'Run with --full-refresh to load again what is left, or set "failOnDataLoss: false" to go on.';

const nameOf = ({ topic, partition }: TopicPartition): string => `partition ${partition} of ${topic}`;

/** How far each partition has been read, and what happens when its records are no longer there. */
export class Cursors {
  readonly #all = new Map<string, Cursor>();
  readonly #rules: LossRules;

  constructor(position: TopicsPosition, rules: LossRules) {
    this.#rules = rules;
    for (const { topic, id, offsets, epochs } of position) {
      for (const [partition, offset] of Object.entries(offsets)) {
        this.#add({ topic, topicId: id, partition: Number(partition) }, offset, epochs?.[partition]);
      }
    }
  }

  get position(): TopicsPosition {
    return positionOf(this.#all.values());
  }

  /** Those that were served longest ago come first. */
  get live(): Cursor[] {
    return [...this.#all.values()].filter(({ isGone }) => !isGone);
  }

  moveToBack(cursor: Cursor): void {
    this.#all.delete(nameOf(cursor));
    this.#all.set(nameOf(cursor), cursor);
  }

  /** Takes in the partitions that exist now. A new one is read from offset 0, as none of its records may be missed. */
  match(partitions: readonly SubscribedPartition[]): void {
    const ids = new Map(partitions.map(({ topic, topicId }) => [topic, topicId]));
    const names = new Set(partitions.map(nameOf));
    const losses = new Set<string>();
    for (const [name, cursor] of this.#all) {
      const { topic, topicId } = cursor;
      const id = ids.get(topic) ?? topicId;
      if (topicId !== undefined && id !== topicId) {
        losses.add(`Topic ${topic} was deleted and created again, perhaps with records that were not read.`);
        this.#all.delete(name);
      } else if (!names.has(name) && !cursor.isGone && this.#mayLackRecords(cursor)) {
        // A pattern matches only the topics that the user may see.
        const fate = ids.has(topic) ? `The ${name} is gone` : `Topic ${topic} is gone or hidden by an ACL`;
        losses.add(`${fate}, perhaps with records that were not read.`);
      }
      cursor.topicId = id;
      cursor.isGone = !names.has(name);
    }
    for (const loss of losses) this.#lose(loss);
    for (const partition of partitions) if (!this.#all.has(nameOf(partition))) this.#add(partition, 0);
  }

  /**
   * Holds a cursor to what its partition has, so that no record which is there now is skipped. `isNewStart` says that
   * the offset was chosen, and not reached by reading.
   */
  confine(cursor: Cursor, log: LogNow, isNewStart: boolean): void {
    const { startOffset, endOffset, leaderEpoch } = log;
    if (isNewStart && cursor.offset > endOffset) {
      this.#lose(`Offset ${cursor.offset} is past the end of ${nameOf(cursor)}, ${endOffset}.`);
      cursor.offset = endOffset;
    }
    this.#rewind(cursor, log);
    const { offset } = cursor;
    if (offset < startOffset) {
      this.#lose(`Offsets ${offset} to ${startOffset - 1} of ${nameOf(cursor)} were removed before they were read.`);
      cursor.offset = startOffset;
    }
    // Where nothing was read just before the offset, the leader's own epoch vouches for it.
    if (cursor.offset === startOffset || cursor.epoch === undefined) cursor.epoch = leaderEpoch;
    cursor.leaderEpoch = leaderEpoch;
  }

  /** Goes back to where the log parts from what was read, or to its start if there is no telling where that is. */
  #rewind(cursor: Cursor, { startOffset, endOffset, leaderEpoch, epochEnd }: LogNow): void {
    const { offset, epoch } = cursor;
    if (epochEnd !== undefined && epochEnd.endOffset >= offset) return;
    if (epochEnd !== undefined && epoch !== leaderEpoch) {
      this.#lose(
        `Offsets ${epochEnd.endOffset} to ${offset - 1} of ${nameOf(cursor)} were lost by the broker after they were ` +
          "passed, and other records may have taken their place.",
        `Reading goes on from offset ${Math.max(epochEnd.endOffset, startOffset)}.`,
      );
      cursor.offset = epochEnd.endOffset;
      cursor.epoch = epochEnd.epoch;
      return;
    }
    const hasOlderLeader = epoch !== undefined && leaderEpoch !== undefined && leaderEpoch < epoch;
    if (offset <= startOffset || (offset <= endOffset && !hasOlderLeader)) return;
    this.#lose(
      `The ${nameOf(cursor)} was read up to offset ${offset}, and has since been cut short, restored or made anew: ` +
        (hasOlderLeader ? `its leader epoch fell from ${epoch} to ${leaderEpoch}.` : `it ends at ${endOffset}.`),
      `It is read again from offset ${startOffset}, so records may land twice.`,
    );
    cursor.offset = startOffset;
  }

  #mayLackRecords({ offset, stableOffset }: Cursor): boolean {
    return !this.#rules.deletionWaits || offset < stableOffset;
  }

  #add(partition: SubscribedPartition, offset: number, epoch?: number): void {
    const limits = { stableOffset: offset, endOffset: Infinity, stopOffset: 0 };
    this.#all.set(nameOf(partition), { ...partition, offset, epoch, leaderEpoch: undefined, ...limits, isGone: false });
  }

  #lose(problem: string, outcome?: string): void {
    const { failOnDataLoss, lossFix = LOSS_FIX, logger } = this.#rules;
    if (failOnDataLoss) throw new UserError(problem, lossFix);
    logger.warn({}, outcome === undefined ? problem : `${problem} ${outcome}`);
  }
}
