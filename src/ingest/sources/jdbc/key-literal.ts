import type { JdbcColumn } from "./columns.ts";
import { type Dialect, PLAIN_NUMBER } from "./dialect.ts";

/** The database's literal for a value of the column, from DuckDB's text of that value in UTC. */
export function keyLiteral(dialect: Dialect, { type: { type, cut, narrow } }: JdbcColumn, text: string): string {
  if (cut === "number") return PLAIN_NUMBER.test(text) ? text : dialect.literal("text", text);
  if (cut !== undefined) {
    const literal = dialect.literal(cut, text.replace(/\+00$/, ""));
    return narrow?.(literal) ?? literal;
  }
  if (type === "boolean") return dialect.literal("text", text === "true" ? "1" : "0");
  if (type !== "binary") return dialect.literal("text", text);
  const hex = text.replace(/\\x(..)|./gs, (char, escaped?: string) => escaped ?? Buffer.from(char).toString("hex"));
  return dialect.literal("binary", hex);
}
