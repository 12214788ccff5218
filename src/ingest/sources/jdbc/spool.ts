// Rows on their way from a database to DuckDB, in files of bounded size.
import { closeSync, openSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { MIB } from "../../../base/units.ts";
import { quoteName, quotePath } from "../../../delta/duck-text.ts";
import type { Rows } from "../../../delta/rows.ts";
import { struct } from "../../../delta/schema.ts";
import type { ScratchFolder } from "../../../delta/scratch-folder.ts";
import type { JdbcColumn } from "./columns.ts";
import type { CsvBlock } from "./csv-feed.ts";

const PART_BYTES = 64 * MIB;

export interface Spooling {
  readonly scratch: ScratchFolder;
  readonly columns: readonly JdbcColumn[];
  /** Makes `blocks` fail or end soon. Called if the reader leaves before the end. */
  abandon(): Promise<void>;
}

/** Yields the blocks in parts, and fills the next part while the reader has the last. */
export async function* spool(blocks: AsyncIterable<CsvBlock>, spooling: Spooling): AsyncGenerator<Rows> {
  const iterator = blocks[Symbol.asyncIterator]();
  let next = fillPart(iterator, spooling);
  let hasEnded = false;
  try {
    for (let part = await next; part !== undefined; part = await next) {
      next = fillPart(iterator, spooling);
      next.catch(() => {}); // It is awaited later.
      yield part;
    }
    hasEnded = true;
  } finally {
    if (!hasEnded) {
      await spooling.abandon();
      await (await next.catch(() => undefined))?.release();
    }
  }
}

async function fillPart(blocks: AsyncIterator<CsvBlock>, { scratch, columns }: Spooling): Promise<Rows | undefined> {
  let block = await blocks.next();
  if (block.done) return undefined;
  const path = scratch.newPath(".csv");
  const release = (): Promise<void> => rm(path, { force: true });
  // DuckDB's queries can hold all of the thread pool, and an asynchronous write would wait for them.
  const file = openSync(path, "wx");
  let [bytes, count, longestBytes] = [0, 0, 0];
  try {
    // Without a header, DuckDB would take a U+FEFF in the first value for a byte order mark.
    writeFileSync(file, `${columns.map((_, index) => `c${index}`).join(",")}\n`);
    for (; !block.done; block = await blocks.next()) {
      writeFileSync(file, block.value.bytes);
      bytes += block.value.bytes.length;
      count += block.value.rowCount;
      longestBytes = Math.max(longestBytes, block.value.bytes.length);
      if (bytes >= PART_BYTES) break;
    }
  } catch (error) {
    await release();
    throw error;
  } finally {
    closeSync(file);
  }
  return {
    schema: struct(columns.map(({ field }) => field)),
    sql: readSql(path, columns, longestBytes),
    count,
    release,
  };
}

function readSql(path: string, columns: readonly JdbcColumn[], longestRowBytes: number): string {
  const values = columns.map((column, index) => `${column.fromText(`c${index}`)} AS ${quoteName(column.field.name)}`);
  const bufferBytes = longestRowBytes + MIB;
  // A parallel read must guess where rows start, and quoted line breaks can mislead it.
  return `SELECT ${values.join(", ")} FROM read_csv(${quotePath(path)},
    columns = {${columns.map((_, index) => `c${index}: 'VARCHAR'`).join(", ")}}, auto_detect = false, header = true,
    delim = ',', quote = '"', escape = '"', new_line = '\\n', allow_quoted_nulls = false, hive_partitioning = false,
    parallel = false, buffer_size = ${bufferBytes}, max_line_size = ${bufferBytes})`;
}
