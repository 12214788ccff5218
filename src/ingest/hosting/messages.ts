// What the server and the processes that run its pipelines say to each other.
import type { Identity } from "../../base/caller.ts";
import type { Landing } from "../../base/landing.ts";
import type { Logger } from "../../base/logger.ts";
import type { TableAccess } from "../../catalog/table-access.ts";
import type { RunStatus } from "../engine/status.ts";
import type { LocalBroker, Schemas } from "../source.ts";

/** A topic and its `delta.*` configs. */
export interface TopicJob extends Omit<Landing, "holdMaxBytes"> {
  readonly kind: "topic";
  readonly topic: string;
  readonly topicId: string;
  readonly owner: Identity;
}

export interface FileJob {
  /** `check` goes as far as `--plan` does. `forget` removes what the pipeline made in its source. */
  readonly kind: "run" | "check" | "forget";
  readonly fileName: string;
  readonly text: string;
  /** See Surroundings. */
  readonly realm: string | undefined;
  readonly runId: string;
  readonly fullRefresh: boolean;
}

export type Job = TopicJob | FileJob;

export type Variables = Readonly<Record<string, string | undefined>>;

export interface CheckedFile {
  /** Where the position is kept: no two pipelines may share this. */
  readonly place: string;
  readonly destination: string;
  /** The tables of the catalog that it writes. */
  readonly feeds: readonly string[];
  readonly followsChanges: boolean;
  readonly notices: readonly string[];
}

export type Ending =
  | { readonly kind: "finished" | "stopped" }
  | { readonly kind: "checked"; readonly file: CheckedFile }
  /** After a `final` failure only a person may start the job again. */
  | {
      readonly kind: "failed";
      readonly problem: string;
      readonly fix?: string;
      readonly isFinal?: boolean;
      /** The owner lacks a right. */
      readonly isDenial?: boolean;
    };

export interface JobStatus extends Omit<RunStatus, "tables"> {
  readonly tables: readonly Omit<RunStatus["tables"][number], "position">[];
  /** For a topic: by partition, the offset below which the table has every record. */
  readonly landedOffsets?: Readonly<Record<number, number>>;
}

export interface WorkerSettings {
  readonly memoryBytes: number | undefined;
}

/** What a job may ask of the server, which answers by the rights that the job's owner has at that moment. */
export interface Favours extends TableAccess, Required<Schemas> {
  localBroker(): Promise<LocalBroker>;
  /** Rejects if the job has moved to another broker. */
  confirmTurn(): Promise<void>;
}

export interface Question {
  readonly favour: keyof Favours;
  readonly args: readonly unknown[];
}

export interface Answer {
  readonly value?: unknown;
  /** `fix` is set for a UserError, and `code` for an ApiError. */
  readonly failure?: { readonly problem: string; readonly fix?: string; readonly code?: string };
  /** The server's own way into storage, for a process that started without it and now needs it. */
  readonly storageVariables?: Variables;
}

export type ToWorker =
  /** `variables` are those that a file names. Without them, the job may use nothing of the server's machine. */
  | { readonly type: "start"; readonly id: number; readonly job: Job; readonly variables?: Variables }
  | { readonly type: "stop" | "hurry"; readonly id: number }
  | ({ readonly type: "answer"; readonly id: number; readonly asked: number } & Answer);

export type FromWorker =
  | { readonly type: "status"; readonly id: number; readonly status: JobStatus }
  | { readonly type: "ended"; readonly id: number; readonly ending: Ending }
  | { readonly type: "log"; readonly id: number; readonly level: keyof Logger; readonly message: string }
  | ({ readonly type: "question"; readonly id: number; readonly asked: number } & Question);
