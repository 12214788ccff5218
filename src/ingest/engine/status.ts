import type { Json } from "../../base/json.ts";
import type { Totals } from "./progress.ts";

interface TableStatus extends Totals {
  readonly table: string;
  readonly destination: string;
  /** As committed. */
  readonly position: Json | undefined;
}

interface LoadStatus {
  readonly rows: number;
  /** Those of `rows` that an earlier run stored. */
  readonly resumedRows: number;
  readonly estimatedRows?: number;
}

/** How a run is going. It can be sent to another process, and holds no secret. */
export interface RunStatus {
  readonly phase: "starting" | "loading" | "following" | "retrying" | "finished" | "stopped";
  /** What this run has committed. */
  readonly written: Totals;
  /** A load that has begun and is not committed yet. */
  readonly load: LoadStatus | undefined;
  /** The totals of all runs, as stored. */
  readonly tables: readonly TableStatus[];
  readonly gauges: Readonly<Record<string, number>>;
  /** By this run or an earlier one. */
  readonly lastCommitMs: number | undefined;
  /** Whether it has got past its start: it has committed, or found that there was nothing to commit. */
  readonly hasWorked: boolean;
  /** The failure that is being retried. */
  readonly problem: string | undefined;
}

/** How the steps of a run tell of their work. */
export interface Tally {
  loading(load: LoadStatus): void;
  committed(totals: Totals): void;
}
