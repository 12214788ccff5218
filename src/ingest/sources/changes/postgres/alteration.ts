// The log never has an ALTER TABLE, only the columns that rows have afterwards. The catalog tells what happened between.
import type { Client } from "pg";
import { UserError } from "../../../../base/user-error.ts";
import { REFRESH_FIX } from "../capture.ts";
import { jsonRows, type NumberedColumn, partsSql, type TableFacts, type TypedColumn } from "./table-facts.ts";

interface Alteration {
  readonly columns: readonly NumberedColumn[];
  readonly added: readonly NumberedColumn[];
  readonly dropped: readonly NumberedColumn[];
}

const Type = { int8: 20, int2: 21, int4: 23, text: 25, float4: 700, float8: 701, varchar: 1043, numeric: 1700 };
const TIMESTAMP_TYPES = [1114, 1184];
const INTEGER_DIGITS = new Map([
  [Type.int2, 5],
  [Type.int4, 10],
  [Type.int8, 19],
]);
const UNLIMITED = -1;

export function haveSameColumns(left: readonly TypedColumn[], right: readonly TypedColumn[]): boolean {
  return (
    left.length === right.length && left.every((one, at) => one.name === right[at]?.name && hasType(one, right[at]))
  );
}

function hasType(column: TypedColumn, other: TypedColumn): boolean {
  return column.typeOid === other.typeOid && column.typeModifier === other.typeModifier;
}

/** What turned the `known` columns into those `seen` in the log. The catalog, in `facts`, may be further on than both. */
export function alterationOf(
  known: readonly NumberedColumn[],
  seen: readonly TypedColumn[],
  facts: Pick<TableFacts, "sqlName" | "columns">,
): Alteration {
  const stop = (name: string, problem: string): UserError =>
    new UserError(`The column ${name} of ${facts.sqlName} ${problem}.`, REFRESH_FIX);
  const numberNow = (name: string): number | undefined => facts.columns.find((one) => one.name === name)?.number;

  const columns = seen.map(({ name, typeOid, typeModifier }) => {
    const before = known.find((one) => one.name === name);
    const column = { name, typeOid, typeModifier, number: before?.number ?? numberNow(name) ?? 0 };
    if (before && column.number !== (numberNow(name) ?? column.number)) {
      throw stop(name, "was replaced by another of the same name");
    }
    if (before && !keepsValues(before, column)) throw stop(name, "has a new type, which may have changed its values");
    return column;
  });
  const added = columns.filter(({ name }) => !known.some((one) => one.name === name));
  const dropped = known.filter(({ name }) => !seen.some((one) => one.name === name));
  for (const { name, number } of dropped) {
    const renamed = number === 0 ? added[0] : facts.columns.find((one) => one.number === number);
    if (renamed) throw stop(name, renamed.name === name ? "is no longer published" : `was renamed to ${renamed.name}`);
  }
  return { columns, added, dropped };
}

function keepsValues(from: TypedColumn, to: TypedColumn): boolean {
  const isAmong = (types: number[]): boolean => types.includes(from.typeOid) && types.includes(to.typeOid);
  const hasRoom =
    to.typeModifier === UNLIMITED || (from.typeModifier !== UNLIMITED && to.typeModifier >= from.typeModifier);
  if (hasType(from, to) || (from.typeOid === Type.float4 && to.typeOid === Type.float8)) return true;
  if (isAmong([Type.text, Type.varchar]) || TIMESTAMP_TYPES.some((type) => isAmong([type]))) return hasRoom;
  const [had, has] = [digitsOf(from), digitsOf(to)];
  const staysExact = to.typeOid === Type.numeric || from.typeOid !== Type.numeric;
  return had !== undefined && has !== undefined && staysExact && has.whole >= had.whole && has.fraction >= had.fraction;
}

function digitsOf({ typeOid, typeModifier }: TypedColumn): { whole: number; fraction: number } | undefined {
  const whole = INTEGER_DIGITS.get(typeOid);
  if (typeOid !== Type.numeric) return whole === undefined ? undefined : { whole, fraction: 0 };
  if (typeModifier === UNLIMITED) return { whole: Infinity, fraction: Infinity };
  // The scale is a signed number of 11 bits.
  const fraction = ((typeModifier - 4) << 21) >> 21;
  return { whole: ((typeModifier - 4) >> 16) - fraction, fraction };
}

/**
 * The text that an added column has in the rows from before it. A constant default is in the catalog until the table is
 * written anew. After that only a row older than `xid`, the first transaction seen with the column, can show a NULL.
 */
export async function valueInOlderRows(
  client: Client,
  facts: TableFacts,
  { name, number }: NumberedColumn,
  since: { readonly storage: string; readonly xid: number },
): Promise<string | null> {
  if (number === 0) return null;
  const [array] = await jsonRows<string>(
    client,
    `SELECT to_json(attmissingval::text) FROM pg_attribute
    WHERE attrelid IN ${partsSql(facts.oid)} AND attname = ${client.escapeLiteral(name)} AND atthasmissing LIMIT 1`,
  );
  if (array !== undefined) return array[1] === '"' ? array.slice(2, -2).replace(/\\(.)/gs, "$1") : array.slice(1, -1);
  if (facts.storage === since.storage) return null;

  const column = client.escapeIdentifier(name);
  const { rowCount } = await client.query(`SELECT FROM (SELECT xmin, ${column} FROM ${facts.sqlName} LIMIT 10000) AS t
    WHERE num_nulls(${column}) = 1 AND age(xmin) > age('${since.xid}'::xid) LIMIT 1`);
  if (rowCount === 1) return null;
  const problem = `The column ${name} was added to ${facts.sqlName} with values that the log lacks`;
  throw new UserError(`${problem}, such as those of a volatile default.`, REFRESH_FIX);
}
