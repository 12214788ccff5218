import type { Clock } from "../../base/clock.ts";
import type { Json } from "../../base/json.ts";
import type { Outlet } from "../sink.ts";
import type { SourceTable } from "../source.ts";
import { type LoadRecord, NO_TOTALS, type Progress, sumOf, type Totals } from "./progress.ts";

/** One table of the source, the place where it goes, and how far it has come. */
export class Lane {
  readonly table: SourceTable;
  readonly outlet: Outlet;
  /** A load of this same source that was begun and never committed. */
  readonly interrupted: LoadRecord | undefined;
  readonly #clock: Clock;

  static async open(table: SourceTable, outlet: Outlet, clock: Clock): Promise<Lane> {
    return new Lane(table, outlet, clock, (await outlet.interruptedLoad()) as LoadRecord | undefined);
  }

  private constructor(table: SourceTable, outlet: Outlet, clock: Clock, record: LoadRecord | undefined) {
    this.table = table;
    this.outlet = outlet;
    this.#clock = clock;
    this.interrupted = record?.identity === table.identity && record.afterCommits === this.commits ? record : undefined;
  }

  get progress(): Progress | undefined {
    return this.outlet.state as Progress | undefined;
  }

  get commits(): number {
    return this.progress?.commits ?? 0;
  }

  /** The state to store with a commit that adds to the table. */
  advanced(position: Json | undefined, added: Totals, runId = this.progress?.runId): Progress {
    return this.replaced(position, sumOf(this.progress ?? NO_TOTALS, added), runId);
  }

  /** The state to store with a commit that takes the place of all rows. */
  replaced(position: Json | undefined, totals: Totals, runId: string | undefined): Progress {
    const { identity } = this.table;
    return { ...totals, identity, position, runId, commits: this.commits + 1, commitMs: this.#clock.nowMs() };
  }
}
