// Leaves out the files in which no row can pass a WHERE. DuckDB judges the bounds, so that its casts are the query's.
import { statsOf } from "../../delta/data/file-stats.ts";
import { isPartitionColumn, partitionValue } from "../../delta/data/partitions.ts";
import { duckType, quoteText } from "../../delta/duck-text.ts";
import type { PrimitiveType, StructType } from "../../delta/schema.ts";
import type { AddFile } from "../../delta/table.ts";
import type { OpenTable } from "../open-table.ts";
import { constantsFor } from "./constants.ts";
import { partitionFacts, statsFacts } from "./file-facts.ts";
import type { TreeNode } from "./syntax-tree.ts";

interface Column {
  readonly name: string;
  readonly type: PrimitiveType;
  /** SQL for its ColumnFacts. */
  readonly facts: string;
}

type Comparison = "=" | "<" | "<=" | ">" | ">=";

/** Each with what it becomes when its sides are swapped. */
const COMPARISONS = new Map<string | undefined, readonly [Comparison, Comparison]>([
  ["COMPARE_EQUAL", ["=", "="]],
  ["COMPARE_LESSTHAN", ["<", ">"]],
  ["COMPARE_LESSTHANOREQUALTO", ["<=", ">="]],
  ["COMPARE_GREATERTHAN", [">", "<"]],
  ["COMPARE_GREATERTHANOREQUALTO", [">=", "<="]],
]);

const MAX_LISTED_VALUES = 200;
const UNKNOWN = "true";
const FACTS_SHAPE = { min: "VARCHAR", max: "VARCHAR", mayHaveNulls: "BOOLEAN", mayHaveValues: "BOOLEAN" };

export async function filesThatMayMatch(table: OpenTable, alias: string, where: TreeNode): Promise<readonly AddFile[]> {
  const { definition, files } = table.snapshot;
  const columns: Column[] = [];
  const condition = mayMatch(where, (node) => {
    const found = columnNamed(definition.schema, alias, node);
    if (!found) return undefined;
    const known = columns.find(({ name }) => name === found.name);
    if (!known) columns.push({ ...found, facts: `facts[${columns.length + 1}]` });
    return known ?? columns.at(-1);
  });
  if (columns.length === 0) return files;

  const facts = files.map((file) => {
    const stats = statsOf(file);
    return columns.map(({ name, type }) =>
      isPartitionColumn(definition, name) ? partitionFacts(partitionValue(file, name)) : statsFacts(stats, name, type),
    );
  });
  const list = `from_json(${quoteText(JSON.stringify(facts))}, ${quoteText(JSON.stringify([[FACTS_SHAPE]]))})`;
  const verdicts = await table.site.duck
    .all<{ skips: boolean }>(`SELECT (${condition}) IS FALSE AS skips FROM (SELECT unnest(${list}) AS facts)`)
    // A constant or a bound that does not cast proves nothing. If it is the query's fault, the query will say so.
    .catch(() => []);
  return files.filter((_, index) => !verdicts[index]?.skips);
}

/** DuckDB ignores the case of ASCII letters only. */
const folded = (name: string): string => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

function columnNamed({ fields }: StructType, alias: string, node?: TreeNode): Omit<Column, "facts"> | undefined {
  const names = node?.type === "COLUMN_REF" ? (node.column_names ?? []).map(folded) : [];
  const wanted = names.pop();
  if (names.length > 1 || names.some((qualifier) => qualifier !== folded(alias))) return undefined;
  const field = fields.find(({ name }) => folded(name) === wanted);
  return typeof field?.type === "string" ? { name: field.name, type: field.type } : undefined;
}

/** SQL that is false for a file only if `node` is true for none of its rows. */
function mayMatch(node: TreeNode, columnOf: (node: TreeNode | undefined) => Column | undefined): string {
  const { type, children = [] } = node;
  const compared = (
    subject: TreeNode | undefined,
    others: readonly (TreeNode | undefined)[],
    combine: (tests: ((comparison: Comparison) => string)[]) => string | undefined,
  ): string | undefined => {
    const column = columnOf(subject);
    const constants = column && constantsFor(column.type, others);
    if (!column || !constants) return undefined;
    const tests = constants.map((constant) => (comparison: Comparison) => mayHold(column, comparison, constant));
    return `(${column.facts}.mayHaveValues AND (${combine(tests)}))`;
  };

  switch (type) {
    case "CONJUNCTION_AND":
    case "CONJUNCTION_OR":
      return `(${children.map((child) => mayMatch(child, columnOf)).join(type === "CONJUNCTION_OR" ? " OR " : " AND ")})`;
    case "OPERATOR_IS_NULL":
    case "OPERATOR_IS_NOT_NULL": {
      const column = columnOf(children[0]);
      return column ? `${column.facts}.${type === "OPERATOR_IS_NULL" ? "mayHaveNulls" : "mayHaveValues"}` : UNKNOWN;
    }
    case "COMPARE_IN": {
      const [subject, ...values] = children;
      if (values.length > MAX_LISTED_VALUES) return UNKNOWN;
      return compared(subject, values, (tests) => tests.map((test) => test("=")).join(" OR ")) ?? UNKNOWN;
    }
    case "COMPARE_BETWEEN":
      return (
        compared(node.input, [node.lower, node.upper], ([low, high]) => `${low?.(">=")} AND ${high?.("<=")}`) ?? UNKNOWN
      );
    default: {
      const [comparison, swapped] = COMPARISONS.get(type) ?? [];
      if (!comparison || !swapped) return UNKNOWN;
      return (
        compared(node.left, [node.right], ([test]) => test?.(comparison)) ??
        compared(node.right, [node.left], ([test]) => test?.(swapped)) ??
        UNKNOWN
      );
    }
  }
}

/** NULL where the bound is unknown. */
function mayHold(column: Column, comparison: Comparison, constant: string): string {
  const { type, facts } = column;
  const bound = (side: "min" | "max"): string => {
    const slack = type.startsWith("timestamp") ? ` ${side === "min" ? "-" : "+"} INTERVAL 1 MILLISECOND` : "";
    return `(CAST(${facts}.${side} AS ${duckType(type)})${slack})`;
  };
  if (comparison === "=") return `(${mayHold(column, "<=", constant)} AND ${mayHold(column, ">=", constant)})`;
  if (comparison.startsWith("<")) return `${bound("min")} ${comparison} ${constant}`;
  const goesOn = type === "string" ? ` OR starts_with(${constant}, ${facts}.max)` : "";
  return `(${bound("max")} ${comparison} ${constant}${goesOn})`;
}
