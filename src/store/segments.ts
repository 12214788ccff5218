import type { Allocate } from "../base/buffer-pool.ts";
import type { Owned } from "./ownership.ts";
import type { Rewrite } from "./rewrite.ts";

/** Bytes that cover the offsets from `baseOffset` up to, but not including, `endOffset`. Never empty. */
export interface Entry {
  readonly baseOffset: number;
  readonly endOffset: number;
  readonly bytes: Buffer;
}

/** A run of entries that takes no more. Never empty. */
export interface SealedSegment {
  readonly baseOffset: number;
  readonly endOffset: number;
  /** What the owner gave to `roll`, or to the commit of a rewrite. */
  readonly summary: string;
}

export interface AppendOptions {
  readonly useReserve?: boolean;
  /** For entries that a table's commit will rely on: no crash keeps that commit and loses them, whatever the durability. */
  readonly precedesCommit?: boolean;
}

export const MAX_RESERVE_ENTRIES = 1000;

/**
 * A sequence of entries: sealed segments, oldest first, then the open one.
 *
 * A claim freezes the open segment, so that its end is final. The new owner reads what it needs and calls `roll`; only
 * then may it append. The owner runs one of `append`, `roll` and `trim` at a time, while reads may overlap anything.
 * The properties change only as a write resolves, and a write that has resolved is durable, as is all that a claim
 * finds. Only appends are refused when the store is full.
 */
export interface SegmentLog extends Owned {
  /** The lowest offset that may be read. It can lie inside an entry. */
  readonly startOffset: number;
  readonly endOffset: number;
  readonly sealed: readonly SealedSegment[];
  /** Where the open segment begins. */
  readonly openOffset: number;
  /** What the last `roll` was given: the owner's state as of `openOffset`. */
  readonly snapshot: string | undefined;
  /** The last one that a `trim` was given: what the owner knows of the entries that it has moved elsewhere. */
  readonly note: string | undefined;

  /**
   * Adds entries that continue from `endOffset` without a gap. After an `unknown` failure or a crash, the next claim
   * finds some of the first entries, each whole, or none. The store keeps no view of the bytes once the call is over.
   * With `useReserve` a full store takes them too, as it does a table's commit; they must be small, and at most
   * `MAX_RESERVE_ENTRIES`.
   */
  append(entries: readonly Entry[], options?: AppendOptions): Promise<void>;

  /**
   * Returns entries in order, from the one that holds `offset`, where `openOffset` or the first sealed segment's base
   * is at or below `offset`, and `offset < endOffset`. The first comes whatever its size; the rest keep the total
   * within `maxBytes`, and may stop short of it. Each is checked against a checksum, and none lies past `endOffset`.
   * The result is empty only if a `trim` has dropped the segment meanwhile. A read that overlaps the commit of a
   * rewrite gives old entries or new ones. The bytes may lie in buffers from `allocate`, which the store leaves alone
   * once the call is over.
   */
  read(offset: number, maxBytes: number, allocate?: Allocate): Promise<Entry[]>;

  /** In one step: seals the open segment with `summary`, unless it is empty; stores `snapshot`; opens the next. */
  roll(summary: string, snapshot: string): Promise<void>;

  /**
   * Raises `startOffset`, to `endOffset` at most, then drops the sealed segments that lie wholly below it.
   * The new start is durable before anything is dropped. A `note`, which is not empty, is stored in the same step as
   * the start, even if that stays where it is.
   */
  trim(startOffset: number, note?: string): Promise<void>;

  /** Begins a segment to replace the sealed ones from `baseOffset` on. The last rewrite must have been closed. */
  rewrite(baseOffset: number): Rewrite;
}
