import type { Owned } from "./ownership.ts";

/** The longest key, in UTF-8. */
export const MAX_KEY_BYTES = 1024;

export interface Change {
  /** Any well-formed text that is not empty. */
  readonly key: string;
  /** `undefined` deletes the key. */
  readonly value: string | undefined;
}

export interface Expectation {
  readonly key: string;
  /** `undefined` expects no such key. */
  readonly value: string | undefined;
}

/** Small keyed records. Writes go on when the store is too full for appends, so that consumers can drain it. */
export interface Table {
  get(key: string): Promise<string | undefined>;
  /** Every record, as of one moment. */
  list(): Promise<Map<string, string>>;
  /**
   * Applies all the changes in order if every expectation holds, else none. A commit that has resolved is durable.
   * Commits through one handle take effect in the order of the calls, and those that overlap share a sync.
   */
  commit(changes: readonly Change[], expected?: readonly Expectation[]): Promise<"committed" | "conflict">;
}

/** A table whose commits are refused, as `fenced`, once another claim has succeeded. */
export interface OwnedTable extends Table, Owned {}
