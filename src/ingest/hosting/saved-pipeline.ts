import type { Identity } from "../../base/caller.ts";
import type { SecretBox } from "../../base/secret-box.ts";
import type { CheckedFile, FileJob } from "./messages.ts";
import type { Outcome } from "./supervised-job.ts";

/** A pipeline file as the server keeps it. Variables are filled in at each start, and their values are never stored. */
export interface KeptFile extends Omit<FileJob, "kind" | "text"> {
  /** The text may hold a password. */
  readonly sealedText: string;
  readonly owner: Identity;
  /** Whether its owner was an admin when it was added. */
  readonly isByAdmin: boolean;
  /** What its relative paths start from. */
  readonly folder: string | undefined;
}

export interface SavedPipeline extends KeptFile, Omit<CheckedFile, "notices"> {
  readonly state: "running" | "paused" | "finished";
  /** New with each command, so that whichever broker runs the pipeline starts it afresh. */
  readonly commandId: string;
  /** As of when it last came to rest. */
  readonly outcome?: Outcome;
}

const purposeOf = (owner: Identity): string => `pipeline of ${owner.id}`;

export const sealText = (secrets: SecretBox, text: string, owner: Identity): string =>
  secrets.seal(text, purposeOf(owner));

/** The text is opened at each start, so that a wrong key stops the pipeline and not the server. */
export function jobMaker(secrets: SecretBox, kind: FileJob["kind"], file: KeptFile): () => FileJob {
  const { fileName, sealedText, owner, realm, runId, fullRefresh } = file;
  return () => ({ kind, fileName, text: secrets.open(sealedText, purposeOf(owner)), realm, runId, fullRefresh });
}
