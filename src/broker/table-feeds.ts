/** A topic's `delta.*` configs, when `delta.table` is set. */
export interface Landing {
  /** `catalog.schema.table`, in lower case. */
  readonly table: string;
  readonly flushMs: number;
  readonly valueFormat: "json" | "raw";
  /** Spark DDL. */
  readonly schema: string | undefined;
  readonly mergeKeys: readonly string[];
  readonly partitionBy: readonly string[];
  readonly changeDataFeed: boolean;
  readonly deletionVectors: boolean;
  /** How many bytes a partition may keep for the table alone before the topic refuses writes. */
  readonly holdMaxBytes: number;
}

/** What the broker needs from whatever lands its topics in tables. */
export interface TableFeeds {
  /** Why the topic cannot land so, for the client that asks for it; `undefined` if it can. */
  objection(topicName: string, landing: Landing): Promise<string | undefined>;
  /** Says that a topic was created, configured or deleted. */
  topicsChanged(): void;
  /** Asks that what the topic has now be committed without waiting for `flushMs`. Cheap, and may be repeated. */
  hurry(topicId: string): void;
  /** The table has every committed record below this offset. 0 until more is known. */
  landedOffset(topicId: string, table: string, partition: number): number;
}
