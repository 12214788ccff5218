// Joins small files. A file is rewritten only into one several times its size, so each row is rewritten a few times.
import { MIB } from "../../base/units.ts";
import type { AddFile, Draft, Snapshot, TableSite } from "../table.ts";
import { fewAtATime } from "./few-at-a-time.ts";
import { writePartition } from "./parquet-files.ts";
import { partitionValue } from "./partitions.ts";
import { reading } from "./scan.ts";

const SMALL_BYTES = 8 * MIB;
const MIN_BIN_FILES = 8;
const MAX_BIN_FILES = 256;
const MAX_BIN_BYTES = MIN_BIN_FILES * SMALL_BYTES;
const MIN_GROWTH = 4;
const MAX_BYTES_PER_CALL = 2 * MAX_BIN_BYTES;
const MAX_FILES_PER_CALL = 1024;

/** `undefined`, with no I/O, unless enough small files have piled up in a partition. Call again for what is left. */
export async function draftCompaction(site: TableSite, base: Snapshot): Promise<Draft | undefined> {
  const { definition } = base;
  const bins = binsOf(base);
  if (bins.length === 0) return undefined;
  const to = { site, definition, fileBytes: 2 * MAX_BIN_BYTES, keepsCopies: true };
  const join = async (bin: readonly AddFile[]): Promise<AddFile[]> => {
    const partitionValues = bin[0]?.partitionValues ?? {};
    const files = await reading(site, definition, bin, (rows) => writePartition(to, partitionValues, rows));
    // Files are ordered by this time, here and where Spark starts a stream, so the new one takes its bin's place.
    const modificationTime = Math.min(...bin.map((file) => file.modificationTime));
    return files.map((file) => ({ ...file, modificationTime }));
  };
  const written = await site.duck.heavyWork.run(() => fewAtATime(bins, join));
  return { operation: "OPTIMIZE", definition, added: written.flat(), removed: bins.flat(), readsTable: false };
}

/** Each bin is a run of one partition's small files, oldest first. */
export function binsOf({ definition, files }: Pick<Snapshot, "definition" | "files">): AddFile[][] {
  const partitions = new Map<string, AddFile[]>();
  for (const file of files.filter(({ size }) => size < SMALL_BYTES)) {
    const key = JSON.stringify(definition.partitionColumns.map((name) => partitionValue(file, name)));
    const small = partitions.get(key) ?? [];
    partitions.set(key, small);
    small.push(file);
  }

  const bins: AddFile[][] = [];
  let [bytesLeft, filesLeft] = [MAX_BYTES_PER_CALL, MAX_FILES_PER_CALL];
  for (const small of [...partitions.values()].sort((a, b) => b.length - a.length)) {
    small.sort((a, b) => a.modificationTime - b.modificationTime);
    for (let start = 0; start + MIN_BIN_FILES <= small.length; ) {
      const bin = longestBin(small.slice(start, start + MAX_BIN_FILES));
      bytesLeft -= bin.reduce((sum, { size }) => sum + size, 0);
      filesLeft -= bin.length;
      if (bytesLeft < 0 || filesLeft < 0) return bins;
      if (bin.length > 0) bins.push(bin);
      start += Math.max(bin.length, 1);
    }
  }
  return bins;
}

/** The most files from the first on that make a bin, or none. */
function longestBin(files: readonly AddFile[]): AddFile[] {
  let [bytes, largestBytes, length] = [0, 0, 0];
  for (const [index, { size }] of files.entries()) {
    bytes += size;
    largestBytes = Math.max(largestBytes, size);
    if (bytes > MAX_BIN_BYTES) break;
    if (index + 1 >= MIN_BIN_FILES && bytes >= MIN_GROWTH * largestBytes) length = index + 1;
  }
  return files.slice(0, length);
}
