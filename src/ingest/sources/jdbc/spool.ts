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
/** A smaller rest goes with the part before it, as it would make a small file in the table. */
const MIN_PART_BYTES = 16 * MIB;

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
  const parts = partsOf(blocks, spooling);
  let next = parts.next();
  let hasEnded = false;
  try {
    for (let part = await next; !part.done; part = await next) {
      next = parts.next();
      next.catch(() => {}); // It is awaited later.
      yield part.value;
    }
    hasEnded = true;
  } finally {
    if (!hasEnded) {
      await spooling.abandon();
      await (await next.catch(() => undefined))?.value?.release();
      await parts.return(undefined);
    }
  }
}

async function* partsOf(blocks: AsyncIterable<RowBlock>, spooling: Spooling): AsyncGenerator<Rows, undefined> {
  /** Not handed over yet: the one being filled and, while that is small, the one before it. */
  const files: PartFile[] = [];
  const handOver = (count: number): Rows => {
    const rows = rowsOf(files.slice(0, count), spooling.columns);
    files.splice(0, count);
    return rows;
  };
  try {
    let file: PartFile | undefined;
    for await (const block of blocks) {
      if (file === undefined || file.sizeBytes >= PART_BYTES) files.push((file = new PartFile(spooling)));
      file.add(block);
      if (files.length > 1 && file.sizeBytes >= MIN_PART_BYTES) yield handOver(1);
    }
    if (files.length > 0) yield handOver(files.length);
  } finally {
    await remove(files);
  }
}

class PartFile {
  readonly path: string;
  readonly part: ReturnType<PartFormat>;
  sizeBytes = 0;
  rowCount = 0;

  constructor({ format, scratch, columns }: Spooling) {
    this.path = scratch.newPath(".rows");
    this.part = format(columns, this.path);
  }

  add({ bytes, rowCount }: RowBlock): void {
    this.part.add(bytes);
    this.sizeBytes += bytes.length;
    this.rowCount += rowCount;
  }
}

function rowsOf(files: readonly PartFile[], columns: readonly JdbcColumn[]): Rows {
  const selects = files.map(({ part }) => {
    const { values, from } = part.finish();
    const list = columns.map(({ field }, index) => `${values[index]} AS ${quoteName(field.name)}`);
    return `SELECT ${list.join(", ")} FROM ${from}`;
  });
  return {
    schema: struct(columns.map(({ field }) => field)),
    sql: selects.join(" UNION ALL "),
    count: files.reduce((sum, { rowCount }) => sum + rowCount, 0),
    release: () => remove(files),
  };
}

async function remove(files: readonly PartFile[]): Promise<void> {
  await Promise.all(files.map(({ path }) => rm(path, { force: true })));
}
