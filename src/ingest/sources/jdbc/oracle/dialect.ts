import { present } from "../../../../base/assert.ts";
import { codeOf, messageOf } from "../../../../base/errors.ts";
import {
  type Dialect,
  percent,
  quoteStandard,
  type Session,
  type Snapshot,
  type SnapshotRequest,
  type StoredTable,
} from "../dialect.ts";
import { type NamePart, probeSql, type Relation, type SqlName } from "../relation.ts";

/** A wrong password, none, no right to a session, a locked or expired account, and the driver's own refusals. */
const LOGIN_FAULT = /^(ORA-(01017|01005|01045|28000|28001)|NJS-(101|116))$/;
/** A string that cannot be read, an unknown alias, and a service or SID that the listener does not know. */
const DATABASE_FAULT = /^NJS-(515|516|517|518|519|520)$/;
/** Syntax and names, rights, PL/SQL, and data that a query cannot convert. */
const STATEMENT_FAULT = /^ORA-(009\d\d|01031|01427|01476|01722|018\d\d|02248|04063|06550|20\d\d\d|41900)$/;
const BYTES_IF_UNKNOWN = 100;

export const oracle: Dialect = {
  name: "oracle",
  quoteName: (name) => `"${name.replaceAll('"', '""')}"`,
  literal(kind, text) {
    if (kind === "text") return quoteStandard(text);
    if (kind === "binary") return `HEXTORAW('${text}')`;
    if (kind === "instant") return `TIMESTAMP '${text} +00:00'`;
    // Beside a TIMESTAMP, a DATE column would be converted and lose its index.
    return text.includes(".") ? `TIMESTAMP '${text}'` : `TO_DATE('${text}', 'YYYY-MM-DD HH24:MI:SS')`;
  },
  lookUp,
  sample: (from, _column, fraction) => `${from} SAMPLE BLOCK (${percent(fraction)})`,
  beginSnapshot,
  faultOf(error) {
    const code = String(codeOf(error));
    if (LOGIN_FAULT.test(code)) return "login";
    if (DATABASE_FAULT.test(code)) return "database";
    return STATEMENT_FAULT.test(code) ? "statement" : undefined;
  },
  isSnapshotGone: (error) => codeOf(error) === "ORA-01555" || codeOf(error) === "ORA-08181",
};

const stored = ({ text, isQuoted }: NamePart): string => quoteStandard(isQuoted ? text : text.toUpperCase());

async function lookUp(session: Session, { qualifiers: [owner], last }: SqlName): Promise<StoredTable | undefined> {
  const isIt = `t.owner = ${owner ? stored(owner) : "SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')"} AND t.table_name = ${stored(last)}`;
  const [row] = await session.query(`SELECT owner, table_name, num_rows, avg_row_len FROM all_tables t WHERE ${isIt}`);
  if (row === undefined) return undefined;
  const key = await session.query(`
    SELECT c.column_name, d.data_type, SYS_CONTEXT('USERENV', 'NLS_SORT') FROM all_constraints t
    JOIN all_cons_columns c ON c.owner = t.owner AND c.constraint_name = t.constraint_name
    JOIN all_tab_cols d ON d.owner = t.owner AND d.table_name = t.table_name AND d.column_name = c.column_name
    WHERE ${isIt} AND t.constraint_type = 'P' AND t.status = 'ENABLED' ORDER BY c.position`);
  const defaulted = await session.query(
    `SELECT column_name FROM all_tab_columns t WHERE ${isIt} AND nullable = 'Y' AND default_length > 0`,
  );
  const [schema, table, rowCount, rowBytes] = row;
  const [[, type, sort] = []] = key;
  // Under another NLS_SORT, text sorts by language and compares by bytes.
  const isOrdered = type === "RAW" || (type === "VARCHAR2" && sort === "BINARY");
  return {
    schema: schema ?? "",
    table: table ?? "",
    primaryKey: key.map(([name]) => name ?? ""),
    defaulted: defaulted.map(([name]) => name ?? ""),
    // Such a key is seldom in the order of a heap's rows.
    ...(isOrdered && { keyOrder: { kind: type === "RAW" ? "binary" : "text", name: type }, isScattered: true }),
    rowCount: Number(rowCount),
    bytes: Number(rowCount) * Number(rowBytes ?? BYTES_IF_UNKNOWN),
  };
}

/** Every chunk is a flashback query as of one SCN, if the user has the rights for that. */
async function beginSnapshot({ sessions, tables }: SnapshotRequest): Promise<Snapshot> {
  const session = present(sessions[0], "a session");
  try {
    const [[scn] = []] = await session
      .query("SELECT DBMS_FLASHBACK.GET_SYSTEM_CHANGE_NUMBER FROM dual")
      .catch(() => session.query("SELECT current_scn FROM v$database"));
    const from = (relation: Relation): string =>
      `${relation.name ? relation.from : `(SELECT * FROM ${relation.from})`} AS OF SCN ${scn}`;
    for (const { relation } of tables) await session.query(probeSql({ ...relation, from: from(relation) }));
    return { readers: sessions, from };
  } catch (error) {
    // A table that is a few seconds old has no past to read.
    if (oracle.faultOf(error) === undefined && codeOf(error) !== "ORA-01466") throw error;
    return {
      readers: sessions,
      flaw: `a flashback query failed (${messageOf(error)}); it needs FLASHBACK on the table and EXECUTE on DBMS_FLASHBACK`,
    };
  }
}
