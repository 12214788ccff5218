// How much of a table one mention of it needs.
import type { AddFile } from "../../delta/table.ts";
import { liveRows, type OpenTable } from "../open-table.ts";
import type { Reference } from "./references.ts";
import { filesThatMayMatch } from "./skipping.ts";
import type { TreeNode } from "./syntax-tree.ts";

/** Whether the table's rows are only counted, so that any rows of that number will do. */
export function onlyCounts(reference: Reference): boolean {
  const select = plainSelect(reference);
  if (!select || !takesRowsAsTheyAre(select) || select.modifiers?.length) return false;
  return (select.select_list ?? []).every(
    ({ type, function_name, filter }) => type === "FUNCTION" && function_name === "count_star" && !filter,
  );
}

/** With these files, or with any more, the query gives what it would with all. */
export async function filesNeeded(table: OpenTable, reference: Reference): Promise<readonly AddFile[]> {
  const { files } = table.snapshot;
  const select = plainSelect(reference);
  if (!select) return files;
  if (select.where_clause) return filesThatMayMatch(table, reference.alias, select.where_clause);
  let missing = rowsWanted(select);
  if (missing === Infinity) return files;
  return files.filter((file) => {
    if (missing <= 0) return false;
    missing -= liveRows([file]) ?? 0;
    return true;
  });
}

/** A sample is drawn before the filter, and `t(a, b)` gives columns each other's names. */
function plainSelect({ select, node }: Reference): TreeNode | undefined {
  return select?.sample || node.sample || node.column_name_alias?.length ? undefined : select;
}

function takesRowsAsTheyAre({ where_clause, group_sets, aggregate_handling, having, qualify }: TreeNode): boolean {
  return !where_clause && !group_sets?.length && aggregate_handling === "STANDARD_HANDLING" && !having && !qualify;
}

/** Any function might be an aggregate, or `unnest`, so only columns may be selected. */
function rowsWanted(select: TreeNode): number {
  const [modifier, another] = select.modifiers ?? [];
  const selectsColumns = (select.select_list ?? []).every(
    ({ type, replace_list }) => type === "COLUMN_REF" || (type === "STAR" && !replace_list?.length),
  );
  if (modifier?.type !== "LIMIT_MODIFIER" || another || !selectsColumns || !takesRowsAsTheyAre(select)) return Infinity;
  return countIn(modifier.limit) + (modifier.offset ? countIn(modifier.offset) : 0);
}

function countIn(node: TreeNode | null | undefined): number {
  const constant = node?.type === "VALUE_CONSTANT" ? node.value : undefined;
  return constant?.type.id === "INTEGER" && !constant.is_null ? Number(constant.value) : Infinity;
}
