import type { Receipt } from "./producer.ts";

export const CLEAN = { missing: [], repeated: [], unknown: [] };
const SHOWN = 10;

/** How a table's rows differ from the acknowledged records. It names the first few of each kind. */
export function audit(receipts: Receipt[], rows: Receipt[]) {
  if (receipts.length === 0) throw new Error("Nothing was acknowledged, so nothing can be checked");
  const nameOf = ({ id, _partition, _offset }: Receipt) => `${id} at ${_partition}:${_offset}`;
  const counts = new Map(receipts.map((receipt) => [nameOf(receipt), 0]));
  const unknown = [];
  for (const name of rows.map(nameOf)) {
    if (counts.has(name)) counts.set(name, counts.get(name) + 1);
    else unknown.push(name);
  }
  const where = (matches: (count: number) => boolean) =>
    [...counts].flatMap(([name, count]) => (matches(count) ? name : [])).slice(0, SHOWN);
  return {
    missing: where((count) => count === 0),
    repeated: where((count) => count > 1),
    unknown: unknown.slice(0, SHOWN),
  };
}
