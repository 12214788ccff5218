// Deletion vectors in a form that DuckDB can join: a bit for each row, in blocks, for the blocks that lack any row.
import type { AddFile, TableSite } from "../table.ts";
import { deletedRows } from "./deletion-vectors.ts";
import { fewAtATime } from "./few-at-a-time.ts";

const BLOCK_ROWS = 4096;

export interface RowMasks {
  /** Ends a FROM clause that has the columns `file_index` and `file_row_number`, and leaves only live rows. */
  readonly clause: string;
  release(): Promise<void>;
}

export async function rowMasks({ duck, objects }: TableSite, files: readonly AddFile[]): Promise<RowMasks> {
  const masked = [...files.entries()].filter(([, file]) => file.deletionVector);
  if (masked.length === 0) return { clause: "", release: async () => {} };

  const table = duck.newTableName();
  const release = (): Promise<void> => duck.run(`DROP TABLE IF EXISTS ${table}`);
  try {
    await duck.connected(async (connection) => {
      await connection.run(`CREATE TABLE ${table} (file INTEGER, block INTEGER, bits BLOB)`);
      const appender = await connection.createAppender(table);
      try {
        await fewAtATime(masked, async ([index, file]) => {
          for (const [block, bits] of blocksOf(await deletedRows(objects, file))) {
            appender.appendInteger(index);
            appender.appendInteger(block);
            appender.appendBlob(bits);
            appender.endRow();
          }
        });
      } finally {
        appender.closeSync();
      }
    });
  } catch (error) {
    await release();
    throw error;
  }
  const clause = `
    ANTI JOIN (SELECT file, block, bits::BIT AS bits FROM ${table}) AS mask
      ON mask.file = file_index::INTEGER AND mask.block = (file_row_number // ${BLOCK_ROWS})::INTEGER
      AND get_bit(mask.bits, (file_row_number % ${BLOCK_ROWS})::INTEGER) = 1`;
  return { clause, release };
}

function* blocksOf(positions: Uint32Array): Generator<[number, Uint8Array]> {
  for (let next = 0; next < positions.length; ) {
    const block = Math.floor((positions[next] ?? 0) / BLOCK_ROWS);
    const bits = new Uint8Array(BLOCK_ROWS / 8);
    for (; next < positions.length; next++) {
      const bit = (positions[next] ?? 0) - block * BLOCK_ROWS;
      if (bit >= BLOCK_ROWS) break;
      bits[bit >> 3] = (bits[bit >> 3] ?? 0) | (0x80 >> (bit & 7));
    }
    yield [block, bits];
  }
}
