import type { ChildProcess } from "node:child_process";
import { type Clock, waitAtMost } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import type { Logger } from "../../base/logger.ts";
import type { Ending, FromWorker, Job, JobStatus, ToWorker } from "./messages.ts";

export interface HostParts {
  /** Starts a process that runs a Worker, in `folder` if one is given, with an IPC channel and a pipe for stderr. */
  readonly spawn: (folder: string | undefined) => ChildProcess;
  readonly locateTable: (name: string, create: boolean) => Promise<string | undefined>;
  readonly clock: Clock;
  readonly logger: Logger;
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
  readonly end: (ending: Ending) => void;
}

const STOP_GRACE_MS = 10_000;
const KEPT_STDERR_CHARS = 2000;

/** The server's end of a worker process, which lives while it has jobs. Its death fails them all, and nothing else. */
export class WorkerHost {
  readonly #parts: HostParts;
  readonly #folder: string | undefined;
  readonly #listeners = new Map<number, Listener>();
  #child: ChildProcess | undefined;
  #jobsStarted = 0;

  constructor(parts: HostParts, folder?: string) {
    this.#parts = parts;
    this.#folder = folder;
  }

  /** `label` names the job in the log. */
  start(job: Job, label: string, onStatus: Listener["onStatus"] = () => {}): RunningJob {
    try {
      this.#child ??= this.#spawn();
    } catch (error) {
      return { ended: Promise.resolve(failure(this.#notStarted(error))), hurry: () => {}, stop: async () => {} };
    }
    const child = this.#child;
    const id = ++this.#jobsStarted;
    const ended = new Promise<Ending>((end) => this.#listeners.set(id, { label, onStatus, end }));
    send(child, { type: "start", id, job });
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

  #spawn(): ChildProcess {
    const child = this.#parts.spawn(this.#folder);
    let stderr = "";
    child.stderr
      ?.setEncoding("utf8")
      .on("data", (text: string) => (stderr = (stderr + text).slice(-KEPT_STDERR_CHARS)));
    child.on("message", (message: FromWorker) => this.#receive(child, message));
    const died = (how: string): void => {
      if (this.#child !== child) return;
      this.#child = undefined;
      if (stderr !== "") this.#parts.logger.error({ stderr }, "A pipeline's process left this behind");
      for (const id of this.#listeners.keys()) this.#end(id, failure(how));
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
      case "locate":
        this.#parts.locateTable(message.table, message.create).then(
          (location) => send(child, { type: "located", id, location }),
          (error: unknown) => send(child, { type: "located", id, problem: messageOf(error) }),
        );
    }
  }

  #end(id: number, ending: Ending): void {
    this.#listeners.get(id)?.end(ending);
    this.#listeners.delete(id);
    if (this.#listeners.size > 0) return;
    if (this.#child?.connected) this.#child.disconnect();
    this.#child = undefined;
  }
}

const failure = (how: string): Ending => ({ kind: "failed", problem: `Its process ${how}.` });

/** A message to a process that has died is dropped: its death is reported by itself. */
function send(child: ChildProcess, message: ToWorker): void {
  if (child.connected) child.send(message, () => {});
}
