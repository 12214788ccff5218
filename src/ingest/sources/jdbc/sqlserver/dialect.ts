import { codeOf } from "../../../../base/errors.ts";
import { allOver } from "../../../../base/in-batches.ts";
import {
  type Dialect,
  percent,
  quoteStandard,
  type Session,
  type Snapshot,
  type SnapshotRequest,
  type StoredTable,
} from "../dialect.ts";
import type { SqlName } from "../relation.ts";

export const quoteText = (text: string): string => `N${quoteStandard(text)}`;

/** The severities of "errors that can be corrected by the user". */
const USER_SEVERITIES = { least: 11, most: 16 };
/** A deadlock, a lock's time limit, data that moved under a scan, and DDL under a snapshot. */
const PASSING_ERRORS: readonly unknown[] = [1205, 1222, 601, 3961];

export const sqlServer: Dialect = {
  name: "sqlserver",
  quoteName: (name) => `[${name.replaceAll("]", "]]")}]`,
  literal(kind, text) {
    if (kind === "text") return quoteText(text);
    if (kind === "binary") return `0x${text}`;
    // A bare string would be read by the login's language. A time with no offset counts as UTC beside one that has.
    return `CONVERT(${kind === "date" ? "date" : "datetime2(6)"}, '${text}', 121)`;
  },
  lookUp,
  sample: (from, _column, fraction) => `${from} TABLESAMPLE (${percent(fraction)} PERCENT)`,
  beginSnapshot,
  faultOf(error) {
    const {
      class: severity = 0,
      number,
      isTransient,
    } = (error ?? {}) as { class?: number; number?: number; isTransient?: boolean };
    if (codeOf(error) === "ELOGIN") return isTransient ? undefined : "login";
    const isUsers = USER_SEVERITIES.least <= severity && severity <= USER_SEVERITIES.most;
    return isUsers && !PASSING_ERRORS.includes(number) ? "statement" : undefined;
  },
};

async function lookUp(session: Session, { typed, qualifiers }: SqlName): Promise<StoredTable | undefined> {
  // A table in another database is in that database's catalog.
  const catalog = qualifiers.length === 2 ? `${sqlServer.quoteName(qualifiers[0]?.text ?? "")}.sys` : "sys";
  const id = `OBJECT_ID(${quoteText(typed)})`;
  const [row] = await session.query(`
    SELECT s.name, t.name,
      (SELECT SUM(rows) FROM ${catalog}.partitions WHERE object_id = t.object_id AND index_id <= 1),
      (SELECT SUM(u.used_pages) * 8192 FROM ${catalog}.partitions p JOIN ${catalog}.allocation_units u ON u.container_id = p.partition_id
        WHERE p.object_id = t.object_id AND p.index_id <= 1)
    FROM ${catalog}.tables t JOIN ${catalog}.schemas s ON s.schema_id = t.schema_id WHERE t.object_id = ${id}`);
  if (row === undefined) return undefined;
  const key = await session.query(`
    SELECT c.name, TYPE_NAME(c.system_type_id), c.collation_name, i.type_desc FROM ${catalog}.indexes i
    JOIN ${catalog}.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
    JOIN ${catalog}.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
    WHERE i.object_id = ${id} AND i.is_primary_key = 1 AND k.key_ordinal > 0 ORDER BY k.key_ordinal`);
  const defaulted = await session.query(
    `SELECT name FROM ${catalog}.columns WHERE object_id = ${id} AND is_nullable = 1 AND default_object_id <> 0`,
  );
  const [schema, table, rowCount, bytes] = row;
  const [[, type, collation, index] = []] = key;
  // Beside an N'...' literal, a varchar of an SQL_ collation compares in another order than it sorts in.
  const isOrdered = /^(uniqueidentifier|n(var)?char|(var)?binary)$/.test(type ?? "");
  const kind = type?.endsWith("binary") ? "binary" : "text";
  return {
    schema: schema ?? "",
    table: table ?? "",
    primaryKey: key.map(([name]) => name ?? ""),
    defaulted: defaulted.map(([name]) => name ?? ""),
    keyOrder: isOrdered ? { kind, name: `${type} ${collation}` } : undefined,
    isScattered: index === "NONCLUSTERED",
    rowCount: Number(rowCount),
    bytes: Number(bytes),
  };
}

async function beginSnapshot({ sessions, tables }: SnapshotRequest): Promise<Snapshot> {
  const state = await sessions[0]?.query("SELECT snapshot_isolation_state FROM sys.databases WHERE name = DB_NAME()");
  const isElsewhere = tables.some(({ relation }) => (relation.name?.qualifiers.length ?? 0) > 1);
  if (state?.[0]?.[0] !== "1" || isElsewhere) {
    return {
      readers: sessions,
      flaw: isElsewhere ? "a table is named with its database" : "ALLOW_SNAPSHOT_ISOLATION is off in this database",
    };
  }
  await allOver(
    sessions.map((session) => session.query("SET TRANSACTION ISOLATION LEVEL SNAPSHOT; BEGIN TRANSACTION")),
  );
  return {
    readers: sessions,
    ...(sessions.length > 1 && { flaw: "SQL Server's sessions cannot share a snapshot; numPartitions: 1 reads one" }),
  };
}
