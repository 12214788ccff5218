/** The part of a topic's config that its partitions act on. */
export interface LogConfig {
  /** -1 keeps records for ever. */
  readonly retentionMs: number;
  /** -1 sets no limit. */
  readonly retentionBytes: number;
  readonly segmentBytes: number;
  readonly segmentMs: number;
  readonly usesLogAppendTime: boolean;
}
