// Checkpoints. DuckDB turns their rows into the JSON of a commit's lines, and back.
import { readFile, rm, stat, writeFile } from "node:fs/promises";
import { posix } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { MIB } from "../../base/units.ts";
import { ObjectError } from "../../objects/object-store.ts";
import { quotePath, quoteText } from "../duck-text.ts";
import type { TableSite } from "../table.ts";
import { type Action, parseAction, parseActions } from "./actions.ts";
import { type Checkpoint, checkpointKey, DamagedLog, LAST_CHECKPOINT, LOG_FOLDER } from "./log-files.ts";
import { decodedPath, Replay, type TableState } from "./table-state.ts";

const MAP = "MAP(VARCHAR, VARCHAR)";
const VECTOR = `deletionVector STRUCT(storageType VARCHAR, pathOrInlineDv VARCHAR, "offset" INT, sizeInBytes INT, cardinality BIGINT)`;

/** The fields of each column that we write. */
const WRITTEN = {
  txn: "appId VARCHAR, version BIGINT, lastUpdated BIGINT",
  add: `path VARCHAR, partitionValues ${MAP}, size BIGINT, modificationTime BIGINT, dataChange BOOLEAN, stats VARCHAR, tags ${MAP}, ${VECTOR}`,
  remove: `path VARCHAR, deletionTimestamp BIGINT, dataChange BOOLEAN, ${VECTOR}`,
  metaData: `id VARCHAR, name VARCHAR, description VARCHAR, format STRUCT(provider VARCHAR, options ${MAP}), schemaString VARCHAR, partitionColumns VARCHAR[], configuration ${MAP}, createdTime BIGINT`,
  protocol: "minReaderVersion INT, minWriterVersion INT, readerFeatures VARCHAR[], writerFeatures VARCHAR[]",
  domainMetadata: "domain VARCHAR, configuration VARCHAR, removed BOOLEAN",
};
const READ = { ...WRITTEN, add: `${WRITTEN.add}, stats_parsed STRUCT(numRecords BIGINT)`, sidecar: "path VARCHAR" };

/** Reads a classic, multi-part or V2 checkpoint. */
export async function readCheckpoint(site: TableSite, { keys }: Checkpoint): Promise<Replay> {
  const replay = new Replay();
  const sidecars = new Set<string>();
  const take = (action: Action): void => {
    if (action.sidecar) sidecars.add(`${LOG_FOLDER}_sidecars/${posix.basename(decodedPath(action.sidecar.path))}`);
    replay.apply(action);
  };
  for (const key of keys) await readPart(site, key, take);
  for (const key of sidecars) await readPart(site, key, take);
  return replay;
}

async function readPart(site: TableSite, key: string, take: (action: Action) => void): Promise<void> {
  const { objects, duck } = site;
  const copy = duck.scratch.newPath();
  try {
    if (!(await objects.download(key, copy))) throw new Error("it is missing");
    if (key.endsWith(".json")) parseActions(await readFile(copy)).forEach(take);
    else await readParquet(site, copy, take);
  } catch (cause) {
    if (cause instanceof ObjectError) throw cause;
    throw new DamagedLog(objects.url, `${key} cannot be read (${messageOf(cause)})`, { cause });
  } finally {
    await rm(copy, { force: true });
  }
}

async function readParquet({ duck }: TableSite, path: string, take: (action: Action) => void): Promise<void> {
  const source = `read_parquet(${quotePath(path)}, hive_partitioning = false)`;
  const columns = await duck.all<{ column_name: string }>(`DESCRIBE FROM ${source}`);
  // A cast matches fields by name: it drops those that we do not need, and gives NULL for those that are not there.
  const fields = Object.entries(READ)
    .filter(([name]) => columns.some((column) => column.column_name === name))
    .map(([name, type]) => `'${name}': "${name}"::STRUCT(${type})`);
  await duck.connected(async (connection) => {
    // Not `stream`, which ends a query that fails part-way as if it were complete.
    const result = await connection.run(`SELECT to_json({${fields.join(", ")}}) FROM ${source}`);
    for await (const rows of result.yieldRowsJs()) {
      for (const [line] of rows) take(parseAction(line as string));
    }
  });
}

/** Writes a classic checkpoint, and points `_last_checkpoint` at it. */
export async function writeCheckpoint({ objects, duck }: TableSite, state: TableState): Promise<void> {
  const [lines, parquet] = [duck.scratch.newPath(), duck.scratch.newPath()];
  const columns = Object.entries(WRITTEN).map(([name, type]) => `'${name}': ${quoteText(`STRUCT(${type})`)}`);
  try {
    await writeFile(lines, inChunks(rowsOf(state)));
    const source = `read_json(${quotePath(lines)}, format = 'newline_delimited', hive_partitioning = false, columns = {${columns.join(", ")}})`;
    const [written] = await duck.all<{ Count: bigint }>(
      `COPY (FROM ${source}) TO ${quoteText(parquet)} (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 16384)`,
    );
    const { size: sizeInBytes } = await stat(parquet);
    await objects.upload(checkpointKey(state.version), parquet);
    const last = {
      version: state.version,
      size: Number(written?.Count),
      sizeInBytes,
      numOfAddFiles: state.files.length,
    };
    await objects.put(LAST_CHECKPOINT, Buffer.from(`${JSON.stringify(last)}\n`));
  } finally {
    await Promise.all([lines, parquet].map((path) => rm(path, { force: true })));
  }
}

function* rowsOf(state: TableState): Generator<Action> {
  yield { protocol: state.protocol as Action["protocol"] };
  yield { metaData: state.metadata };
  for (const txn of state.txns.values()) yield { txn };
  for (const domainMetadata of state.domains.values()) yield { domainMetadata };
  for (const file of state.files) yield { add: { ...file, dataChange: false } };
  for (const tombstone of state.tombstones) yield { remove: { ...tombstone, dataChange: false } };
}

function* inChunks(rows: Iterable<Action>): Generator<string> {
  let chunk = "";
  for (const row of rows) {
    chunk += `${JSON.stringify(row)}\n`;
    if (chunk.length < MIB) continue;
    yield chunk;
    chunk = "";
  }
  yield chunk;
}
