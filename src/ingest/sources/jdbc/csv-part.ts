import { appendFileSync } from "node:fs";
import { MIB } from "../../../base/units.ts";
import { quotePath } from "../../../delta/duck-text.ts";
import type { PartFormat } from "./spool.ts";

/** Takes rows as `RowFeed.addRow` spells them. */
export const csvPart: PartFormat = (columns, path) => {
  const names = columns.map((_, index) => `c${index}`);
  let longestBytes = 0;
  // Without a header, DuckDB would take a U+FEFF in the first value for a byte order mark.
  appendFileSync(path, `${names.join(",")}\n`);
  return {
    add(bytes) {
      // DuckDB's queries can hold all of the thread pool, and an asynchronous write would wait for them.
      appendFileSync(path, bytes);
      longestBytes = Math.max(longestBytes, bytes.length);
    },
    finish: () => ({
      values: columns.map((column, index) => column.fromText(`c${index}`)),
      // A parallel read must guess where rows start, and quoted line breaks can mislead it.
      from: `read_csv(${quotePath(path)},
        columns = {${names.map((name) => `${name}: 'VARCHAR'`).join(", ")}}, auto_detect = false, header = true,
        delim = ',', quote = '"', escape = '"', new_line = '\\n', allow_quoted_nulls = false, hive_partitioning = false,
        parallel = false, buffer_size = ${longestBytes + MIB}, max_line_size = ${longestBytes + MIB})`,
    }),
  };
};
