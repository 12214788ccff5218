// Rows on their way from a database to DuckDB, in files of bounded size.
import { rm } from "node:fs/promises";
import { MIB } from "../../../base/units.ts";
import { quoteName } from "../../../delta/duck-text.ts";
import type { Rows } from "../../../delta/rows.ts";
import { struct } from "../../../delta/schema.ts";
import type { ScratchFolder } from "../../../delta/scratch-folder.ts";
import type { JdbcColumn } from "./columns.ts";
import type { RowBlock } from "./row-feed.ts";

const PART_BYTES = 64 * MIB;

/** Writes one file of blocks. */
export type PartFormat = (
  columns: readonly JdbcColumn[],
  path: string,
) => {
  add(block: Buffer): void;
  /** Returns DuckDB's expressions for the columns, and what they are selected from. */
  finish(): { readonly values: readonly string[]; readonly from: string };
};

export interface Spooling {
  readonly format: PartFormat;
  readonly scratch: ScratchFolder;
  readonly columns: readonly JdbcColumn[];
  /** Makes `blocks` fail or end soon. Called if the reader leaves before the end. */
  abandon(): Promise<void>;
}

/** Yields the blocks in parts, and fills the next part while the reader has the last. */
export async function* spool(blocks: AsyncIterable<RowBlock>, spooling: Spooling): AsyncGenerator<Rows> {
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

async function fillPart(
  blocks: AsyncIterator<RowBlock>,
  { format, scratch, columns }: Spooling,
): Promise<Rows | undefined> {
  let block = await blocks.next();
  if (block.done) return undefined;
  const path = scratch.newPath(".rows");
  const release = (): Promise<void> => rm(path, { force: true });
  let [bytes, count] = [0, 0];
  try {
    const part = format(columns, path);
    for (; !block.done; block = await blocks.next()) {
      part.add(block.value.bytes);
      bytes += block.value.bytes.length;
      count += block.value.rowCount;
      if (bytes >= PART_BYTES) break;
    }
    const { values, from } = part.finish();
    const list = columns.map(({ field }, index) => `${values[index]} AS ${quoteName(field.name)}`).join(", ");
    return { schema: struct(columns.map(({ field }) => field)), sql: `SELECT ${list} FROM ${from}`, count, release };
  } catch (error) {
    await release();
    throw error;
  }
}
