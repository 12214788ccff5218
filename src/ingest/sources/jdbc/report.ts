// How a load would go, told to a person or to Spark.
import { sparkName, sparkType } from "../../../delta/schema.ts";
import type { SourcePlan } from "../../source.ts";
import { boundText, parseBound } from "./bounds.ts";
import { type Chunks, connectionBudget, planChunks } from "./chunks.ts";
import { selectSql } from "./columns.ts";
import { reading } from "./connect.ts";
import { cutColumn } from "./cut-column.ts";
import type { Session } from "./dialect.ts";
import type { JdbcOptions } from "./jdbc-options.ts";
import { isResumable } from "./load-plan.ts";
import type { JdbcTable } from "./tables.ts";

const SHOWN_CUTS = 8;
const SPARK_FETCH_ROWS = 10_000;

export async function reportPlan(
  options: JdbcOptions,
  session: Session,
  tables: readonly JdbcTable[],
): Promise<SourcePlan> {
  const lines: string[] = [];
  const facts: Record<string, SourcePlan["facts"]> = {};
  let chunkCount = 0;
  for (const table of tables) {
    const chunks = await reading(options, table.relation, () => planChunks(options, session, table));
    const columns = table.columns.map(({ field }) => `${sparkName(field.name)} ${sparkType(field.type)}`);
    const estimatedRows = table.stored?.rowCount;
    const size = estimatedRows === undefined ? "" : `, about ${estimatedRows.toLocaleString("en-US")} rows`;
    lines.push(`Read ${table.identity}${size}.`, `  Columns: ${columns.join(", ")}`, `  ${describeChunks(chunks)}`);
    if (!isResumable(chunks) && !options.isColumnStable && options.database.dialect.name !== "postgresql")
      lines.push("  If the connections cannot share a snapshot, it is cut on its primary key instead, or not at all.");
    const { by, cuts } = chunks;
    facts[table.name] = {
      partitionColumn: by?.column.name,
      cuts,
      estimatedRows,
      resumesByChunk: isResumable(chunks),
      columns,
    };
    chunkCount += cuts.length + 1;
  }
  const connections = Math.min(connectionBudget(options), chunkCount);
  lines.push(`Connections: ${connections} at most.`);
  const isList = options.relations[0]?.option === "tables";
  return { facts: { ...(isList ? { tables: facts } : Object.values(facts)[0]), connections }, lines };
}

function describeChunks(chunks: Chunks): string {
  const { by, cuts } = chunks;
  if (cuts.length === 0) return "One chunk.";
  const shown = cuts.length > SHOWN_CUTS ? [...cuts.slice(0, SHOWN_CUTS - 1), "...", ...cuts.slice(-1)] : cuts;
  const after = isResumable(chunks) ? "resumes by chunk" : "starts over, as these cuts are not on the primary key";
  return `${cuts.length + 1} chunks, cut ${by ? `on ${by.column.name} at` : "at pages"} ${shown.join(", ")}. An interrupted load ${after}.`;
}

/** The options with which Spark's JDBC reader reads the same. It has no password, nor a statement that may hold one. */
export async function sparkOptions(
  options: JdbcOptions,
  session: Session,
  table: JdbcTable,
): Promise<Record<string, string>> {
  const { database, source } = options;
  const all = {
    url: database.publicUrl,
    user: database.user,
    dbtable: table.relation.from.trim(),
    prepareQuery: table.relation.prefix || undefined,
    fetchsize: source.text("fetchsize") ?? String(SPARK_FETCH_ROWS),
    customSchema: source.text("customSchema"),
    preferTimestampNTZ: options.preferTimestampNtz ? "true" : undefined,
    ...(await reading(options, table.relation, () => sparkPartitioning(options, session, table))),
  };
  return Object.fromEntries(Object.entries(all).filter((entry): entry is [string, string] => entry[1] !== undefined));
}

async function sparkPartitioning(
  options: JdbcOptions,
  session: Session,
  table: JdbcTable,
): Promise<Record<string, string>> {
  const by = cutColumn(options, table);
  const kind = by?.column.type.cut;
  if (by === undefined || kind === undefined) return {};
  const { prefix, from } = table.relation;
  const ends = ["MIN", "MAX"].map((end) =>
    selectSql(by.column, `${end}(${options.database.dialect.quoteName(by.column.name)})`),
  );
  const { bounds } = options;
  const [texts = []] = bounds
    ? [[bounds.lowerBound, bounds.upperBound]]
    : await session.query(`${prefix}SELECT ${ends.join(", ")} FROM ${from}`);
  const [lower, upper] = texts.map((text) => parseBound(kind, text ?? ""));
  if (lower === undefined || upper === undefined) return {};
  return {
    partitionColumn: by.column.name,
    lowerBound: boundText(kind, lower),
    upperBound: boundText(kind, upper),
    numPartitions: String(options.numPartitions),
  };
}
