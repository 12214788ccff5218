// What the log says of a file's rows, whoever wrote it.
import { isLosslessNumber, parse, stringify } from "lossless-json";
import { present } from "../../base/assert.ts";
import type { AddFile } from "../table.ts";

interface ColumnStats {
  /** Numbers are exact text. Other writers cut a string to a prefix and a time to milliseconds, the maximum too. */
  readonly min: string | undefined;
  readonly max: string | undefined;
  readonly nullCount: number | undefined;
}

export interface FileStats {
  /** Counts the rows that a deletion vector hides too. */
  readonly numRecords: number | undefined;
  /** Takes a column's name, and then the names of fields within it. */
  column(...path: string[]): ColumnStats;
}

/** Statistics are optional, so ones that cannot be read say nothing. */
export function statsOf({ stats }: AddFile): FileStats {
  let tree: unknown;
  try {
    tree = parse(stats ?? "{}");
  } catch {
    tree = {};
  }
  const textAt = (path: readonly string[]): string | undefined => {
    const value = path.reduce(child, tree);
    if (isLosslessNumber(value)) return value.value;
    return typeof value === "string" ? value : undefined;
  };
  const countAt = (path: readonly string[]): number | undefined => {
    const count = Number(textAt(path));
    return Number.isInteger(count) ? count : undefined;
  };
  return {
    numRecords: countAt(["numRecords"]),
    column: (...path) => ({
      min: textAt(["minValues", ...path]),
      max: textAt(["maxValues", ...path]),
      nullCount: countAt(["nullCount", ...path]),
    }),
  };
}

function child(node: unknown, name: string): unknown {
  if (typeof node !== "object" || node === null) return undefined;
  return Object.entries(node).find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];
}

/** The statistics, marked as covering rows that may be deleted. */
export function widened(stats: string): string {
  return present(stringify({ ...(parse(stats) as object), tightBounds: false }), "the text of an object");
}
