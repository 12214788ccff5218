/** Each is -1 for no limit. */
export interface Retention {
  readonly retentionMs: number;
  readonly retentionBytes: number;
}

/** How a topic uses the cold tier. Its retention is that of the store's copy. */
export interface Tiering extends Retention {
  readonly isCopying: boolean;
}

/** The part of a topic's config that its partitions act on. */
export interface LogConfig extends Retention {
  /** Whether `cleanup.policy` has `delete`, and whether it has `compact`. */
  readonly deletes: boolean;
  readonly compacts: boolean;
  readonly tiering: Tiering | undefined;
  readonly segmentBytes: number;
  readonly segmentMs: number;
  readonly usesLogAppendTime: boolean;
  readonly minDirtyRatio: number;
  readonly minCompactionLagMs: number;
  readonly maxCompactionLagMs: number;
  readonly deleteRetentionMs: number;
}
