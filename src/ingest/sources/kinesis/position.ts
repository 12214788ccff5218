/** How far a shard has been read. */
export type Cursor = {
  /** Of the last record taken. It has up to 129 digits. */
  sequence?: string;
  /** How many of the records inside that one are taken, while some are left. */
  takenInside?: number;
  /** All that arrived before this time is taken. Sequence numbers have gaps, so only this can show a loss. */
  throughMs?: number;
  isFinished?: boolean;
};

export type StreamPosition = {
  /** Tells the stream from a later one of the same name. */
  readonly createdMs: number;
  /** Where a shard with no sequence number starts. Unset for its oldest record. */
  readonly startMs?: number;
  readonly shards: Record<string, Cursor>;
};

export type KinesisPosition = Record<string, StreamPosition>;
