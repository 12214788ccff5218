import { viewOf } from "../../../columns/output.ts";
import { PlainParquet } from "../../../columns/plain-parquet.ts";
import { type ColumnPage, MAX_GROUP_ROWS, RowGroup } from "../../../columns/row-group.ts";
import type { PartFormat } from "../spool.ts";
import { binaryForm } from "./binary-forms.ts";
import { endOfMessage, fieldsAt } from "./copy-reader.ts";

/** Where the next field of each row in hand is. */
const places = new Int32Array(MAX_GROUP_ROWS);

/**
 * Turns the rows of a binary COPY into columns, one column of a block at a time. Each field is its size, which is -1
 * for NULL, and its bytes in big-endian order.
 */
export const binaryPart: PartFormat = (columns, path) => {
  const group = new RowGroup();
  const file = new PlainParquet(path, group);
  const values = columns.map(binaryForm).map((form) => form.read(group.addPage(form.parquetType).name));
  return {
    add(bytes) {
      const view = viewOf(bytes);
      for (let at = 0; at < bytes.length; ) {
        const firstAt = at;
        let count = 0;
        for (; at < bytes.length && group.rowCount + count < MAX_GROUP_ROWS; at = endOfMessage(view, at)) {
          const start = fieldsAt(view, at);
          if (start >= 0) places[count++] = start;
        }
        for (const page of group.pages) (page.isSized ? addTexts : addNumbers)(page, view, group.rowCount, count);
        group.sizeBytes += at - firstAt;
        file.endRows(count);
      }
    },
    finish: () => ({ values, from: file.finish() }),
  };
};

/** Moves a row in hand past its next field, and gives where that field's bytes start. */
function passField(source: DataView, index: number): number {
  const at = (places[index] ?? 0) + 4;
  places[index] = at + Math.max(source.getInt32(at - 4), 0);
  return at;
}

function addTexts(page: ColumnPage, source: DataView, firstRow: number, count: number): void {
  for (let index = 0; index < count; index++) {
    const at = passField(source, index);
    const sizeBytes = source.getInt32(at - 4);
    if (sizeBytes < 0) continue;
    page.flip(firstRow + index);
    page.values.sized(source, at, at + sizeBytes);
  }
}

function addNumbers(page: ColumnPage, source: DataView, firstRow: number, count: number): void {
  page.values.reserve(8 * count);
  const { view } = page.values;
  let to = page.values.length;
  for (let index = 0; index < count; index++) {
    const at = passField(source, index);
    const sizeBytes = source.getInt32(at - 4);
    if (sizeBytes < 0) continue;
    page.flip(firstRow + index);
    // A boolean or a smallint is the end of a word that starts in its size.
    const spareBits = sizeBytes < 4 ? 32 - 8 * sizeBytes : 0;
    view.setInt32(to, (source.getInt32(at + sizeBytes - 4) << spareBits) >> spareBits, true);
    if (sizeBytes === 8) view.setInt32(to + 4, source.getInt32(at), true);
    to += Math.max(sizeBytes, 4);
  }
  page.values.length = to;
}
