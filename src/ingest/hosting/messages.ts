// What the server and the processes that run its pipelines say to each other.
import type { Logger } from "../../base/logger.ts";
import type { Address } from "../../client/address.ts";
import type { RunStatus } from "../engine/status.ts";

/** A topic and its `delta.*` configs. */
export interface TopicJob {
  readonly kind: "topic";
  readonly topic: string;
  readonly topicId: string;
  readonly table: string;
  readonly flushMs: number;
  readonly valueFormat: "json" | "raw";
  readonly schema: string | undefined;
  readonly mergeKeys: readonly string[];
  readonly partitionBy: readonly string[];
  readonly changeDataFeed: boolean;
  readonly deletionVectors: boolean;
}

export interface FileJob {
  /** `check` goes as far as `--plan` does. `forget` removes what the pipeline made in its source. */
  readonly kind: "run" | "check" | "forget";
  readonly fileName: string;
  readonly text: string;
  /** Those that the text names. */
  readonly variables: Readonly<Record<string, string | undefined>>;
  readonly runId: string;
  readonly fullRefresh: boolean;
}

export type Job = TopicJob | FileJob;

export interface CheckedFile {
  /** Where the position is kept: no two pipelines may share this. */
  readonly place: string;
  readonly destination: string;
  readonly feeds: string | undefined;
  readonly followsChanges: boolean;
  readonly notices: readonly string[];
}

export type Ending =
  | { readonly kind: "finished" | "stopped" }
  | { readonly kind: "checked"; readonly file: CheckedFile }
  /** After a `final` failure only a person may start the job again. */
  | { readonly kind: "failed"; readonly problem: string; readonly fix?: string; readonly isFinal?: boolean };

export interface JobStatus extends Omit<RunStatus, "tables"> {
  readonly tables: readonly Omit<RunStatus["tables"][number], "position">[];
  /** For a topic: by partition, the offset below which the table has every record. */
  readonly landedOffsets?: Readonly<Record<number, number>>;
}

export interface WorkerSettings {
  readonly broker: Address;
  readonly memoryBytes: number | undefined;
}

export type ToWorker =
  | { readonly type: "start"; readonly id: number; readonly job: Job }
  | { readonly type: "stop" | "hurry"; readonly id: number }
  | { readonly type: "located"; readonly id: number; readonly location?: string; readonly problem?: string };

export type FromWorker =
  | { readonly type: "status"; readonly id: number; readonly status: JobStatus }
  | { readonly type: "ended"; readonly id: number; readonly ending: Ending }
  | { readonly type: "log"; readonly id: number; readonly level: keyof Logger; readonly message: string }
  | { readonly type: "locate"; readonly id: number; readonly table: string; readonly create: boolean };
