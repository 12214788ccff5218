// The constants that a column's bounds can be compared with.
import { quoteText } from "../../delta/duck-text.ts";
import { decimalOf, type PrimitiveType } from "../../delta/schema.ts";
import type { TreeNode } from "./syntax-tree.ts";

interface Constant {
  /** `text` is a bare string, which takes the type of what it is compared with. */
  readonly kind: string;
  readonly sql: string;
}

const TIMES = ["DATE", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE"];

/**
 * The nodes as SQL, if DuckDB compares each with a column of that type in the column's own order. It does not for
 * `text_column = 5`, where it casts the column. Constants of mixed kinds would change each other's types.
 */
export function constantsFor(type: PrimitiveType, nodes: readonly (TreeNode | undefined)[]): string[] | undefined {
  const constants = nodes.map(constantOf);
  const kind = constants[0]?.kind ?? "";
  if (!kindsFor(type).includes(kind)) return undefined;
  const texts = constants.flatMap((constant) => (constant?.kind === kind ? constant.sql : []));
  return texts.length === nodes.length ? texts : undefined;
}

function kindsFor(type: PrimitiveType): readonly string[] {
  if (["byte", "short", "integer", "long"].includes(type) || decimalOf(type)) return ["text", "number"];
  if (["date", "timestamp", "timestamp_ntz"].includes(type)) return ["text", ...TIMES];
  if (type === "boolean") return ["text", "BOOLEAN"];
  return type === "string" ? ["text"] : [];
}

function constantOf(node: TreeNode | undefined): Constant | undefined {
  if (node?.type === "OPERATOR_CAST" && !node.try_cast) {
    const kind = node.cast_type?.id ?? "";
    const inner = constantOf(node.child);
    const isKnown = inner?.kind === "text" && [...TIMES, "BOOLEAN"].includes(kind);
    return isKnown ? { kind, sql: `CAST(${inner.sql} AS ${kind})` } : undefined;
  }
  if (node?.type !== "VALUE_CONSTANT" || !node.value) return undefined;
  const { type, value } = node.value;
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  if (type.id === "VARCHAR") return { kind: "text", sql: quoteText(String(value)) };
  if (type.id === "INTEGER" || type.id === "BIGINT") return { kind: "number", sql: String(value) };
  if (type.id !== "DECIMAL") return undefined;
  const scale = type.type_info?.scale ?? 0;
  const sql = String(value).replace(/\d+/, (unscaled) => {
    const digits = unscaled.padStart(scale + 1, "0");
    return `${digits.slice(0, digits.length - scale)}.${digits.slice(digits.length - scale)}`;
  });
  return { kind: "number", sql };
}
