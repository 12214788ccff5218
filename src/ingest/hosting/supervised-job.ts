import { type Clock, waitAtMost } from "../../base/clock.ts";
import { Latch } from "../../base/latch.ts";
import type { Logger } from "../../base/logger.ts";
import { NO_TOTALS, sumOf, type Totals } from "../engine/progress.ts";
import type { Ending, Job, JobStatus } from "./messages.ts";
import type { RunningJob, WorkerHost } from "./worker-host.ts";

/** A line of `korvet pipelines list`. The totals are those of all runs. */
export interface PipelineReport extends Totals {
  readonly name: string;
  readonly kind: "topic" | "file";
  readonly owner: string;
  readonly destination: string;
  /** The node id of the broker that runs it, unless it is at rest. */
  readonly broker?: number | undefined;
  /** `failing` is tried again by itself, and `stopped` only when it is resumed. */
  readonly state: "starting" | "loading" | "following" | "failing" | "stopped" | "paused" | "finished";
  readonly lastCommitAt: string | undefined;
  readonly gauges: Readonly<Record<string, number>>;
  readonly problem: string | undefined;
}

export type Condition = Omit<PipelineReport, "name" | "kind" | "owner" | "destination" | "broker">;

/** What is kept of a job that has come to rest. */
export type Outcome = Totals & Pick<PipelineReport, "lastCommitAt">;

export function outcomeOf({ lastCommitAt, ...totals }: Outcome): Outcome {
  return { ...sumOf(NO_TOTALS, totals), lastCommitAt };
}

export function idleCondition(state: PipelineReport["state"], outcome?: Outcome): Condition {
  return { state, ...NO_TOTALS, lastCommitAt: undefined, ...outcome, gauges: {}, problem: undefined };
}

const FIRST_BACKOFF_MS = 1000;
const MAX_BACKOFF_MS = 60_000;

/** Keeps a job running, through its failures and the death of its process, until it finishes or is stopped. */
export class SupervisedJob {
  /** Never rejects. */
  readonly ended: Promise<Ending>;
  readonly host: WorkerHost;
  readonly #stopping = new Latch();
  #running: RunningJob | undefined;
  #status: JobStatus | undefined;
  #failure: { readonly problem: string; readonly isFinal: boolean } | undefined;

  constructor(host: WorkerHost, jobOf: () => Job, label: string, parts: { clock: Clock; logger: Logger }) {
    this.host = host;
    this.ended = this.#supervise(host, jobOf, label, parts);
  }

  get status(): JobStatus | undefined {
    return this.#status;
  }

  get condition(): Condition {
    const { phase = "starting", tables = [], load, gauges = {}, lastCommitMs, problem } = this.#status ?? {};
    const failing = this.#failure?.isFinal ? "stopped" : "failing";
    return {
      state: this.#failure || phase === "retrying" ? failing : phase,
      ...tables.reduce(sumOf, NO_TOTALS),
      lastCommitAt: lastCommitMs === undefined ? undefined : new Date(lastCommitMs).toISOString(),
      gauges: load
        ? { rowsLoaded: load.rows, ...(load.estimatedRows && { rowsExpected: load.estimatedRows }) }
        : gauges,
      problem: this.#failure?.problem ?? problem,
    };
  }

  hurry(): void {
    this.#running?.hurry();
  }

  async stop(): Promise<void> {
    this.#stopping.set();
    await this.#running?.stop();
    await this.ended;
  }

  async #supervise(
    host: WorkerHost,
    jobOf: () => Job,
    label: string,
    { clock, logger }: { clock: Clock; logger: Logger },
  ): Promise<Ending> {
    let backoffMs = FIRST_BACKOFF_MS;
    const onStatus = (status: JobStatus): void => {
      // A job that starts again knows nothing until it has read its table.
      const { tables, lastCommitMs } = status.tables.length > 0 ? status : (this.#status ?? status);
      this.#status = { ...this.#status, ...status, tables, lastCommitMs, problem: status.problem, load: status.load };
      if (status.hasWorked || status.load?.rows) this.#failure = undefined;
      if (status.hasWorked) backoffMs = FIRST_BACKOFF_MS;
    };
    while (!this.#stopping.isSet) {
      this.#running = host.start(jobOf, label, onStatus);
      const ending = await this.#running.ended;
      if (ending.kind !== "failed") {
        this.#failure = undefined;
        return ending;
      }
      if (this.#stopping.isSet) break;

      const { problem, fix, isFinal = false } = ending;
      this.#failure = { problem: [problem, fix].filter(Boolean).join(" "), isFinal };
      const next = isFinal ? "waits for `korvet pipelines resume`" : `starts again in ${backoffMs / 1000} s`;
      logger.error({ pipeline: label, problem, fix }, `A pipeline failed, and ${next}`);
      if (isFinal) return ending;
      await waitAtMost(clock, backoffMs, this.#stopping.wait());
      backoffMs = Math.min(2 * backoffMs, MAX_BACKOFF_MS);
    }
    return { kind: "stopped" };
  }
}
