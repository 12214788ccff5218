import type { ChildProcess } from "node:child_process";
import type { Caller } from "../../base/caller.ts";
import { sendTo, stderrTail } from "../../base/child.ts";
import { type Clock, waitAtMost } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import type { Logger } from "../../base/logger.ts";
import { UserError } from "../../base/user-error.ts";
import { variablesIn } from "../definition/variables.ts";
import { JobRights, type RightsParts } from "./job-rights.ts";
import type { Ending, FromWorker, Job, JobStatus, ToWorker } from "./messages.ts";

export interface HostParts extends RightsParts {
  /**
   * Starts a process that runs a Worker, with an IPC channel and a pipe for stderr. Only with `machine` does it get the
   * server's identity in a cloud, and a working folder.
   */
  readonly spawn: (machine: { readonly folder: string | undefined } | undefined) => ChildProcess;
  readonly variable: (name: string) => string | undefined;
  readonly clock: Clock;
  readonly logger: Logger;
}

export interface Owner {
  readonly name: string;
  /** `undefined` once the user is deleted. */
  current(): Caller | undefined;
}

export interface RunningJob {
  /** Never rejects. */
  readonly ended: Promise<Ending>;
  hurry(): void;
  /** Lets the job commit what it has gathered, for a while. */
  stop(): Promise<void>;
}

interface Listener {
  readonly label: string;
  readonly onStatus: (status: JobStatus) => void;
  readonly rights: JobRights;
  readonly end: (ending: Ending) => void;
}

const STOP_GRACE_MS = 10_000;

const send: (child: ChildProcess, message: ToWorker) => void = sendTo;

/**
 * The server's end of a worker process, which lives while it has jobs. They are all one user's, and its death fails
 * them all and nothing else.
 */
export class WorkerHost {
  readonly #parts: HostParts;
  readonly #owner: Owner;
  readonly #folder: string | undefined;
  readonly #listeners = new Map<number, Listener>();
  #child: ChildProcess | undefined;
  /** Whether the process was started for an admin. */
  #hasMachine = false;
  #jobsStarted = 0;

  constructor(parts: HostParts, owner: Owner, folder?: string) {
    this.#parts = parts;
    this.#owner = owner;
    this.#folder = folder;
  }

  /** `label` names the job in the log. */
  start(jobOf: () => Job, label: string, onStatus: Listener["onStatus"] = () => {}): RunningJob {
    const owner = this.#owner.current();
    if (owner === undefined) return endedJob(this.#orphaned());
    let job: Job;
    try {
      job = jobOf();
      this.#child ??= this.#spawn(owner.isAdmin);
    } catch (error) {
      const isExplained = error instanceof UserError;
      return endedJob(
        isExplained ? { kind: "failed", problem: error.message, fix: error.fix } : failure(this.#notStarted(error)),
      );
    }
    const child = this.#child;
    const id = ++this.#jobsStarted;
    const rights = new JobRights(this.#parts, label);
    const ended = new Promise<Ending>((end) => this.#listeners.set(id, { label, onStatus, rights, end }));
    const names = job.kind === "topic" ? [] : variablesIn(job.text);
    const variables = this.#hasMachine
      ? Object.fromEntries(names.map((name) => [name, this.#parts.variable(name)]))
      : undefined;
    send(child, { type: "start", id, job, variables });
    return {
      ended,
      hurry: () => send(child, { type: "hurry", id }),
      stop: async () => {
        send(child, { type: "stop", id });
        await waitAtMost(this.#parts.clock, STOP_GRACE_MS, ended);
        if (this.#listeners.has(id)) child.kill("SIGKILL");
        await ended;
      },
    };
  }

  /** Ends the process, with no last commit, if its owner is deleted or is no longer the admin that it was started for. */
  checkOwner(): Caller | undefined {
    const owner = this.#owner.current();
    if (owner && (owner.isAdmin || !this.#hasMachine)) return owner;
    const problem = `Its owner, ${this.#owner.name}, is no longer an admin.`;
    this.abandon(owner ? { kind: "failed", problem } : this.#orphaned());
    return undefined;
  }

  /** Ends all jobs so, and with them the process. */
  abandon(ending: Ending): void {
    for (const id of this.#listeners.keys()) this.#end(id, ending);
  }

  #orphaned(): Ending {
    const fix = "An admin can take it over: add its file again with --replace or, for a topic, set delta.table again.";
    return { kind: "failed", problem: `Its owner, ${this.#owner.name}, has been deleted.`, fix, isFinal: true };
  }

  #spawn(hasMachine: boolean): ChildProcess {
    const child = this.#parts.spawn(hasMachine ? { folder: this.#folder } : undefined);
    this.#hasMachine = hasMachine;
    const stderr = stderrTail(child);
    child.on("message", (message: FromWorker) => this.#receive(child, message));
    const died = (how: string): void => {
      if (this.#child !== child) return;
      this.#child = undefined;
      if (stderr() !== "") this.#parts.logger.error({ stderr: stderr() }, "A pipeline's process left this behind");
      this.abandon(failure(how));
    };
    child.on("error", (error) => died(this.#notStarted(error)));
    child.on("close", (code, signal) => died(signal ? `was ended by ${signal}` : `exited with ${code}`));
    return child;
  }

  #notStarted(error: unknown): string {
    return `could not start in ${this.#folder ?? "the server's folder"}: ${messageOf(error)}`;
  }

  #receive(child: ChildProcess, message: FromWorker): void {
    const { id } = message;
    const listener = this.#listeners.get(id);
    switch (message.type) {
      case "status":
        return listener?.onStatus(message.status);
      case "log":
        return this.#parts.logger[message.level]({ pipeline: listener?.label }, message.message);
      case "ended":
        return this.#end(id, message.ending);
      case "question": {
        const owner = this.checkOwner();
        if (!owner || !listener) return;
        void listener.rights
          .answer(owner, message)
          .then((answer) => send(child, { type: "answer", id, asked: message.asked, ...answer }));
      }
    }
  }

  #end(id: number, ending: Ending): void {
    this.#listeners.get(id)?.rights.end();
    this.#listeners.get(id)?.end(ending);
    this.#listeners.delete(id);
    const child = this.#child;
    if (this.#listeners.size > 0 || child === undefined) return;
    this.#child = undefined;
    if (!child.connected) return;
    child.disconnect();
    // It leaves by itself, unless something like a user's pattern keeps its event loop busy.
    const cancel = this.#parts.clock.after(STOP_GRACE_MS, () => child.kill("SIGKILL"));
    child.once("exit", cancel);
  }
}

const endedJob = (ending: Ending): RunningJob => ({ ended: Promise.resolve(ending), hurry() {}, async stop() {} });

const failure = (how: string): Ending => ({ kind: "failed", problem: `Its process ${how}.` });
