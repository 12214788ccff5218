import { assert } from "../../base/assert.ts";
import { UserError } from "../../base/user-error.ts";
import type { Changes } from "../rows.ts";
import { fieldNamed, type StructField } from "../schema.ts";
import type { AddFile, Draft, Snapshot, TableDefinition, TableSite } from "../table.ts";
import { hasFeed } from "./change-feed.ts";
import { keyOfUri } from "./file-paths.ts";
import { applyPlan } from "./merging/apply-plan.ts";
import { feedOfPlan } from "./merging/feed.ts";
import type { Merge } from "./merging/job.ts";
import { latestChanges } from "./merging/latest-changes.ts";
import { planMerge } from "./merging/plan.ts";
import { type ReshapeOptions, reshape } from "./reshape.ts";
import { WorkTables } from "./work-tables.ts";

export interface MergeOptions extends ReshapeOptions {
  /** Whether the table's rows go first. */
  readonly truncates?: boolean | undefined;
}

/** Applies changes by key, as `ChangeColumn` describes them. It does not release them. */
export async function draftMerge(
  site: TableSite,
  base: Snapshot | undefined,
  definition: TableDefinition,
  changes: Changes,
  keys: readonly string[],
  options: MergeOptions = {},
): Promise<Draft> {
  assert(keys.length > 0, "a merge has a key");
  const keyFields = keys.map((name) => keyField(definition, changes, name));
  const stored = base?.files ?? [];
  const reshaped = base && !options.truncates ? await reshape(site, base, definition, options) : undefined;
  const files = options.truncates ? [] : (reshaped?.files ?? stored);
  const keepsFeed = hasFeed(definition) && !options.truncates && !reshaped?.changesRows;

  const { added, removed, changeFiles } = await WorkTables.during(site.duck, async (tables) => {
    if (changes.count === 0) return { added: [], removed: [], changeFiles: [] };
    const merge: Merge = { site, definition, keys: keyFields, files, tables };
    const plan = await planMerge(merge, await latestChanges(merge, changes));
    // A commit that only adds files is its own feed.
    const removesFiles = plan.touched.length > 0 || reshaped !== undefined;
    const changeFiles = keepsFeed && removesFiles ? await feedOfPlan(merge, plan) : [];
    return { ...(await applyPlan(merge, plan)), changeFiles };
  });

  const draft: Draft = { operation: "MERGE", definition, added, removed, changeFiles, readsTable: true };
  if (files === stored) return draft;
  await deleteSuperseded(site, removed, added);
  const replaced = new Set<AddFile>(removed);
  return { ...draft, added: [...files.filter((file) => !replaced.has(file)), ...added], removed: stored };
}

function keyField(definition: TableDefinition, changes: Changes, name: string): StructField {
  const column = fieldNamed(definition.schema, name);
  if (column && (changes.count === 0 || fieldNamed(changes.schema, name))) return column;
  const names = changes.schema.fields.map((field) => field.name).join(", ");
  throw new UserError(`The merge key ${name} is not a column of the new rows.`, `Choose keys from: ${names}.`);
}

/** Files that were reshaped and then rewritten by the merge never reach the log. */
async function deleteSuperseded(
  site: TableSite,
  removed: readonly AddFile[],
  added: readonly AddFile[],
): Promise<void> {
  const kept = new Set(added.map(({ path }) => path));
  const superseded = removed.filter(({ path }) => !kept.has(path));
  await site.objects.delete(superseded.map(({ path }) => keyOfUri(site.objects, path)));
}
