// Whether a draft may follow the commits that others have made since it was worked out.
import { UserError } from "../../base/user-error.ts";
import type { Draft } from "../table.ts";
import { appIdOf } from "./bookmarks.ts";
import type { Commit } from "./log-files.ts";
import { fileId } from "./table-state.ts";

/** The reason why not, if there is one. */
export function conflictWith(commits: readonly Commit[], draft: Draft): string | undefined {
  if (commits.length === 0) return undefined;
  const appId = draft.bookmark && appIdOf(draft.bookmark.name);
  const removed = new Set(draft.removed.map(fileId));
  for (const { version, actions } of commits) {
    for (const { protocol, metaData, txn, add, remove } of actions) {
      if (protocol) return `version ${version} changed the table's protocol`;
      if (metaData) return `version ${version} changed the table's columns or properties`;
      if (txn && txn.appId === appId) return `version ${version} moved the position of this pipeline`;
      if (remove && removed.has(fileId(remove))) return `version ${version} removed ${remove.path}`;
      const file = add ?? remove;
      if (draft.readsTable && file && file.dataChange !== false) return `version ${version} changed the table's rows`;
    }
  }
  return undefined;
}

/** Starting again accepts what the other engine has written, so that is for a person to do. */
export class UnsafeRivalError extends UserError {}

const ONE_WRITER =
  "On S3, Spark and Databricks do not commit with conditional puts, so they can overwrite Korvet's commits.";

/** For S3. Stops at the sign of a writer at work that is not known to use conditional puts. */
export function refuseUnsafeRivals(commits: readonly Commit[], url: string): void {
  for (const { version, actions } of commits) {
    const info = actions.find((action) => action.commitInfo)?.commitInfo;
    const engine = [info?.engineInfo, info?.clientVersion].find((name) => typeof name === "string");
    if (engine && /^(Korvet|delta-rs)/.test(engine)) continue;
    throw new UnsafeRivalError(
      `Version ${version} of ${url} was written by ${engine ?? "an unnamed engine"} while Korvet was writing to the table. ${ONE_WRITER}`,
      "Let one of them write at a time: stop the other writer, OPTIMIZE and VACUUM jobs included, and start the pipeline again.",
    );
  }
}

export function overwrittenError(version: number, url: string): UserError {
  return new UnsafeRivalError(
    `Another engine has overwritten version ${version} of ${url}, which Korvet had committed. ${ONE_WRITER}`,
    "Stop the other writer and start the pipeline again: it goes on from the position that the table has now. If the source no longer has those rows, run it with --full-refresh.",
  );
}
