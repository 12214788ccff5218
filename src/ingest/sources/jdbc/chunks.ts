// Where a table is cut into chunks, and the statement that reads each.
import { MIB } from "../../../base/units.ts";
import { boundText, parseBound } from "./bounds.ts";
import { type CutColumn, cutColumn } from "./cut-column.ts";
import type { Dialect, Session } from "./dialect.ts";
import type { JdbcOptions } from "./jdbc-options.ts";
import { quantiles } from "./quantiles.ts";
import { sparkCuts } from "./spark-cuts.ts";
import type { JdbcTable } from "./tables.ts";

const MAX_CONNECTIONS = 16;
/** The most that an interruption costs on each connection, as the table's size on disk. */
const CHUNK_BYTES = 256 * MIB;
/** Smaller chunks would only make small files. */
const MIN_CHUNK_BYTES = 8 * MIB;
const MAX_CHUNKS = 10_000;
/** Each range of a scattered key may cost a scan of the whole table. Up to this size, that takes seconds. */
const CHEAP_SCAN_BYTES = 1024 * MIB;
const MAX_SCANS = 16;

export interface Chunks {
  /** Without one, the cuts are page numbers. */
  readonly by: CutColumn | undefined;
  /** Where the second and later chunks start, rising. */
  readonly cuts: readonly string[];
}

export const connectionBudget = ({ numPartitions }: JdbcOptions): number => Math.min(numPartitions, MAX_CONNECTIONS);

/** Spark's cuts, if there are bounds. It checks the options against the table, and asks the database nothing. */
export function givenChunks(options: JdbcOptions, table: JdbcTable): Chunks | undefined {
  const { bounds, source } = options;
  const by = cutColumn(options, table);
  const kind = by?.column.type.cut;
  if (bounds === undefined || by === undefined || kind === undefined) return undefined;
  const read = (name: keyof typeof bounds): bigint => {
    const value = parseBound(kind, bounds[name]);
    if (value !== undefined) return value;
    const [what, fix] =
      kind === "number"
        ? ["a number", "Give it in digits."]
        : ["one clear date or time", "Write it as 2024-01-31 or 2024-01-31 18:30:00."];
    throw source.error(name, `${name} "${bounds[name]}" is not ${what}, as column ${by.column.name} needs.`, fix);
  };
  const [lower, upper] = [read("lowerBound"), read("upperBound")];
  if (lower > upper) throw source.error("lowerBound", "lowerBound is above upperBound.", "Swap them.");
  return { by, cuts: sparkCuts(lower, upper, options.numPartitions).map((cut) => boundText(kind, cut)) };
}

/** A load that `wasInterrupted` gives up some speed, if it must, to be able to resume the next time. */
export async function planChunks(
  options: JdbcOptions,
  session: Session,
  table: JdbcTable,
  wasInterrupted = false,
): Promise<Chunks> {
  const given = givenChunks(options, table);
  if (given) return given;
  const by = cutColumn(options, table);
  const { bytes = 0, pageCount = 0, isScattered = false } = table.stored ?? {};
  const arePagesFaster = isScattered && pageCount > 0 && bytes > CHEAP_SCAN_BYTES;
  if (by && (options.partitionColumn !== undefined || wasInterrupted || !arePagesFaster))
    return sampledChunks(options, session, table, by);
  const count = countBySize(options, bytes);
  const starts = Array.from({ length: count }, (_, index) => Math.floor((pageCount * index) / count));
  return { by: undefined, cuts: [...new Set(starts)].slice(1).map(String) };
}

export async function sampledChunks(
  options: JdbcOptions,
  session: Session,
  table: JdbcTable,
  by: CutColumn,
): Promise<Chunks> {
  const { bytes = 0, primaryKey = [], isScattered = false } = table.stored ?? {};
  // Without the key's index, each chunk may cost a scan of the whole table.
  const wanted = primaryKey[0] === by.column.name ? countBySize(options, bytes) : options.numPartitions;
  const count = Math.min(wanted, MAX_CHUNKS, isScattered ? Math.max(MAX_SCANS, options.numPartitions) : wanted);
  return { by, cuts: await quantiles(options.database.dialect, session, table, by, count) };
}

function countBySize(options: JdbcOptions, bytes: number): number {
  const forBalance = Math.min(2 * connectionBudget(options), Math.floor(bytes / MIN_CHUNK_BYTES));
  return Math.min(Math.max(Math.ceil(bytes / CHUNK_BYTES), forBalance, options.minChunks), MAX_CHUNKS);
}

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
  // A key too can be NULL: in a table that inherits from this one, or under Oracle's NOVALIDATE.
  return by ? `${below} OR ${column} IS NULL` : below;
}
