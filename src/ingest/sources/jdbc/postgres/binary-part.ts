import { viewOf } from "../../../columns/output.ts";
import { PlainParquet } from "../../../columns/plain-parquet.ts";
import { type ColumnPage, RowGroup } from "../../../columns/row-group.ts";
import type { PartFormat } from "../spool.ts";
import { binaryForm } from "./binary-forms.ts";
import { endOfMessage, fieldsAt } from "./copy-reader.ts";

/** Turns the rows of a binary COPY into columns. */
export const binaryPart: PartFormat = (columns, path) => {
  const group = new RowGroup();
  const file = new PlainParquet(path, group);
  const values = columns.map(binaryForm).map((form) => form.read(group.addPage(form.parquetType).name));
  return {
    add(bytes) {
      const view = viewOf(bytes);
      for (let at = 0, end = 0; at < bytes.length; at = end) {
        end = endOfMessage(view, at);
        const start = fieldsAt(view, at);
        if (start < 0) continue;
        addRow(group.pages, group.rowCount, view, start);
        group.sizeBytes += end - start;
        file.endRow();
      }
    },
    finish: () => ({ values, from: file.finish() }),
  };
};

/** Each field is its size, which is -1 for NULL, and its bytes in big-endian order. */
function addRow(pages: readonly ColumnPage[], row: number, view: DataView, start: number): void {
  let at = start;
  for (const page of pages) {
    const sizeBytes = view.getInt32(at);
    at += 4;
    if (sizeBytes < 0) continue;
    const { values } = page;
    page.flip(row);
    if (page.isSized) values.sized(view, at, at + sizeBytes);
    else {
      if (sizeBytes === 8) values.word(view.getInt32(at + 4));
      // A boolean or a smallint is the end of a word that starts in its size.
      const spareBits = sizeBytes < 4 ? 32 - 8 * sizeBytes : 0;
      values.word((view.getInt32(at - (spareBits >> 3)) << spareBits) >> spareBits);
    }
    at += sizeBytes;
  }
}
