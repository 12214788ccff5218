// How Unity Catalog's Delta API spells a table's columns, for the routes that serve it and the client that calls it.
import type { ColumnEntry } from "../base/column-entry.ts";

interface Field {
  readonly name?: unknown;
  readonly type?: unknown;
  readonly metadata?: object;
}

/** Throws unless `type_json` is JSON. */
export const deltaFieldOf = ({ type_json }: ColumnEntry): Field => JSON.parse(type_json, hyphenated);

export function partitionNamesOf(columns: readonly ColumnEntry[]): string[] {
  return columns
    .filter(({ partition_index }) => partition_index !== undefined)
    .sort((a, b) => Number(a.partition_index) - Number(b.partition_index))
    .map(({ name }) => name);
}

/** The API writes the log's `elementType` as `element-type`, and likewise in a map. */
function hyphenated(key: string, value: { type?: unknown } | null): unknown {
  if (key === "metadata" || (value?.type !== "array" && value?.type !== "map")) return value;
  const dashed = (name: string): string => name.replace(/[A-Z]/g, "-$&").toLowerCase();
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [dashed(name), inner]));
}
