// Writes the rows of one partition as Parquet files, and stores them.
import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { MIB } from "../../base/units.ts";
import { quoteText } from "../duck-text.ts";
import type { AddFile, TableDefinition, TableSite } from "../table.ts";
import { withNullsChecked } from "./conform.ts";
import { footerStats } from "./footer-stats.ts";
import { keepCopy } from "./local-files.ts";
import { fileSchema, type PartitionValues, partitionFolder } from "./partitions.ts";

/** Changing one row rewrites its file, which takes about half a second at this size. */
export const FILE_BYTES = 32 * MIB;

// Trying large dictionaries and building Bloom filters would triple the time, for files of the same size.
const FORMAT = `FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 2048,
  WRITE_BLOOM_FILTER false, ROW_GROUP_SIZE 65536, ROW_GROUP_SIZE_BYTES ${16 * MIB}`;

export interface Destination {
  readonly site: TableSite;
  readonly definition: TableDefinition;
  /** Whether the files are of the change data feed. */
  readonly holdsChanges?: boolean;
  /** A file ends with the row group that takes it past this size. */
  readonly fileBytes?: number;
  /** Whether the files are likely to be read soon. */
  readonly keepsCopies?: boolean;
}

interface Written {
  readonly filename: string;
  readonly count: bigint;
  readonly file_size_bytes: bigint;
}

/** `select` has at least the columns that data files hold. The files keep its order. */
export async function writePartition(
  to: Destination,
  partitionValues: PartitionValues,
  select: string,
): Promise<AddFile[]> {
  const { site, definition } = to;
  const scratch = site.duck.scratch.newPath();
  try {
    const files: AddFile[] = [];
    for (const { filename, count, file_size_bytes } of await copy(to, select, scratch)) {
      if (count === 0n) continue;
      const stats = await footerStats(site.duck, definition, filename, Number(count));
      const folder = partitionFolder(definition, partitionValues);
      const key = `${to.holdsChanges ? `_change_data/${folder}cdc` : `${folder}part`}-${randomUUID()}.zstd.parquet`;
      if (to.keepsCopies) keepCopy(site, key, filename);
      await site.objects.upload(key, filename);
      const size = Number(file_size_bytes);
      files.push({ path: encodeURI(key), partitionValues, size, modificationTime: site.clock.nowMs(), stats });
    }
    return files;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/**
 * DuckDB bounds the bytes of row groups and files only when it need not keep the order. Numbering the rows makes one
 * thread write them all, so they stay in order nonetheless, and memory holds one row group however many cores there are.
 */
function copy(
  { site, definition, fileBytes = FILE_BYTES }: Destination,
  select: string,
  to: string,
): Promise<Written[]> {
  const columns = withNullsChecked(fileSchema(definition).fields);
  return site.duck.connected(async (connection) => {
    await connection.run("SET SESSION preserve_insertion_order = false");
    const result = await connection.runAndReadAll(`
      COPY (SELECT ${columns} FROM (${select}) QUALIFY row_number() OVER () > 0)
      TO ${quoteText(to)} (${FORMAT}, FILE_SIZE_BYTES ${fileBytes}, RETURN_STATS)`);
    return result.getRowObjects() as unknown as Written[];
  });
}
