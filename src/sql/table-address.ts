import { parseTableName, type TableName } from "../base/table-name.ts";
import { is, type Token } from "./tokens.ts";

/** How a statement says which table it means. */
export type TableAddress =
  | { readonly kind: "name"; readonly name: TableName }
  /** Without `delta.` before it, a path may also be that of a CSV, JSON or Parquet file. */
  | { readonly kind: "path"; readonly path: string; readonly mustBeDelta: boolean };

/** The parts of the dotted name that starts at `start`, and the index after it. */
export function dottedAt(tokens: readonly Token[], start: number): { parts: Token[]; end: number } {
  const parts: Token[] = [];
  for (let index = start; ; index += 2) {
    const token = tokens[index];
    if (!token || token.kind === "symbol") return { parts, end: Math.max(start, index - 1) };
    parts.push(token);
    if (!is(tokens[index + 1], ".")) return { parts, end: index + 1 };
  }
}

/** A schema may be called `delta`: delta.orders is a name, and delta.`orders` a path. */
export function addressOf(parts: readonly Token[]): TableAddress {
  const [first, second] = parts;
  if (parts.length === 2 && is(first, "DELTA") && second && second.kind !== "word") {
    return { kind: "path", path: second.value, mustBeDelta: true };
  }
  if (parts.length === 1 && first && (first.kind === "string" || first.value.includes("/"))) {
    return { kind: "path", path: first.value, mustBeDelta: false };
  }
  return { kind: "name", name: parseTableName(parts.map(({ value }) => value).join(".")) };
}
