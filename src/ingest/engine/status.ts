import type { Json } from "../../base/json.ts";
import type { Totals } from "./progress.ts";

export interface TableStatus extends Totals {
  readonly table: string;
  readonly destination: string;
  /** As committed. */
  readonly position: Json | undefined;
}

/** How a run is going. It can be sent to another process, and holds no secret. */
export interface RunStatus {
  readonly phase: "starting" | "loading" | "following" | "retrying" | "finished" | "stopped";
  /** What this run has written. A load's rows count as they are stored, before their commit. */
  readonly written: Totals;
  /** While loading: the rows stored so far, by any run, and how many the source expects. */
  readonly load: { readonly rows: number; readonly estimatedRows: number | undefined } | undefined;
  /** The totals of all runs, as stored. */
  readonly tables: readonly TableStatus[];
  readonly gauges: Readonly<Record<string, number>>;
  readonly lastCommitMs: number | undefined;
  /** Whether it has got past its start: it has stored rows, or found that there were none to store. */
  readonly hasWorked: boolean;
  /** The failure that is being retried. */
  readonly problem: string | undefined;
}

/** How the steps of a run tell of their work. */
export interface Tally {
  wrote(totals: Totals): void;
  loading(load: RunStatus["load"]): void;
  committed(): void;
}
