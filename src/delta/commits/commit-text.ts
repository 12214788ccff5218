// The lines of one of our commits.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { DataFile, Draft, TableDefinition } from "../table.ts";
import type { Metadata } from "./actions.ts";
import { appIdOf } from "./bookmarks.ts";
import { DEFAULT_PROTOCOL, protocolFor } from "./protocol.ts";
import type { TableState } from "./table-state.ts";

/** Each call gives other bytes, for their `txnId`: that is how a writer knows its own commit. */
export function commitText(
  base: TableState | undefined,
  draft: Draft,
  txnVersion: number | undefined,
  nowMs: number,
): Buffer {
  const { definition, added, removed, changeFiles = [], bookmark } = draft;
  const dataChange = draft.operation !== "OPTIMIZE";
  const protocol = protocolFor(definition, base?.protocol ?? DEFAULT_PROTOCOL);
  const actions = [
    { commitInfo: commitInfo(base, draft, nowMs) },
    protocol !== base?.protocol && { protocol },
    !(base && isSame(base.definition, definition)) && { metaData: metadata(base, definition, nowMs) },
    bookmark && { txn: { appId: appIdOf(bookmark.name), version: txnVersion, lastUpdated: nowMs } },
    ...removed.map(({ modificationTime: _time, stats: _stats, ...file }) => ({
      remove: { ...file, deletionTimestamp: nowMs, dataChange, extendedFileMetadata: true },
    })),
    ...added.map((file) => ({ add: { ...file, dataChange } })),
    ...changeFiles.map(({ path, partitionValues, size }) => ({
      cdc: { path, partitionValues, size, dataChange: false },
    })),
  ];
  return Buffer.from(actions.map((action) => (action ? `${JSON.stringify(action)}\n` : "")).join(""));
}

function isSame(stored: TableDefinition, wanted: TableDefinition): boolean {
  if (stored === wanted) return true;
  const { schema, partitionColumns, configuration } = wanted;
  return isDeepStrictEqual(stored, JSON.parse(JSON.stringify({ schema, partitionColumns, configuration })));
}

function metadata(base: TableState | undefined, definition: TableDefinition, nowMs: number): Metadata {
  return {
    ...(base?.metadata ?? { id: randomUUID(), format: { provider: "parquet", options: {} }, createdTime: nowMs }),
    schemaString: JSON.stringify(definition.schema),
    partitionColumns: [...definition.partitionColumns],
    configuration: definition.configuration,
  };
}

/** Spark's DESCRIBE HISTORY wants text for every parameter and metric. */
function commitInfo(base: TableState | undefined, draft: Draft, nowMs: number): object {
  const { operation, removed, readsTable } = draft;
  const partitionBy = JSON.stringify(draft.definition.partitionColumns);
  const mode = removed.length > 0 ? "Overwrite" : "Append";
  return {
    timestamp: nowMs,
    operation,
    operationParameters: operation === "WRITE" ? { mode, partitionBy } : {},
    readVersion: base?.version,
    isolationLevel: operation === "OPTIMIZE" ? "SnapshotIsolation" : "Serializable",
    isBlindAppend: !readsTable && removed.length === 0,
    operationMetrics: Object.fromEntries(Object.entries(metrics(draft)).map(([name, count]) => [name, String(count)])),
    engineInfo: "Korvet",
    txnId: randomUUID(),
  };
}

function metrics({ operation, added, removed, changeFiles = [] }: Draft): Record<string, number> {
  const bytesOf = (files: readonly DataFile[]): number => files.reduce((sum, { size }) => sum + size, 0);
  const removal = { numRemovedFiles: removed.length, numRemovedBytes: bytesOf(removed) };
  // A file that only gained a deletion vector was not written now.
  const written = added.filter(({ deletionVector }) => !deletionVector);
  const numOutputRows = written.reduce((sum, { stats }) => sum + rowCount(stats), 0);
  const rows: Record<string, number> = Number.isNaN(numOutputRows) ? {} : { numOutputRows };
  switch (operation) {
    case "WRITE":
      return { numFiles: added.length, numOutputBytes: bytesOf(added), ...rows, ...(removed.length > 0 && removal) };
    case "OPTIMIZE":
      return { numAddedFiles: added.length, numAddedBytes: bytesOf(added), ...removal };
    case "MERGE":
      return {
        numTargetFilesAdded: written.length,
        numTargetBytesAdded: bytesOf(written),
        numTargetFilesRemoved: removed.length - (added.length - written.length),
        numTargetDeletionVectorsAdded: added.length - written.length,
        numTargetChangeFilesAdded: changeFiles.length,
        ...rows,
      };
  }
}

const rowCount = (stats = "{}"): number => Number((JSON.parse(stats) as { numRecords?: number }).numRecords);
