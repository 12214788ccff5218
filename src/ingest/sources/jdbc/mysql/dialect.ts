import { codeOf, messageOf } from "../../../../base/errors.ts";
import { allOver } from "../../../../base/in-batches.ts";
import type { Dialect, KeyOrder, Session, Snapshot, SnapshotRequest, StoredTable } from "../dialect.ts";
import type { SqlName } from "../relation.ts";

/** In hex, it reads the same whatever `sql_mode` says of backslashes. */
const quoteText = (text: string): string => `_utf8mb4 X'${Buffer.from(text).toString("hex")}'`;

const LOGIN_FAULTS: readonly unknown[] = [
  "ER_ACCESS_DENIED_ERROR",
  "ER_ACCESS_DENIED_NO_PASSWORD_ERROR",
  "ER_ACCOUNT_HAS_BEEN_LOCKED",
  "ER_HOST_NOT_PRIVILEGED",
  "ER_MUST_CHANGE_PASSWORD_LOGIN",
  "ER_SECURE_TRANSPORT_REQUIRED",
];
const DATABASE_FAULTS: readonly unknown[] = [
  "ER_BAD_DB_ERROR",
  "ER_DBACCESS_DENIED_ERROR",
  "PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED",
];
/** These pass, although their SQL state is that of a wrong statement. */
const PASSING_FAULTS: readonly unknown[] = ["ER_TOO_MANY_USER_CONNECTIONS", "ER_USER_LIMIT_REACHED"];
/** These last, although their SQL state says nothing. */
const STATEMENT_FAULTS: readonly unknown[] = [
  "ER_UNKNOWN_SYSTEM_VARIABLE",
  "ER_VIEW_INVALID",
  "ER_CANT_AGGREGATE_2COLLATIONS",
];

export const mysql: Dialect = {
  name: "mysql",
  quoteName: (name) => `\`${name.replaceAll("`", "``")}\``,
  literal: (kind, text) => (kind === "binary" ? `X'${text}'` : kind === "text" ? quoteText(text) : `'${text}'`),
  lookUp,
  sample: (from, column, fraction) =>
    `(SELECT ${column} FROM ${from} WHERE RAND() < ${fraction} LIMIT 100000000) sampled`,
  beginSnapshot,
  faultOf(error) {
    const code = codeOf(error);
    if (LOGIN_FAULTS.includes(code)) return "login";
    if (DATABASE_FAULTS.includes(code)) return "database";
    const state = error instanceof Error && "sqlState" in error ? String(error.sqlState) : "";
    const lasts = /^(0A|21|22|23|25006|3D|42|45)/.test(state) || STATEMENT_FAULTS.includes(code);
    return lasts && !PASSING_FAULTS.includes(code) ? "statement" : undefined;
  },
};

async function lookUp(session: Session, { qualifiers: [database], last }: SqlName): Promise<StoredTable | undefined> {
  const isIt = `table_schema = ${database ? quoteText(database.text) : "DATABASE()"} AND table_name = ${quoteText(last.text)}`;
  const [row] = await session.query(`SELECT table_schema, table_name, table_rows, data_length, engine
    FROM information_schema.tables WHERE ${isIt} AND table_type <> 'VIEW'`);
  if (row === undefined) return undefined;
  const key = await session.query(`SELECT column_name FROM information_schema.statistics
    WHERE ${isIt} AND index_name = 'PRIMARY' ORDER BY seq_in_index`);
  // MariaDB spells the lack of a default as the word NULL.
  const defaulted = await session.query(`SELECT column_name FROM information_schema.columns WHERE ${isIt}
    AND is_nullable = 'YES' AND column_default IS NOT NULL AND (column_default <> 'NULL' OR VERSION() NOT LIKE '%MariaDB%')`);
  const [schema, table, rowCount, bytes, engine] = row;
  return {
    schema: schema ?? "",
    table: table ?? "",
    primaryKey: key.map(([name]) => name ?? ""),
    defaulted: defaulted.map(([name]) => name ?? ""),
    keyOrder: await keyOrder(session, isIt, key[0]?.[0] ?? ""),
    rowCount: Number(rowCount),
    bytes: Number(bytes),
    isLockable: engine === "InnoDB",
  };
}

/** An ENUM sorts by position and compares as text. Some other character sets change on a trip through Unicode. */
async function keyOrder(session: Session, isTable: string, column: string): Promise<KeyOrder | undefined> {
  const [[type, collation] = []] = await session.query(`SELECT CAST(data_type AS CHAR), collation_name
    FROM information_schema.columns WHERE ${isTable} AND column_name = ${quoteText(column)}`);
  const name = `${type} ${collation}`;
  if (/^(var)?binary /.test(name)) return { kind: "binary", name };
  return /^(var)?char (utf8|latin1|ascii)/.test(name) ? { kind: "text", name } : undefined;
}

async function begin(session: Session): Promise<void> {
  await session.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  await session.query("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
}

/**
 * Sessions cannot share a snapshot, but their snapshots agree if no writer commits between them. One session locks the
 * tables while the others begin. Writers wait a second at most for the lock to be had, and two round trips while it is.
 */
async function beginSnapshot({ sessions, tables }: SnapshotRequest): Promise<Snapshot> {
  const [locker, ...readers] = sessions;
  let flaw = tables.some(({ stored }) => stored && !stored.isLockable)
    ? "only InnoDB tables have snapshots"
    : undefined;
  if (locker && readers.length > 0) {
    if (tables.some(({ stored }) => !stored)) flaw ??= "Korvet does not know which tables a view or query reads";
    flaw ??= await lock(locker, tables);
    if (flaw === undefined) {
      await allOver(readers.map(begin));
      await locker.query("UNLOCK TABLES");
      return { readers };
    }
  }
  await allOver(sessions.map(begin));
  return { readers: sessions, flaw };
}

/** Says why the tables could not be locked, if they could not. */
async function lock(session: Session, tables: SnapshotRequest["tables"]): Promise<string | undefined> {
  await session.query("SET SESSION lock_wait_timeout = 1");
  try {
    await session.query(`LOCK TABLES ${tables.map(({ relation }) => `${relation.from} READ`).join(", ")}`);
    return undefined;
  } catch (error) {
    await session.query("SET SESSION lock_wait_timeout = DEFAULT");
    return `LOCK TABLES failed (${messageOf(error)}); numPartitions: 1 needs no lock`;
  }
}
