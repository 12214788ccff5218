import { QUOTE, type Scanner } from "./scanner.ts";
import type { Member } from "./slots.ts";

const COLON = 0x3a;
const COMMA = 0x2c;
const SPACE = 0x20;

/**
 * The copier's shortcut through a record's top level. It copies values while their names come in the last record's order
 * and their bytes are their cells as they stand, which goes for most. It returns the last column that it filled, and
 * leaves the scanner after that value; anything else is left to the copier.
 */
export function copyPlainRun(scanner: Scanner, first: Member | undefined, visit: number): Member | undefined {
  const { bytes, view, numeral } = scanner;
  let last: Member | undefined;
  let nameAt = scanner.at;
  let lastEnd = 0;
  for (let column = first; column?.page !== undefined; column = column.follower) {
    const { page, slot, quotedName } = column;
    if (column.isPartition || column.seenInVisit === visit || !quotedName.isAt(view, nameAt)) break;
    const colonAt = nameAt + quotedName.sizeBytes;
    if (bytes[colonAt] !== COLON) break;
    const start = colonAt + (bytes[colonAt + 1] === SPACE ? 2 : 1);

    let end: number;
    if (column.plainKind === "string") {
      if (bytes[start] !== QUOTE) break;
      end = scanner.endOfPlainText(start + 1);
      if (bytes[end] !== QUOTE) break;
      page.addRange(view, start + 1, end++);
    } else if (slot.kind === "number") {
      if (!numeral.read(bytes, start) || !slot.takesAsSpelt(numeral) || !slot.accept(numeral)) break;
      end = numeral.end;
      page.addRange(view, start, end);
    } else {
      end = column.plainKind === "boolean" ? scanner.endOfBoolean(start) : start;
      if (end === start) break;
      page.addRange(view, start, end);
    }

    column.seenInVisit = column.filledInVisit = visit;
    column.nameAt = nameAt;
    column.wasSpeltExactly = true;
    last = column;
    lastEnd = end;
    if (bytes[end] !== COMMA) break;
    nameAt = end + (bytes[end + 1] === SPACE ? 2 : 1);
  }
  if (last) scanner.moveTo(lastEnd);
  return last;
}
