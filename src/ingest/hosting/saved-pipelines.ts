import { randomUUID } from "node:crypto";
import { Serial } from "../../base/serial.ts";
import { UserError } from "../../base/user-error.ts";
import { ApiError } from "../../catalog/api-client.ts";
import type { Table } from "../../store/tables.ts";
import { variablesIn } from "../definition/variables.ts";
import { NO_TOTALS, sumOf, type Totals } from "../engine/progress.ts";
import type { CheckedFile, Ending, FileJob } from "./messages.ts";
import { idleCondition, type PipelineReport, SupervisedJob } from "./supervised-job.ts";
import { type HostParts, WorkerHost } from "./worker-host.ts";

export interface NewPipeline {
  readonly fileName: string;
  readonly text: string;
  /** What its relative paths start from. */
  readonly folder: string;
  readonly fullRefresh: boolean;
}

/** The stored record. Variables are filled in at each start, and their values are never stored. */
interface Saved extends NewPipeline, Omit<CheckedFile, "notices"> {
  readonly runId: string;
  readonly state: "running" | "paused" | "finished";
  /** As of when it last came to rest. */
  readonly totals?: Totals;
}

interface SavedParts extends HostParts {
  readonly records: Table;
  readonly variable: (name: string) => string | undefined;
}

/** The pipeline files that the server runs, each in a process of its own. */
export class SavedPipelines {
  readonly #parts: SavedParts;
  readonly #changes = new Serial();
  readonly #saved = new Map<string, Saved>();
  readonly #running = new Map<string, SupervisedJob>();
  #isClosed = false;

  static async open(parts: SavedParts): Promise<SavedPipelines> {
    const pipelines = new SavedPipelines(parts);
    for (const [name, record] of await parts.records.list()) pipelines.#take(name, JSON.parse(record));
    return pipelines;
  }

  private constructor(parts: SavedParts) {
    this.#parts = parts;
  }

  /** Fails, storing nothing, wherever `korvet ingest --plan` would. Returns the notices of ignored options. */
  async add(name: string, file: NewPipeline, replaces: boolean): Promise<readonly string[]> {
    const runId = randomUUID();
    const ending = await this.#runOnce("check", name, { ...file, runId });
    if (ending.kind !== "checked") throw errorOf(ending);
    const { notices, ...checked } = ending.file;
    await this.#changes.run(async () => {
      const old = this.#saved.get(name);
      if (old && !replaces) throw exists(`There is a pipeline ${name} already.`, "Give --replace, or another --name.");
      if (old && old.place !== checked.place) {
        throw exists(`Pipeline ${name} writes to ${old.destination}.`, "Remove it first, which also drops its slot.");
      }
      const [rival] = [...this.#saved].find(([other, { place }]) => other !== name && place === checked.place) ?? [];
      if (rival !== undefined) {
        const fix = 'To feed it from two sources, give each file a "name:" of its own.';
        throw exists(`Pipeline ${rival} writes to ${checked.destination} already.`, fix);
      }
      await this.#change(name, () => ({ ...file, ...checked, runId, state: "running" }));
    });
    return notices;
  }

  pause(name: string): Promise<void> {
    return this.#changes.run(async () => {
      const saved = this.#named(name);
      if (saved.state === "running") await this.#change(name, (totals) => ({ ...saved, state: "paused", totals }));
    });
  }

  /** A load that has finished is made again, as a second `korvet ingest` would make it. */
  resume(name: string): Promise<void> {
    return this.#changes.run(() => {
      const saved = this.#named(name);
      const newRun = saved.state === "finished" && { runId: randomUUID(), fullRefresh: false };
      return this.#change(name, () => ({ ...saved, ...newRun, state: "running" }));
    });
  }

  /** If its source cannot be reached to drop its slot, the pipeline stays, paused, unless `force` is set. */
  remove(name: string, force: boolean): Promise<void> {
    return this.#changes.run(async () => {
      const saved = this.#named(name);
      await this.#change(name, (totals) => ({ ...saved, state: "paused", totals }));
      const ending = saved.followsChanges ? await this.#runOnce("forget", name, saved) : undefined;
      if (ending?.kind === "failed" && !force) {
        throw new UserError(
          `Pipeline ${name} is paused, but what it made in its source could not be removed. ${ending.problem}`,
          "Put that right and remove it again. Or give --force, and drop its replication slot by hand.",
        );
      }
      await this.#change(name, () => undefined);
    });
  }

  has(name: string): boolean {
    return this.#saved.has(name);
  }

  /** A pipeline with `tables` counts as feeding its whole schema. A finished load feeds nothing. */
  pipelineFeeding(table: string): string | undefined {
    const isFeeding = ({ feeds, state }: Saved): boolean =>
      state !== "finished" && feeds !== undefined && `${table}.`.startsWith(`${feeds}.`);
    return [...this.#saved].find(([, saved]) => isFeeding(saved))?.[0];
  }

  reports(): PipelineReport[] {
    return [...this.#saved].map(([name, { destination, state, totals }]) => ({
      name,
      kind: "file",
      destination,
      ...(this.#running.get(name)?.condition ?? idleCondition(state === "running" ? "starting" : state, totals)),
    }));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#running.values()].map((job) => job.stop()));
  }

  #named(name: string): Saved {
    const saved = this.#saved.get(name);
    if (saved) return saved;
    throw new ApiError("PIPELINE_NOT_FOUND", `There is no pipeline ${name}.`, "`korvet pipelines list` shows them.");
  }

  /** Stops the pipeline, stores its next record, and starts it if that says so. If storing fails it goes on as before. */
  async #change(name: string, next: (totals: Totals | undefined) => Saved | undefined): Promise<void> {
    let saved = this.#saved.get(name);
    const job = this.#running.get(name);
    await job?.stop();
    this.#running.delete(name);
    try {
      const changed = next(job ? sumOf(NO_TOTALS, job.condition) : saved?.totals);
      await this.#parts.records.commit([{ key: name, value: JSON.stringify(changed) }]);
      saved = changed;
    } finally {
      if (saved) this.#take(name, saved);
      else this.#saved.delete(name);
    }
  }

  #take(name: string, saved: Saved): void {
    this.#saved.set(name, saved);
    if (saved.state !== "running" || this.#isClosed) return;
    const host = new WorkerHost(this.#parts, saved.folder);
    const job = new SupervisedJob(host, this.#jobOf("run", saved), name, this.#parts);
    this.#running.set(name, job);
    const finish = async (): Promise<void> => {
      if (this.#running.get(name) === job)
        await this.#change(name, (totals) => ({ ...saved, state: "finished", totals }));
    };
    job.ended
      .then((ending) => (ending.kind === "finished" ? this.#changes.run(finish) : undefined))
      .catch((err: unknown) =>
        this.#parts.logger.error({ err, pipeline: name }, "Could not note that a load finished"),
      );
  }

  #runOnce(kind: FileJob["kind"], name: string, file: NewPipeline & { runId: string }): Promise<Ending> {
    return new WorkerHost(this.#parts, file.folder).start(this.#jobOf(kind, file), name).ended;
  }

  #jobOf(kind: FileJob["kind"], { fileName, text, runId, fullRefresh }: NewPipeline & { runId: string }): FileJob {
    const variables = Object.fromEntries(variablesIn(text).map((name) => [name, this.#parts.variable(name)]));
    return { kind, fileName, text, variables, runId, fullRefresh };
  }
}

const exists = (problem: string, fix: string): ApiError => new ApiError("PIPELINE_ALREADY_EXISTS", problem, fix);

function errorOf(ending: Ending): UserError {
  const { problem = "The check was stopped.", fix } = ending.kind === "failed" ? ending : {};
  const note = "The server reads the file with its own variables and rights.";
  return new UserError(problem, [fix, note].filter(Boolean).join(" "));
}
