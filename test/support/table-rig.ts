// A real table in a scratch folder, written and read by the code under test.
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import { DeltaLog } from "../../src/delta/commits/delta-log.ts";
import { draftAppend } from "../../src/delta/data/drafts.ts";
import { evolve } from "../../src/delta/data/evolve.ts";
import { draftMerge, type MergeOptions } from "../../src/delta/data/merge.ts";
import { scan } from "../../src/delta/data/scan.ts";
import { writeFiles } from "../../src/delta/data/write-files.ts";
import { parseDdl } from "../../src/delta/ddl.ts";
import type { Duck } from "../../src/delta/duck.ts";
import { duckType, quoteName } from "../../src/delta/duck-text.ts";
import type { Changes, Rows } from "../../src/delta/rows.ts";
import type { StructType } from "../../src/delta/schema.ts";
import type { AddFile, Draft, Snapshot, TableDefinition, TableSite } from "../../src/delta/table.ts";
import { fileStore } from "../../src/objects/file-store.ts";
import { FaultyObjects, withoutLocalPaths } from "./faulty-objects.ts";
import { recordingLogger } from "./recording-logger.ts";
import { scratchFolder } from "./scratch.ts";

export const VECTORS = { "delta.enableDeletionVectors": "true" };
export const FEED = { "delta.enableChangeDataFeed": "true" };

/** `query` gives the columns by position. Any further ones, named in `extra`, pass through. */
export function rowsOf(columns: string | StructType, query: string, extra: string[] = []): Rows {
  const schema = typeof columns === "string" ? parseDdl(columns) : columns;
  const names = [...schema.fields.map(({ name }) => quoteName(name)), ...extra];
  const casts = schema.fields.map(({ type }, index) => `${names[index]}::${duckType(type)} AS ${names[index]}`);
  const sql = `SELECT ${[...casts, ...extra].join(", ")} FROM (${query}) AS given(${names.join(", ")})`;
  // Only whether the count is 0 matters to the writers.
  return { schema, sql, count: 1, release: async () => {} };
}

/** After the columns come the action and the order and, with `keepsValues`, the kept columns and their source. */
export function changesOf(columns: string | StructType, query: string, keepsValues = false): Changes {
  const extra = ["_korvet_action", "_korvet_order", ...(keepsValues ? ["_korvet_kept", "_korvet_kept_from"] : [])];
  return { ...rowsOf(columns, query, extra), keepsValues };
}

interface RigOptions extends Partial<Omit<TableDefinition, "schema">> {
  isRemote?: boolean;
}

export class TableRig {
  readonly path: string;
  readonly faulty: FaultyObjects;
  readonly site: TableSite;
  readonly log: DeltaLog;
  readonly #layout: Omit<TableDefinition, "schema">;
  snapshot: Snapshot;

  constructor(duck: Duck, { isRemote, partitionColumns = [], configuration = {} }: RigOptions = {}) {
    const folder = scratchFolder();
    onTestFinished(folder.remove);
    this.path = join(folder.path, "k=v");
    const store = fileStore(this.path);
    this.faulty = new FaultyObjects(isRemote ? withoutLocalPaths(store) : store);
    this.site = { objects: this.faulty.store, duck, clock: systemClock, logger: recordingLogger() };
    this.log = new DeltaLog(this.site);
    this.#layout = { partitionColumns, configuration };
  }

  /** Catches up with another engine's commits. */
  async refresh() {
    this.snapshot = await this.log.latest();
  }

  definitionFor({ schema }: Rows): TableDefinition {
    const stored = this.snapshot?.definition;
    return { ...(stored ?? this.#layout), schema: stored ? evolve(stored.schema, schema) : schema };
  }

  async commit(draft: Draft) {
    const outcome = await this.log.commit(this.snapshot, draft);
    expect.assert(outcome.kind === "committed");
    this.snapshot = outcome.snapshot;
    return draft;
  }

  async append(rows: Rows, options: MergeOptions = {}, definition = this.definitionFor(rows)) {
    const added = await writeFiles(this.site, definition, rows);
    return this.commit(await draftAppend(this.site, this.snapshot, definition, added, options));
  }

  async merge(changes: Changes, keys = ["id"], options: MergeOptions = {}) {
    return this.commit(await draftMerge(this.site, this.snapshot, this.definitionFor(changes), changes, keys, options));
  }

  /** Rows as arrays, where `t` is the table or the given files. A BIGINT, a decimal or a time comes as text. */
  async query(
    sql = "FROM t ORDER BY ALL",
    files: readonly AddFile[] = this.snapshot.files,
    as = this.snapshot.definition,
  ) {
    const rows = await scan(this.site, as, files);
    try {
      return await this.evaluate(`WITH t AS (${rows.sql}) ${sql}`);
    } finally {
      await rows.release();
    }
  }

  evaluate(sql: string) {
    return this.site.duck.connected(async (connection) => (await connection.runAndReadAll(sql)).getRowsJson());
  }
}
