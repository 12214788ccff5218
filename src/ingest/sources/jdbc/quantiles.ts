// Values that split a table's rows evenly, however skewed they are.
import { boundText, parseBound } from "./bounds.ts";
import type { CutKind } from "./column-types.ts";
import { selectSql } from "./columns.ts";
import type { CutColumn } from "./cut-column.ts";
import { type Dialect, PLAIN_NUMBER, type Session } from "./dialect.ts";
import type { JdbcTable } from "./tables.ts";

const MIN_SAMPLE_ROWS = 100_000;
const SAMPLE_ROWS_PER_CHUNK = 1000;

/**
 * Whether the text can be printed, stored and put in a literal, and still be the same value. The length is far below
 * the point from which MySQL's sorts stop comparing.
 */
export function isPlainCut(kind: CutColumn["kind"], text: string): boolean {
  if (kind === "text") return /^[^\p{Cc}\p{Cs}\uFFFD]{1,200}$/u.test(text);
  return (kind === "binary" ? /^([\da-f]{2}){1,200}$/ : /^[\d.: -]+$/).test(text);
}

/** Chunks cover every row once as long as the cuts rise. What does not, or is no plain value, is left out. */
export async function quantiles(
  dialect: Dialect,
  session: Session,
  { relation: { prefix, from }, stored }: JdbcTable,
  { column, kind }: CutColumn,
  count: number,
): Promise<string[]> {
  if (count <= 1) return [];
  const name = dialect.quoteName(column.name);
  const fraction = Math.max(MIN_SAMPLE_ROWS, count * SAMPLE_ROWS_PER_CHUNK) / (stored?.rowCount ?? 0);
  const tiles = `(SELECT ${name} AS v, NTILE(${count}) OVER (ORDER BY ${name}) AS tile
    FROM ${fraction < 0.5 ? dialect.sample(from, name, fraction) : from} WHERE ${name} IS NOT NULL) tiles`;

  if (kind === "text" || kind === "binary") {
    // Only the database knows the column's collation, so its order stands. PostgreSQL has no MIN of a UUID.
    const rows = await session.query(`${prefix}SELECT v FROM (
      SELECT v, tile, ROW_NUMBER() OVER (PARTITION BY tile ORDER BY v) AS place FROM ${tiles}
    ) places WHERE place = 1 ORDER BY tile`);
    const texts = new Set(rows.map(([text]) => (text ?? "").slice(kind === "binary" ? "\\x".length : 0)));
    return [...texts].slice(1).filter((text) => isPlainCut(kind, text));
  }

  const rows = await session.query(
    `${prefix}SELECT ${selectSql(column, "MIN(v)")} FROM ${tiles} GROUP BY tile ORDER BY tile`,
  );
  const cuts: string[] = [];
  const order = (text: string): number | string => (kind === "number" ? Number(text) : text);
  for (const [text] of rows) {
    const [cut, last] = [plainValue(kind, text ?? ""), cuts.at(-1)];
    if (cut !== undefined && (last === undefined || order(cut) > order(last))) cuts.push(cut);
  }
  return cuts.slice(1);
}

function plainValue(kind: CutKind, text: string): string | undefined {
  if (kind === "number") return PLAIN_NUMBER.test(text) ? text : undefined;
  const value = parseBound(kind, text);
  const plain = value === undefined ? "" : boundText(kind, value);
  return /^(?!0000)\d{4}-/.test(plain) ? plain : undefined;
}
