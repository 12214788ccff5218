// Whole tables as other engines read them: bytes as hex, and decimals, times and integers past 2^53 as text.
import type { PythonSession } from "../tools/python-session.ts";
import type { Table } from "./lake.ts";

export const OPEN_TABLE = "DeltaTable(url, storage_options=options)";
export const argsOf = ({ url, storageOptions }: Table) => ({ url, options: storageOptions ?? null });

/** PyArrow names a time's zone, and PySpark does not. */
const withoutZones = (rows) => JSON.parse(JSON.stringify(rows).replaceAll('+00:00"', '"'));

export async function readWithPyarrow(deltalake: PythonSession, table: Table, columns: string[] = null) {
  const code = `${OPEN_TABLE}.to_pyarrow_table(columns=columns).to_pylist(maps_as_pydicts="strict")`;
  return withoutZones(await deltalake.eval(code, { ...argsOf(table), columns }));
}

/** The reader of `deltalake` that knows deletion vectors. The table is `t`. */
export async function queryWithDeltalake(deltalake: PythonSession, table: Table, sql = "SELECT * FROM t") {
  const code = `pa.table(QueryBuilder().register("t", ${OPEN_TABLE}).execute(sql).read_all()).to_pylist()`;
  return withoutZones(await deltalake.eval(code, { ...argsOf(table), sql }));
}

export const inSpark = ({ url }: Table) => `delta.\`${url}\``;

export const sparkSql = (spark: PythonSession, sql: string) => spark.eval("spark.sql(sql).collect()", { sql });

export const sortedBy = <T>(rows: T[], ...columns: string[]) =>
  rows.toSorted(
    (a, b) => columns.map((name) => Number(a[name] > b[name]) - Number(a[name] < b[name])).find(Boolean) ?? 0,
  );
