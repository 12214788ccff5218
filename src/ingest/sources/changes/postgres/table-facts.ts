// What PostgreSQL's catalog says of a table. The queries have no parameters, so a replication connection can run them.
import type { Client } from "pg";

export type TypedColumn = { readonly name: string; readonly typeOid: number; readonly typeModifier: number };

/** `number` is the column's own for life, whatever it is called. It is 0 if the column was gone before we could ask. */
export type NumberedColumn = TypedColumn & { readonly number: number };

/** A table, or one partition of it. */
interface Part {
  readonly sqlName: string;
  readonly isLogged: boolean;
  /** The columns that a delete carries. */
  readonly identity: readonly string[];
}

export interface TableFacts {
  readonly oid: number;
  readonly sqlName: string;
  readonly kind: string;
  readonly isOwned: boolean;
  readonly hasHeirs: boolean;
  readonly hasRowSecurity: boolean;
  readonly primaryKey: readonly string[];
  readonly hasDeferrableKey: boolean;
  /** Changes when the table's files are written anew. */
  readonly storage: string;
  readonly columns: readonly NumberedColumn[];
  readonly generated: readonly { readonly name: string; readonly isStored: boolean }[];
  /** The table itself comes first. */
  readonly parts: readonly Part[];
}

export const listOf = (item: string, rest: string): string => `(SELECT coalesce(json_agg(${item}), '[]') ${rest})`;

/** SQL for the table with this oid and its partitions. */
export const partsSql = (oid: string | number): string =>
  `(SELECT ${oid}::oid UNION SELECT relid::oid FROM pg_partition_tree(${oid}::oid::regclass))`;

/** The rows of a query whose one column is JSON. */
export async function jsonRows<Row>(client: Client, sql: string): Promise<Row[]> {
  const { rows } = await client.query<{ json: string }>(`SELECT json::text FROM (${sql}) AS query (json)`);
  return rows.map(({ json }) => JSON.parse(json));
}

const sqlNameOf = (table: string): string => `format('%s.%I', ${table}.relnamespace::regnamespace, ${table}.relname)`;
const liveColumnsOf = (table: string): string =>
  `FROM pg_attribute a WHERE attrelid = ${table}.oid AND attnum > 0 AND NOT attisdropped`;

const IDENTITY_SQL = listOf(
  "attname",
  `${liveColumnsOf("p")} AND (p.relreplident = 'f' OR EXISTS (
    SELECT FROM pg_index WHERE indrelid = p.oid AND indimmediate AND indisvalid
      AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
      AND CASE p.relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END))`,
);

const FACTS_SQL = `json_build_object(
  'oid', c.oid::int8, 'sqlName', ${sqlNameOf("c")}, 'kind', c.relkind,
  'isOwned', pg_has_role(c.relowner, 'USAGE'),
  'hasHeirs', c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid),
  'hasRowSecurity', row_security_active(c.oid),
  'primaryKey', ${listOf(
    "attname",
    `${liveColumnsOf("c")} AND attnum IN (SELECT unnest(conkey) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p')`,
  )},
  'hasDeferrableKey', EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND NOT indimmediate),
  'storage', (SELECT md5(string_agg(relfilenode::text, ' ' ORDER BY oid)) FROM pg_class WHERE oid IN ${partsSql("c.oid")}),
  'columns', ${listOf(
    "json_build_object('name', attname, 'typeOid', atttypid::int8, 'typeModifier', atttypmod, 'number', attnum) ORDER BY attnum",
    liveColumnsOf("c"),
  )},
  'generated', ${listOf(
    "json_build_object('name', attname, 'isStored', attgenerated = 's')",
    `${liveColumnsOf("c")} AND attgenerated <> ''`,
  )},
  'parts', ${listOf(
    `json_build_object('sqlName', ${sqlNameOf("p")}, 'isLogged', p.relpersistence = 'p', 'identity', ${IDENTITY_SQL})
      ORDER BY p.oid <> c.oid`,
    `FROM pg_class p WHERE p.oid IN ${partsSql("c.oid")}`,
  )})`;

/** For each quoted name, in order; `null` where there is no such table. */
export function tableFacts(client: Client, sqlNames: readonly string[]): Promise<(TableFacts | null)[]> {
  const names = `unnest(ARRAY[${sqlNames.map((name) => client.escapeLiteral(name)).join(", ")}]::text[])`;
  return jsonRows(
    client,
    `SELECT coalesce((SELECT ${FACTS_SQL} FROM pg_class c WHERE c.oid = to_regclass(name)), 'null')
    FROM ${names} WITH ORDINALITY AS wanted (name, place) ORDER BY place`,
  );
}
