import { MIB } from "../../base/units.ts";
import type { Duck } from "../duck.ts";
import { quoteText } from "../duck-text.ts";

// Trying large dictionaries and building Bloom filters would triple the time, for files of the same size.
const FORMAT = `FORMAT parquet, DICTIONARY_SIZE_LIMIT 2048, WRITE_BLOOM_FILTER false,
  ROW_GROUP_SIZE 32768, ROW_GROUP_SIZE_BYTES ${16 * MIB}, RETURN_STATS`;

export interface CopiedFile {
  readonly filename: string;
  readonly count: bigint;
  readonly file_size_bytes: bigint;
}

/**
 * Writes local Parquet in the order of `select`, save where it joins the branches of a UNION. DuckDB bounds the bytes
 * of row groups and files only when it need not keep the order. A positional join makes one thread write all rows, so
 * they stay in order nonetheless, and memory holds one row group however many cores there are.
 */
export function copyToParquet(duck: Duck, select: string, path: string, options: string): Promise<CopiedFile[]> {
  return duck.connected(async (connection) => {
    await connection.run("SET SESSION preserve_insertion_order = false");
    const result = await connection.runAndReadAll(`
      COPY (SELECT copied.* FROM (${select}) AS copied POSITIONAL JOIN (SELECT 1 WHERE false))
      TO ${quoteText(path)} (${FORMAT}, ${options})`);
    return result.getRowObjects() as unknown as CopiedFile[];
  });
}
