// Where a table is cut into chunks, and the statement that reads each.
import { MIB } from "../../../base/units.ts";
import { boundText, parseBound } from "./bounds.ts";
import type { CutKind } from "./column-types.ts";
import { columnNamed, type JdbcColumn } from "./columns.ts";
import { type Dialect, PLAIN_NUMBER, type Session } from "./dialect.ts";
import type { JdbcOptions } from "./jdbc-options.ts";
import { parseName } from "./relation.ts";
import { sparkCuts } from "./spark-cuts.ts";
import type { JdbcTable } from "./tables.ts";

const MAX_CONNECTIONS = 16;
/** The most that an interruption costs on each connection, as the table's size on disk. */
const CHUNK_BYTES = 256 * MIB;
/** Smaller chunks would only make small files. */
const MIN_CHUNK_BYTES = 8 * MIB;
const MAX_CHUNKS = 10_000;
const MIN_SAMPLE_ROWS = 100_000;
const SAMPLE_ROWS_PER_CHUNK = 1000;

export interface CutColumn {
  readonly column: JdbcColumn;
  readonly kind: CutKind;
  /** Whether it is part of the primary key, so that a row stays in its chunk from one snapshot to the next. */
  readonly isKey: boolean;
}

export interface Chunks {
  /** Without one, the cuts are page numbers. */
  readonly by: CutColumn | undefined;
  /** Where the second and later chunks start, rising. */
  readonly cuts: readonly string[];
}

export const connectionBudget = ({ numPartitions }: JdbcOptions): number => Math.min(numPartitions, MAX_CONNECTIONS);

/** The user's column, or else the first of the primary key, if a table can be cut on it. */
export function cutColumn({ partitionColumn, bounds, source }: JdbcOptions, table: JdbcTable): CutColumn | undefined {
  const key = table.stored?.primaryKey ?? [];
  const name = partitionColumn ?? key[0] ?? "";
  const column = columnNamed(table.columns, name) ?? columnNamed(table.columns, parseName(name)?.last.text ?? name);
  const kind = name ? column?.type.cut : undefined;
  if (column && kind) return { column, kind, isKey: key.includes(column.name) };
  if (partitionColumn === undefined && bounds === undefined) return undefined;

  const usable = table.columns.filter(({ type }) => type.cut).map((candidate) => candidate.name);
  const choice =
    usable.length > 0 ? `Choose a partitionColumn from ${usable.slice(0, 20).join(", ")}, or remove` : "Remove";
  const fix = `${choice} the partitioning options, and Korvet finds its own cuts.`;
  if (partitionColumn === undefined)
    throw source.error("lowerBound", `${table.name} has no key that the bounds can apply to.`, fix);
  const problem = column
    ? `is of type ${column.sourceType}, not a number, date or timestamp`
    : `is not a column of ${table.name}`;
  throw source.error("partitionColumn", `partitionColumn ${partitionColumn} ${problem}.`, fix);
}

/** Spark's cuts, if there are bounds. It checks the options against the table, and asks the database nothing. */
export function givenChunks(options: JdbcOptions, table: JdbcTable): Chunks | undefined {
  const { bounds, source } = options;
  const by = cutColumn(options, table);
  if (bounds === undefined || by === undefined) return undefined;
  const read = (name: keyof typeof bounds): bigint => {
    const value = parseBound(by.kind, bounds[name]);
    if (value !== undefined) return value;
    const [what, fix] =
      by.kind === "number"
        ? ["a number", "Give it in digits."]
        : ["one clear date or time", "Write it as 2024-01-31 or 2024-01-31 18:30:00."];
    throw source.error(name, `${name} "${bounds[name]}" is not ${what}, as column ${by.column.name} needs.`, fix);
  };
  const [lower, upper] = [read("lowerBound"), read("upperBound")];
  if (lower > upper) throw source.error("lowerBound", "lowerBound is above upperBound.", "Swap them.");
  return { by, cuts: sparkCuts(lower, upper, options.numPartitions).map((cut) => boundText(by.kind, cut)) };
}

export async function planChunks(options: JdbcOptions, session: Session, table: JdbcTable): Promise<Chunks> {
  const given = givenChunks(options, table);
  if (given) return given;
  const by = cutColumn(options, table);
  const bytes = table.stored?.bytes ?? 0;
  const forBalance = Math.min(2 * connectionBudget(options), Math.floor(bytes / MIN_CHUNK_BYTES));
  const count = Math.min(Math.max(Math.ceil(bytes / CHUNK_BYTES), forBalance, options.minChunks), MAX_CHUNKS);
  if (by === undefined) {
    const pages = table.stored?.pageCount ?? 0;
    const starts = Array.from({ length: count }, (_, index) => Math.floor((pages * index) / count));
    return { by, cuts: [...new Set(starts)].slice(1).map(String) };
  }
  // Without the key's index, each chunk may cost a scan of the whole table.
  const isIndexed = table.stored?.primaryKey[0] === by.column.name;
  return {
    by,
    cuts: await quantiles(
      options.database.dialect,
      session,
      table,
      by,
      isIndexed ? count : Math.min(options.numPartitions, MAX_CHUNKS),
    ),
  };
}

/** Values that split the rows evenly, however skewed they are. */
async function quantiles(
  dialect: Dialect,
  session: Session,
  table: JdbcTable,
  by: CutColumn,
  count: number,
): Promise<string[]> {
  if (count <= 1) return [];
  const { prefix, from } = table.relation;
  const column = dialect.quoteName(by.column.name);
  const fraction = Math.max(MIN_SAMPLE_ROWS, count * SAMPLE_ROWS_PER_CHUNK) / (table.stored?.rowCount ?? 0);
  const rows = await session.query(`${prefix}SELECT ${selectSql(by.column, "MIN(v)")} FROM (
    SELECT ${column} AS v, NTILE(${count}) OVER (ORDER BY ${column}) AS tile
    FROM ${fraction < 0.5 ? dialect.sample(from, column, fraction) : from} WHERE ${column} IS NOT NULL
  ) tiles GROUP BY tile ORDER BY tile`);
  // Chunks cover every row once as long as the cuts rise. What does not, or is no plain value, is left out.
  const cuts: string[] = [];
  const order = (text: string): number | string => (by.kind === "number" ? Number(text) : text);
  for (const [text] of rows) {
    const [cut, last] = [plainValue(by.kind, text ?? ""), cuts.at(-1)];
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

export const selectSql = ({ type }: JdbcColumn, sql: string): string => type.select?.(sql) ?? sql;

/** The first and last chunks are open-ended, and NULLs are in the first. */
export function chunkPredicate(dialect: Dialect, { by, cuts }: Chunks, chunk: number): string | undefined {
  const column = by ? dialect.quoteName(by.column.name) : "ctid";
  const literal = (cut: string): string => {
    if (by === undefined) return `'(${cut},0)'`;
    return by.kind === "number" ? cut : dialect.literal(by.kind, cut);
  };
  const [start, end] = [cuts[chunk - 1], cuts[chunk]];
  const from = start === undefined ? undefined : `${column} >= ${literal(start)}`;
  if (end === undefined) return from;
  const below = `${column} < ${literal(end)}`;
  if (from) return `${from} AND ${below}`;
  return by && !by.isKey ? `${below} OR ${column} IS NULL` : below;
}
