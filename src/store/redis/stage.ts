import { present } from "../../base/assert.ts";
import { endOfEntries, sizeOfEntries } from "../entries.ts";
import type { Entry } from "../segments.ts";
import { StoreError } from "../store-error.ts";
import { addToBlocks } from "./blocks.ts";
import { type LogKeys, randomId } from "./keys.ts";
import { type Sealed, type Segment, segmentField, segmentValue } from "./log-record.ts";
import type { Ownership } from "./ownership.ts";
import type { Command } from "./resp.ts";
import { scripts } from "./scripts.ts";
import { fieldsOf, SEAL } from "./stream-entry.ts";

/** Where a log's rewrites are put together: one stream at most, which the log's record names as `staged`. */
export class Stage {
  readonly #keys: LogKeys;
  readonly #ownership: Ownership;
  /** The stream that the record may name. */
  #streamId: string | undefined;
  #segment: Segment | undefined;

  constructor(keys: LogKeys, ownership: Ownership, leftStreamId: string | undefined) {
    this.#keys = keys;
    this.#ownership = ownership;
    this.#streamId = leftStreamId;
  }

  get segment(): Segment {
    return present(this.#segment, "a rewrite's entries");
  }

  async append(baseOffset: number, entries: readonly Entry[]): Promise<void> {
    const segment = this.#segment ?? (await this.#open(baseOffset));
    const endOffset = endOfEntries(entries, segment.endOffset);
    const sizeBytes = sizeOfEntries(entries);
    const command = ["XADD", this.#keys.stream(segment.streamId), "NOMKSTREAM", `${endOffset}-0`, ...fieldsOf(entries)];
    const id = await this.#ownership.append(command, sizeBytes, false);
    if (id === null) throw await this.#lost();
    addToBlocks(segment.blocks, endOffset, sizeBytes);
    this.#segment = { ...segment, endOffset };
  }

  async replace(replaced: readonly Segment[], next: Sealed): Promise<void> {
    const { record, streams } = this.#keys;
    const command = scripts.replace(
      [record, streams, ...[next, ...replaced].map(({ streamId }) => this.#keys.stream(streamId))],
      [this.#ownership.claimId, SEAL, segmentField(next), segmentValue(next)].concat(
        replaced.flatMap((segment) => [segmentField(segment), segment.streamId]),
      ),
    );
    if ((await this.#write(command)) === "missing") throw await this.#lost();
    this.#streamId = undefined;
  }

  /** Drops what is staged. After a failure, the next call tries again. */
  async clear(): Promise<void> {
    this.#segment = undefined;
    if (this.#streamId === undefined) return;
    await this.#write(scripts.unstage(this.#keysWith(this.#streamId), [this.#ownership.claimId, this.#streamId]));
    this.#streamId = undefined;
  }

  async #open(baseOffset: number): Promise<Segment> {
    await this.clear();
    const streamId = randomId();
    this.#streamId = streamId;
    await this.#write(scripts.stage(this.#keysWith(streamId), [this.#ownership.claimId, streamId, baseOffset]));
    return { streamId, baseOffset, endOffset: baseOffset, blocks: [] };
  }

  #keysWith(streamId: string): string[] {
    return [this.#keys.record, this.#keys.streams, this.#keys.stream(streamId)];
  }

  #write(command: Command): Promise<"done" | "missing"> {
    return this.#ownership.write<"done" | "missing">(command);
  }

  /** The stream is gone. Unless a later claim took it, the log is as it was and the rewrite can be made again. */
  async #lost(): Promise<StoreError> {
    await this.#ownership.confirm();
    return new StoreError("unavailable", `The stream of a rewrite of ${this.#keys.record} is missing.`);
  }
}
