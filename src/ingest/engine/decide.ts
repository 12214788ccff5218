// What a run does with a table, given what earlier runs left in it.
import { UserError } from "../../base/user-error.ts";
import type { Pipeline } from "../pipeline.ts";
import type { Source } from "../source.ts";
import type { Lane } from "./lane.ts";
import type { LoadRecord } from "./progress.ts";

export interface RunIntent {
  readonly runId: string;
  readonly fullRefresh: boolean;
}

/** What comes before following, if the source is followed at all. */
export type FirstStep =
  | { readonly kind: "nothing" }
  | { readonly kind: "load"; readonly replaces: boolean; readonly resumes: LoadRecord | undefined }
  /** Reads a stream from its start to its present end, and swaps that in. */
  | { readonly kind: "replay" };

type Rules = Pick<Pipeline, "mode" | "merges">;

const REFRESH = "Run it with --full-refresh to load everything again in place of the table's rows";

/** The load that this run takes up, if any. `--full-refresh` is the way out of one that cannot go on. */
function resumable({ interrupted }: Lane, source: Source, rules: Rules, run: RunIntent): LoadRecord | undefined {
  if (interrupted === undefined || interrupted.runId === run.runId) return interrupted;
  if (run.fullRefresh) return undefined;
  const replaces = rules.mode === "overwrite";
  // The changes behind the old rows are gone once a refresh has begun, so it must be finished.
  return interrupted.replaces === replaces || source.follow ? interrupted : undefined;
}

/** A run that takes up a load goes on under that load's id, so that the tables which it finished are left alone. */
export function runIdFor(lanes: readonly Lane[], source: Source, rules: Rules, run: RunIntent): string {
  return lanes.map((lane) => resumable(lane, source, rules, run)).find(Boolean)?.runId ?? run.runId;
}

export function firstStep(lane: Lane, source: Source, rules: Rules, run: RunIntent): FirstStep {
  const { progress, outlet } = lane;
  const resumes = resumable(lane, source, rules, run);
  if (resumes) return { kind: "load", replaces: resumes.replaces, resumes };

  const refreshes = run.fullRefresh && progress?.runId !== run.runId;
  if (!refreshes && progress?.position !== undefined) {
    checkSameSource(lane, source);
    return { kind: "nothing" };
  }
  const replaces = refreshes || rules.mode === "overwrite";
  if (!source.load) return { kind: replaces ? "replay" : "nothing" };
  if (progress?.runId === run.runId && !source.follow) return { kind: "nothing" };

  const mayAdd = rules.mode === "append" || (rules.merges && !source.follow);
  // A topic cannot show its rows, but its totals tell of them.
  const hasRows = outlet.hasRows || Boolean(progress?.rows);
  if (!replaces && !mayAdd && hasRows) throw source.follow ? rowsInTheWay(lane) : secondLoad(lane);
  return { kind: "load", replaces, resumes: undefined };
}

function checkSameSource({ progress, outlet, table }: Lane, source: Source): void {
  if (progress?.identity === table.identity && source.follow) return;
  const now = `${table.identity}${source.follow ? "" : ", without its changes"}`;
  throw new UserError(
    `${outlet.description} holds a position in ${progress?.identity}, but the pipeline now reads ${now}.`,
    `${REFRESH}. To add this source to the same table, give the pipeline a "name:" of its own.`,
  );
}

function secondLoad({ progress, outlet }: Lane): UserError {
  return new UserError(
    `${outlet.description} ${progress ? "has been loaded already" : "has rows already"}, and loading again could double its rows.`,
    'Say in the sink what a second run does: "mode: overwrite" replaces the rows, "mergeKeys: [id]" updates them by key, and "mode: append" adds to them. To replace them just once, run it with --full-refresh.',
  );
}

function rowsInTheWay({ outlet }: Lane): UserError {
  return new UserError(
    `${outlet.description} has rows already, and no position from which to follow their changes.`,
    `${REFRESH}, or write "mode: append" in the sink to keep the rows that the source lacks.`,
  );
}
