export interface ShardFacts {
  readonly id: string;
  /** One after a split, and two after a merge. */
  readonly parents: readonly string[];
  readonly isClosed: boolean;
}

export interface StreamFacts {
  readonly createdMs: number;
  readonly retentionMs: number;
  readonly shards: readonly ShardFacts[];
}

export interface KinesisRecord {
  readonly sequence: string;
  readonly arrivalMs: number;
  readonly partitionKey: string;
  readonly data: Buffer;
}

export interface Page {
  readonly records: readonly KinesisRecord[];
  /** None once a closed shard has been read to its end. */
  readonly next: string | undefined;
  readonly behindMs: number;
}

export type ShardStart =
  | { readonly at: "horizon" }
  | { readonly at: "time"; readonly timeMs: number }
  | { readonly at: "sequence" | "after"; readonly sequence: string };

/** The calls that Korvet makes. They throw UserError for what needs a person, and else an error with AWS's `name`. */
export interface KinesisApi {
  readonly region: string;
  describe(stream: string): Promise<StreamFacts>;
  iterator(stream: string, shardId: string, start: ShardStart): Promise<string>;
  page(stream: string, iterator: string, limit: number): Promise<Page>;
  /** The time at AWS, which stamps the records. It may be about a second early, and is never late. */
  nowMs(): number;
  close(): void;
}
