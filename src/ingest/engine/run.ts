import { randomUUID } from "node:crypto";
import { present } from "../../base/assert.ts";
import { waitAtMost } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { Latch } from "../../base/latch.ts";
import type { Pipeline } from "../pipeline.ts";
import type { Batch, Feed, Source, Stream, Surroundings } from "../source.ts";
import { firstStep, runIdFor } from "./decide.ts";
import { mayPass } from "./failures.ts";
import type { Lane } from "./lane.ts";
import { loadTables } from "./load-tables.ts";
import { type Opened, withOpened } from "./open-parts.ts";
import { NO_TOTALS, sumOf, totalsOf } from "./progress.ts";
import { pump } from "./pump.ts";
import type { RunStatus, Tally } from "./status.ts";

export interface RunOptions {
  /** Stop at the ends seen at the start. */
  readonly once?: boolean;
  readonly fullRefresh?: boolean;
  /** A load is made once for each id, however often the run is started. The default is a new one. */
  readonly runId?: string;
  /** How long failures are retried while nothing gets done. The default is for ever. */
  readonly patienceMs?: number;
  /** Whether to give up if source and sink cannot be opened at first, when a wrong address is the likely cause. */
  readonly mustOpenAtOnce?: boolean;
  /** Called after each commit, and once the stored positions have been read. */
  readonly onPositions?: (status: RunStatus) => void;
}

type Outcome = "finished" | "stopped";

const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 15_000;

/** One run of a pipeline. After a failure it starts over from what the sink has stored, so it repeats and skips nothing. */
export class PipelineRun {
  readonly #pipeline: Pipeline;
  readonly #surroundings: Surroundings;
  readonly #options: RunOptions;
  readonly #stopping = new Latch();
  #runId: string;
  #abort = new AbortController();
  #lanes: readonly Lane[] | undefined;
  #stream: Stream | undefined;
  #failingSinceMs: number | undefined;
  #isHurried = false;
  #mostLoadedRows = 0;
  #now: Omit<RunStatus, "tables" | "gauges"> = {
    phase: "starting",
    written: NO_TOTALS,
    load: undefined,
    lastCommitMs: undefined,
    hasWorked: false,
    problem: undefined,
  };

  readonly #tally: Tally = {
    loading: (load) => {
      // A load that starts over and fails at the same place has got no further.
      if (load.rows > this.#mostLoadedRows) this.#failingSinceMs = undefined;
      this.#mostLoadedRows = Math.max(this.#mostLoadedRows, load.rows);
      this.#note({ phase: "loading", load, problem: undefined });
    },
    committed: (totals) => {
      this.#working({ written: sumOf(this.#now.written, totals), lastCommitMs: this.#surroundings.clock.nowMs() });
      this.#options.onPositions?.(this.status);
    },
  };

  constructor(pipeline: Pipeline, surroundings: Surroundings, options: RunOptions = {}) {
    this.#pipeline = pipeline;
    this.#surroundings = surroundings;
    this.#options = options;
    this.#runId = options.runId ?? randomUUID();
  }

  get status(): RunStatus {
    const tables = (this.#lanes ?? []).map(({ table, outlet, progress }) => ({
      ...sumOf(NO_TOTALS, progress ?? NO_TOTALS),
      table: table.name,
      destination: outlet.description,
      position: progress?.position,
    }));
    return { ...this.#now, tables, gauges: this.#stream?.gauges() ?? {} };
  }

  /** Rejects with a failure that it does not retry. */
  async run(): Promise<Outcome> {
    const { clock, logger } = this.#surroundings;
    const { patienceMs = Infinity, mustOpenAtOnce, fullRefresh } = this.#options;
    let outcome: Outcome = "stopped";
    while (!this.#stopping.isSet) {
      this.#abort = new AbortController();
      try {
        const manner = { signal: this.#abort.signal, fullRefresh };
        outcome = await withOpened(this.#pipeline, this.#surroundings, manner, (opened) => this.#attempt(opened));
        break;
      } catch (err) {
        if (this.#stopping.isSet && this.#abort.signal.aborted) break;
        this.#failingSinceMs ??= clock.nowMs();
        const failingForMs = clock.nowMs() - this.#failingSinceMs;
        if (!mayPass(err) || failingForMs > patienceMs || (mustOpenAtOnce && !this.#lanes)) throw err;
        const waitMs = Math.min(FIRST_BACKOFF_MS + failingForMs, MAX_BACKOFF_MS);
        logger.warn({}, `${messageOf(err).replace(/\.?$/, ".")} Trying again in ${(waitMs / 1000).toFixed(1)} s.`);
        this.#note({ phase: "retrying", problem: messageOf(err) });
        await waitAtMost(clock, waitMs, this.#stopping.wait());
      }
    }
    this.#note({ phase: outcome });
    return outcome;
  }

  /** A stream commits what it has gathered. A load ends at once, and the next run takes it up. */
  stop(): void {
    this.#stopping.set();
    if (this.#stream === undefined) this.#abort.abort(new Error("The pipeline is stopping."));
  }

  /** A stream commits what it has gathered, without waiting for its interval. */
  hurry(): void {
    this.#isHurried = true;
  }

  #note(change: Partial<RunStatus>): void {
    this.#now = { ...this.#now, ...change };
  }

  #working(change: Partial<RunStatus>): void {
    this.#failingSinceMs = undefined;
    this.#note({ ...change, hasWorked: true, problem: undefined });
  }

  async #attempt({ source, lanes }: Opened): Promise<Outcome> {
    const { fullRefresh = false, once = false, onPositions } = this.#options;
    this.#lanes = lanes;
    const storedMs = lanes.flatMap(({ progress }) => progress?.commitMs ?? []);
    if (storedMs.length > 0) this.#note({ lastCommitMs: Math.max(this.#now.lastCommitMs ?? 0, ...storedMs) });
    onPositions?.(this.status);
    await this.#settle();
    this.#runId = runIdFor(lanes, source, this.#pipeline, { runId: this.#runId, fullRefresh });
    const run = { runId: this.#runId, fullRefresh };
    const steps = lanes.map((lane) => ({ lane, ...firstStep(lane, source, this.#pipeline, run) }));
    if (steps.some(({ kind }) => kind !== "nothing")) this.#tally.loading({ rows: 0, resumedRows: 0 });

    const orders = steps.filter((step) => step.kind === "load");
    if (source.load && orders.length > 0) {
      const requests = orders.map(({ lane, resumes }) => ({ table: lane.table.name, interrupted: resumes?.plan }));
      const parts = { ...run, tally: this.#tally, logger: this.#surroundings.logger, abort: this.#abort };
      await loadTables(await source.load(requests), orders, parts);
    }
    const replayed = steps.filter(({ kind }) => kind === "replay");
    for (const { lane } of replayed) if ((await this.#replay(source, lane)) === "stopped") return "stopped";
    this.#note({ load: undefined });
    if (!source.follow || (once && replayed.length === lanes.length)) return "finished";
    return this.#follow(source, lanes, once);
  }

  async #settle(): Promise<void> {
    for (const { outlet } of this.#lanes ?? []) await outlet.settle?.();
  }

  async #replay(source: Source, lane: Lane): Promise<Outcome> {
    const replacement = lane.outlet.beginReplacement();
    let totals = NO_TOTALS;
    let position: Batch["position"] | undefined;
    const feed = { table: lane.table.name, position, target: replacement.target, isRefresh: this.#options.fullRefresh };
    const outcome = await this.#pump(source, [feed], true, async (batch) => {
      await replacement.add(batch);
      totals = sumOf(totals, totalsOf(batch));
      position = batch.position;
      this.#tally.loading({ rows: totals.rows, resumedRows: 0 });
    });
    if (outcome === "stopped") return outcome;
    await replacement.commit(lane.replaced(position, totals, this.#runId));
    this.#tally.committed(totals);
    return outcome;
  }

  #follow(source: Source, lanes: readonly Lane[], once: boolean): Promise<Outcome> {
    const laneOf = new Map(lanes.map((lane) => [lane.table.name, lane]));
    const feeds = lanes.map(({ table, progress, outlet }) => ({
      table: table.name,
      position: progress?.position,
      target: outlet.target,
    }));
    this.#note({ phase: "following" });
    return this.#pump(source, feeds, once, async (batch) => {
      const lane = present(laneOf.get(batch.table), "the table of a batch");
      await lane.outlet.commit(batch, lane.advanced(batch.position, totalsOf(batch)));
      this.#tally.committed(totalsOf(batch));
    });
  }

  async #pump(source: Source, feeds: Feed[], once: boolean, store: (batch: Batch) => Promise<void>): Promise<Outcome> {
    if (this.#stopping.isSet) return "stopped";
    const stream = present(await source.follow?.(feeds, once), "a stream to follow");
    this.#stream = stream;
    try {
      return await pump(stream, {
        clock: this.#surroundings.clock,
        flushMs: this.#pipeline.flushMs,
        isStopping: () => this.#stopping.isSet,
        isHurried: () => {
          const was = this.#isHurried;
          this.#isHurried = false;
          return was;
        },
        store,
        onStored: async () => {
          await stream.confirm?.();
          await this.#settle();
          if (this.#now.load === undefined) this.#working({});
        },
      });
    } finally {
      this.#stream = undefined;
      await stream.close();
    }
  }
}
