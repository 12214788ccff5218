import { randomUUID } from "node:crypto";
import { ApiError } from "../../base/api-error.ts";
import type { Caller, Identity } from "../../base/caller.ts";
import type { SecretBox } from "../../base/secret-box.ts";
import { UserError } from "../../base/user-error.ts";
import type { FollowedTable } from "../../store/followed-table.ts";
import { Errands } from "./errands.ts";
import type { Ending, FileJob } from "./messages.ts";
import { checkControl, mayControl, type OwnedParts, ownerOf } from "./owners.ts";
import { PlacedJobs } from "./placed-jobs.ts";
import { jobMaker, type SavedPipeline as Saved, sealText } from "./saved-pipeline.ts";
import { type Condition, idleCondition, outcomeOf, type PipelineReport, SupervisedJob } from "./supervised-job.ts";
import { WorkerHost } from "./worker-host.ts";

export type NewPipeline = Pick<FileJob, "fileName" | "text" | "fullRefresh"> & { readonly folder?: string };

interface SavedParts extends OwnedParts {
  readonly records: FollowedTable;
  readonly secrets: SecretBox;
  /** For a user who is no admin. */
  readonly maxPerUser: number;
}

function reportOf(name: string, { owner, destination, state, outcome }: Saved, ifRunning: Condition): PipelineReport {
  const condition = state === "running" ? ifRunning : idleCondition(state, outcome);
  return { name, kind: "file", owner: owner.name, destination, ...condition };
}

/**
 * The pipeline files that the cluster runs, each in a process of its own and with the rights of the user who added it.
 * Any broker changes a pipeline's record, and the one that it is placed on acts on that.
 */
export class SavedPipelines {
  readonly #parts: SavedParts;
  readonly #errands: Errands;
  readonly #saved = new Map<string, Saved>();
  readonly #jobs: PlacedJobs<Saved>;
  #isClosed = false;

  constructor(parts: SavedParts) {
    this.#parts = parts;
    this.#errands = new Errands(parts);
    this.#jobs = new PlacedJobs(parts, {
      name: "pipeline",
      catchUp: () => parts.records.catchUp(),
      start: (name, saved) => this.#start(name, saved),
      afterStop: async (name, job) => {
        if (this.#saved.get(name)?.state === "paused")
          await this.#noteRest(name, job, "paused", ({ state }) => state === "paused");
      },
    });
    parts.records.follow((changes) => {
      for (const { key, value } of changes) {
        if (value === undefined) this.#saved.delete(key);
        else this.#saved.set(key, JSON.parse(value));
      }
      if (!this.#isClosed)
        void this.#jobs.keep(new Map([...this.#saved].filter(([, { state }]) => state === "running")));
    });
  }

  /**
   * Fails, storing nothing, wherever `korvet ingest --plan` would. The caller becomes the owner, also of a pipeline that
   * it replaces. Returns the notices of ignored options.
   */
  add(caller: Caller, name: string, { text, ...file }: NewPipeline, replaces: boolean): Promise<readonly string[]> {
    return this.#errands.during(caller, name, async () => {
      await this.#parts.records.catchUp();
      const old = this.#saved.get(name);
      if (old) checkControl(caller, name, old.owner);
      else this.#checkRoom(caller);
      if (old && !replaces) throw exists(`There is a pipeline ${name} already.`, "Give --replace, or another --name.");
      const { isAdmin: isByAdmin, id } = caller;
      const [owner, folder] = [{ id, name: caller.name }, isByAdmin ? file.folder : undefined];
      // Its replication slot stays its own under a new owner.
      const realm = old ? old.realm : isByAdmin ? undefined : id;
      const { secrets } = this.#parts;
      const draft = {
        ...file,
        sealedText: sealText(secrets, text, owner),
        owner,
        isByAdmin,
        folder,
        realm,
        runId: randomUUID(),
      };
      const ending = await this.#errands.run(
        jobMaker(secrets, "check", draft),
        name,
        ownerOf(this.#parts, owner),
        folder,
      );
      if (ending.kind !== "checked") throw errorOf(ending, caller);
      const { notices, ...checked } = ending.file;
      if (old && old.place !== checked.place) {
        throw exists(`Pipeline ${name} writes to ${old.destination}.`, "Remove it first, which also drops its slot.");
      }
      await this.#command(name, () => {
        this.#checkUnchanged(name, old);
        if (!old) this.#checkRoom(caller);
        const [rival] = [...this.#saved].find(([other, { place }]) => other !== name && place === checked.place) ?? [];
        if (rival === undefined) return { ...draft, ...checked, state: "running" };
        const fix = 'To feed it from two sources, give each file a "name:" of its own.';
        throw exists(`Pipeline ${rival} writes to ${checked.destination} already.`, fix);
      });
      this.#audit("pipeline.add", caller, name, checked.destination);
      return notices;
    });
  }

  async pause(caller: Caller, name: string): Promise<void> {
    const { isSettled } = await this.#command(name, () => {
      const saved = this.#named(caller, name);
      this.#errands.checkIdle(name);
      return saved.state === "running" ? { ...saved, state: "paused" } : saved;
    });
    if (!isSettled) throw new UserError(stillRunning(name), "Pause it again, to be sure that it has stopped.");
  }

  /** A load that has finished is made again, as a second `korvet ingest` would make it. */
  async resume(caller: Caller, name: string): Promise<void> {
    await this.#command(name, () => {
      const saved = this.#named(caller, name);
      this.#errands.checkIdle(name);
      const newRun = saved.state === "finished" && { runId: randomUUID(), fullRefresh: false };
      return { ...saved, ...newRun, state: "running" };
    });
  }

  /** If its source cannot be reached to drop its slot, the pipeline stays, paused, unless `force` is set. */
  async remove(caller: Caller, name: string, force: boolean): Promise<void> {
    await this.#parts.records.catchUp();
    const saved = this.#named(caller, name);
    await this.#errands.during(caller, name, async () => {
      const paused = await this.#command(name, () => {
        this.#checkUnchanged(name, saved);
        return { ...this.#named(caller, name), state: "paused" };
      });
      // A run that went on would make its slot again.
      if (!paused.isSettled && !force) throw new UserError(stillRunning(name), "Remove it again, or give --force.");
      // Its owner may be gone. A file gains nothing from the rights of an admin who removes it.
      const remover = { name: caller.name, current: () => ({ ...caller, isAdmin: caller.isAdmin && saved.isByAdmin }) };
      const ending = saved.followsChanges
        ? await this.#errands.run(jobMaker(this.#parts.secrets, "forget", saved), name, remover, saved.folder)
        : undefined;
      if (ending?.kind === "failed" && !force) {
        throw new UserError(
          `Pipeline ${name} is paused, but what it made in its source could not be removed. ${ending.problem}`,
          "Put that right and remove it again. Or give --force, and drop its replication slot by hand.",
        );
      }
      await this.#command(name, () => {
        this.#checkUnchanged(name, paused);
        return undefined;
      });
      this.#audit("pipeline.remove", caller, name, saved.destination);
    });
  }

  ownerOf(name: string): Identity | undefined {
    return this.#saved.get(name)?.owner;
  }

  usersChanged(): void {
    this.#jobs.usersChanged();
  }

  /** A finished load feeds nothing. */
  async pipelineFeeding(table: string): Promise<string | undefined> {
    await this.#parts.records.catchUp();
    const isFeeding = ({ feeds, state }: Saved): boolean => state !== "finished" && feeds.includes(table);
    return [...this.#saved].find(([, saved]) => isFeeding(saved))?.[0];
  }

  async reports(caller: Caller): Promise<PipelineReport[]> {
    const conditionOf = await this.#jobs.conditions();
    const visible = [...this.#saved].filter(([, { owner }]) => mayControl(caller, owner));
    return visible.map(([name, saved]) => reportOf(name, saved, conditionOf(name)));
  }

  /** Those that are placed on this broker, running or not. */
  reportsHere(): PipelineReport[] {
    const here = [...this.#saved].filter(([name]) => this.#jobs.isMine(name));
    return here.map(([name, saved]) => reportOf(name, saved, this.#jobs.conditionHere(name)));
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.#jobs.keep(new Map());
  }

  #named(caller: Caller, name: string): Saved {
    const saved = this.#saved.get(name);
    if (saved === undefined)
      throw new ApiError("PIPELINE_NOT_FOUND", `There is no pipeline ${name}.`, "`korvet pipelines list` shows them.");
    checkControl(caller, name, saved.owner);
    return saved;
  }

  #checkRoom(caller: Caller): void {
    const { maxPerUser } = this.#parts;
    const owned = [...this.#saved.values()].filter(({ owner }) => owner.id === caller.id);
    if (caller.isAdmin || owned.length < maxPerUser) return;
    const fix = "Remove one, or ask an admin to raise KORVET_PIPELINES_MAX_PER_USER.";
    throw new ApiError("RESOURCE_EXHAUSTED", `${caller.name} may have no more pipelines than ${maxPerUser}.`, fix);
  }

  #audit(action: string, { name: user }: Caller, name: string, destination: string): void {
    this.#parts.audit({ action, outcome: "allowed", user, resource: `pipeline:${name}`, detail: `to ${destination}` });
  }

  /** Errands keep out this broker's other commands, but not those that another broker takes. */
  #checkUnchanged(name: string, since: Pick<Saved, "commandId"> | undefined): void {
    if (this.#saved.get(name)?.commandId === since?.commandId) return;
    throw new ApiError("RESOURCE_EXHAUSTED", `Pipeline ${name} was changed meanwhile.`, "Look at it, and try again.");
  }

  /** Stores the pipeline's next record, and waits for the brokers to act on it. `next` may be asked more than once. */
  async #command(
    name: string,
    next: () => Omit<Saved, "commandId"> | undefined,
  ): Promise<{ commandId: string; isSettled: boolean }> {
    const commandId = randomUUID();
    await this.#parts.records.change(async (commit) => {
      const saved = next();
      await commit([{ key: name, value: saved && JSON.stringify({ ...saved, commandId }) }]);
    });
    return { commandId, isSettled: await this.#jobs.settled() };
  }

  #start(name: string, saved: Saved): SupervisedJob {
    const parts = { ...this.#parts, confirmTurn: this.#jobs.turnCheck(name) };
    const host = new WorkerHost(parts, ownerOf(parts, saved.owner), saved.folder);
    const job = new SupervisedJob(host, jobMaker(this.#parts.secrets, "run", saved), name, this.#parts);
    const isThisRun = ({ commandId }: Saved): boolean => commandId === saved.commandId;
    void job.ended.then(({ kind }) =>
      kind === "finished" ? this.#noteRest(name, job, "finished", isThisRun) : undefined,
    );
    return job;
  }

  async #noteRest(
    name: string,
    job: SupervisedJob,
    state: Saved["state"],
    applies: (saved: Saved) => boolean,
  ): Promise<void> {
    const outcome = outcomeOf(job.condition);
    try {
      await this.#parts.records.change(async (commit) => {
        const saved = this.#saved.get(name);
        if (saved && applies(saved)) await commit([{ key: name, value: JSON.stringify({ ...saved, state, outcome }) }]);
      });
    } catch (err) {
      this.#parts.logger.error({ err, pipeline: name }, `Could not note that a pipeline has ${state}`);
    }
  }
}

const stillRunning = (name: string): string =>
  `Pipeline ${name} is paused, but a broker that may run it did not answer.`;

const exists = (problem: string, fix: string): ApiError => new ApiError("PIPELINE_ALREADY_EXISTS", problem, fix);

function errorOf(ending: Ending, { isAdmin }: Caller): UserError {
  const { problem = "The check was stopped.", fix = "", isDenial } = ending.kind === "failed" ? ending : {};
  if (isDenial) return new ApiError("PERMISSION_DENIED", problem, fix);
  const note = isAdmin ? "The server reads the file with its own variables and files." : "";
  return new UserError(problem, `${fix} ${note}`.trim() || "Put that right, and add it again.");
}
