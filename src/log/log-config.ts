/** The part of a topic's config that its partitions act on. */
export interface LogConfig {
  /** Whether `cleanup.policy` has `delete`, and whether it has `compact`. */
  readonly deletes: boolean;
  readonly compacts: boolean;
  /** -1 keeps records for ever. */
  readonly retentionMs: number;
  /** -1 sets no limit. */
  readonly retentionBytes: number;
  readonly segmentBytes: number;
  readonly segmentMs: number;
  readonly usesLogAppendTime: boolean;
  readonly minDirtyRatio: number;
  readonly minCompactionLagMs: number;
  readonly maxCompactionLagMs: number;
  readonly deleteRetentionMs: number;
}
