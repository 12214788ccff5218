// What the log of a Delta table and the code that writes its data files say to each other.
import type { Clock } from "../base/clock.ts";
import type { Json } from "../base/json.ts";
import type { Logger } from "../base/logger.ts";
import type { ObjectStore } from "../objects/object-store.ts";
import type { Duck } from "./duck.ts";
import type { StructType } from "./schema.ts";

/** A table's folder, and the means to work on it. */
export interface TableSite {
  readonly objects: ObjectStore;
  readonly duck: Duck;
  readonly clock: Clock;
  readonly logger: Logger;
}

export interface TableDefinition {
  readonly schema: StructType;
  readonly partitionColumns: readonly string[];
  /** Table properties, such as `delta.enableChangeDataFeed`. */
  readonly configuration: Readonly<Record<string, string>>;
}

export interface DeletionVector {
  readonly storageType: "u" | "i" | "p";
  readonly pathOrInlineDv: string;
  readonly offset?: number;
  readonly sizeInBytes: number;
  readonly cardinality: number;
}

export interface DataFile {
  /** A URI, as the log has it: percent-encoded, and relative to the table unless it has a scheme. */
  readonly path: string;
  readonly partitionValues: Readonly<Record<string, string | null>>;
  readonly size: number;
}

export interface AddFile extends DataFile {
  readonly modificationTime: number;
  /** JSON whose numbers may not fit a JavaScript number. */
  readonly stats?: string;
  readonly tags?: Readonly<Record<string, string | null>>;
  readonly deletionVector?: DeletionVector;
}

export interface Protocol {
  readonly minReaderVersion: number;
  readonly minWriterVersion: number;
  readonly readerFeatures?: readonly string[];
  readonly writerFeatures?: readonly string[];
}

/** A table as of one version. It never changes. */
export interface Snapshot {
  readonly version: number;
  readonly tableId: string;
  readonly protocol: Protocol;
  readonly definition: TableDefinition;
  readonly files: readonly AddFile[];
  /** The version in the last `txn` action of each application. */
  readonly transactions: ReadonlyMap<string, number>;
}

/** What a writer stores with its commit, to learn later how far it had come. Each name has one state at a time. */
export interface Bookmark {
  /** Matches `[a-z0-9_-]+`. */
  readonly name: string;
  readonly state: Json;
}

/** A commit to be made, whose files are in storage already. */
export interface Draft {
  /** As in Spark's DESCRIBE HISTORY. Every operation but OPTIMIZE changes data. */
  readonly operation: "WRITE" | "MERGE" | "OPTIMIZE";
  /** What the table is to be. The log stores it if it differs, and raises the protocol as far as it needs. */
  readonly definition: TableDefinition;
  readonly added: readonly AddFile[];
  readonly removed: readonly AddFile[];
  /** Files of the change data feed. */
  readonly changeFiles?: readonly DataFile[];
  /** Whether it was worked out from all the table's rows, so that any change of data since is a conflict. */
  readonly readsTable: boolean;
  readonly bookmark?: Bookmark;
}

export type CommitOutcome =
  | { readonly kind: "committed"; readonly snapshot: Snapshot }
  /** Nothing was committed: read the table again and start over. */
  | { readonly kind: "conflict"; readonly reason: string };
