// Writes the rows of one partition as Parquet files, and stores them.
import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { MIB } from "../../base/units.ts";
import type { AddFile, TableDefinition, TableSite } from "../table.ts";
import { withNullsChecked } from "./conform.ts";
import { copyToParquet } from "./copy-parquet.ts";
import { footerStats } from "./footer-stats.ts";
import { keepCopy } from "./local-files.ts";
import { fileSchema, type PartitionValues, partitionFolder } from "./partitions.ts";

/** Changing one row rewrites its file, which takes about half a second at this size. */
export const FILE_BYTES = 32 * MIB;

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

/** `select` has at least the columns that data files hold. The files keep its order. */
export async function writePartition(
  to: Destination,
  partitionValues: PartitionValues,
  select: string,
): Promise<AddFile[]> {
  const { site, definition, fileBytes = FILE_BYTES } = to;
  const checked = `SELECT ${withNullsChecked(fileSchema(definition).fields)} FROM (${select})`;
  const options = `COMPRESSION zstd, COMPRESSION_LEVEL 1, FILE_SIZE_BYTES ${fileBytes}`;
  const scratch = site.duck.scratch.newPath();
  try {
    // The next write gets its turn while these files are stored, which waits for a disk or a network.
    const copied = await site.duck.lightWork(() => copyToParquet(site.duck, checked, scratch, options));
    const files: AddFile[] = [];
    for (const { filename, count, file_size_bytes } of copied) {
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
