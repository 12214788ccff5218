// Keeps a batch to what the writer of a partitioned table takes, so that no record can stop the table.
import { isUtf8 } from "node:buffer";
import type { DataType } from "../../delta/schema.ts";

/** The writer takes 10,000, and one is for the rows whose partition columns are all NULL. */
const MAX_PARTITIONS = 9999;
/** Leaves room for the rest of a fetch. */
export const AMPLE_PARTITIONS = 5000;
/** The longest name of a folder. The log repeats the value for each file, and every reader holds the log. */
const MAX_VALUE_BYTES = 255;
/** What readers take for NULL. */
const NULL_SPELLINGS = ["", "__HIVE_DEFAULT_PARTITION__"];

/** Whether the log can hold a value, given as text or base64, so that it reads back the same. */
export function isPartitionValue(type: DataType, text: string): boolean {
  if (type !== "string" && type !== "binary") return true;
  const bytes = Buffer.from(text, type === "binary" ? "base64" : "utf8");
  // The writer names each partition in SQL, whose literals cannot hold NUL.
  if (bytes.length > MAX_VALUE_BYTES || bytes.includes(0)) return false;
  return isUtf8(bytes) && !NULL_SPELLINGS.includes(bytes.toString());
}

/** The partitions of one batch. Each goes by the cells of its values, so one may be counted in several spellings. */
export class Partitions {
  readonly #seen = new Set<string>();

  get count(): number {
    return this.#seen.size;
  }

  /** Counts a row's partition, unless the batch has no room for it. */
  admit(cells: string): boolean {
    if (this.#seen.size < MAX_PARTITIONS) this.#seen.add(cells);
    return this.#seen.has(cells);
  }

  clear(): void {
    this.#seen.clear();
  }
}
