import type { Json } from "../../base/json.ts";
import type { Batch } from "../source.ts";

export type Totals = { readonly rows: number; readonly rescued: number; readonly malformed: number };

/** The state that a sink stores with each commit. Its fields are a stored format. */
export type Progress = Totals & {
  readonly identity: string;
  /** Where the stream goes on. A load that nothing follows has none. */
  readonly position: Json | undefined;
  /** The run that last loaded or replaced the table, and must not do so again when it starts over. */
  readonly runId: string | undefined;
  readonly commits: number;
  /** When the last of them began. */
  readonly commitMs: number;
};

/** What is stored of a load from before its first chunk until its commit. Its fields are a stored format. */
export type LoadRecord = {
  readonly identity: string;
  readonly runId: string;
  /** `Progress.commits` when the load began. Once that has moved, the load is over. */
  readonly afterCommits: number;
  readonly replaces: boolean;
  readonly plan: Json;
};

export const NO_TOTALS: Totals = { rows: 0, rescued: 0, malformed: 0 };

export function sumOf(a: Totals, b: Totals): Totals {
  return { rows: a.rows + b.rows, rescued: a.rescued + b.rescued, malformed: a.malformed + b.malformed };
}

export function totalsOf({ rows, misfits }: Batch): Totals {
  return { ...NO_TOTALS, ...misfits, rows: rows.count };
}
