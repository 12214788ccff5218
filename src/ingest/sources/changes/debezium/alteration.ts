// Events do not say what an ALTER TABLE did to the rows before it, so the Delta table follows the database's own columns.
import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../../../base/user-error.ts";
import type { Rows } from "../../../../delta/rows.ts";
import { type DataType, decimalOf, sparkType } from "../../../../delta/schema.ts";
import type { JdbcColumn } from "../../jdbc/columns.ts";
import type { JdbcSource } from "../../jdbc/jdbc-source.ts";
import { type KeyedTable, REFRESH_FIX } from "../capture.ts";

export type KnownColumn = {
  readonly name: string;
  readonly deltaName: string;
  readonly type: DataType;
  readonly sourceType: string;
  readonly fractionDigits: number;
  readonly declaredScale: number | null;
};

interface Alteration {
  readonly added: readonly KnownColumn[];
  readonly dropped: readonly KnownColumn[];
  /** Whether events without schemas may spell a value in the old way or the new. */
  readonly changesUnits: boolean;
}

/** Past this, a new load is the faster way. */
const MAX_REREAD_ROWS = 5_000_000;
const INTEGER_DIGITS: Readonly<Record<string, number>> = { TINYINT: 3, SMALLINT: 5, INT: 10, BIGINT: 19 };
const UNPADDED_TEXT = /^n?(varchar2?|(tiny|medium|long)?text|clob)$/;

export function knownColumns(columns: readonly JdbcColumn[]): KnownColumn[] {
  return columns.map(({ name, field, sourceType, fractionDigits = 0, declaredScale = null }) => ({
    name,
    deltaName: field.name,
    type: field.type,
    sourceType,
    fractionDigits,
    declaredScale,
  }));
}

/** A renamed column counts as one dropped and one added. */
export function alterationOf(
  table: KeyedTable,
  before: readonly KnownColumn[],
  now: readonly KnownColumn[],
): Alteration {
  const stop = (name: string, problem: string): UserError =>
    new UserError(`The column ${name} of ${table.name} ${problem}.`, REFRESH_FIX);
  let changesUnits = false;
  for (const from of before) {
    const to = now.find(
      ({ name, deltaName }) => name === from.name || deltaName.toLowerCase() === from.deltaName.toLowerCase(),
    );
    const isKey = table.changeKeys.includes(from.deltaName);
    if (isDeepStrictEqual(from, to) || (to === undefined && !isKey)) continue;
    if (to?.name !== from.name || to.deltaName !== from.deltaName) throw stop(from.name, "was renamed or replaced");
    const hasNewUnit =
      from.fractionDigits !== to.fractionDigits || (from.declaredScale ?? 0) !== (to.declaredScale ?? 0);
    if (!keepsValues(from, to) || (isKey && hasNewUnit))
      throw stop(from.name, "has a new type, which may have changed its values");
    changesUnits ||= hasNewUnit;
  }
  const lacking = (all: readonly KnownColumn[], others: readonly KnownColumn[]): KnownColumn[] =>
    all.filter(({ name }) => !others.some((other) => other.name === name));
  const added = lacking(now, before);
  const newKey = added.find(({ deltaName }) => table.changeKeys.includes(deltaName));
  if (newKey) throw stop(newKey.name, "is a new key");
  return { added, dropped: lacking(before, now), changesUnits };
}

function keepsValues(from: KnownColumn, to: KnownColumn): boolean {
  if (from.type === "string" && to.type === "string")
    return [from, to].every(({ sourceType }) => UNPADDED_TEXT.test(sourceType));
  if (from.type === "float" && to.type === "double") return true;
  const [had, has] = [digitsOf(from.type), digitsOf(to.type)];
  if (had && has) return has.whole >= had.whole && has.scale >= had.scale;
  return (
    from.sourceType === to.sourceType &&
    isDeepStrictEqual(from.type, to.type) &&
    to.fractionDigits >= from.fractionDigits
  );
}

function digitsOf(type: DataType): { whole: number; scale: number } | undefined {
  const { precision = INTEGER_DIGITS[sparkType(type)], scale = 0 } = decimalOf(type) ?? {};
  return precision === undefined ? undefined : { whole: precision - scale, scale };
}

/** The rows that have a value in an added column, whether from a default, a rename or a change. */
export async function* rowsWithValues(
  database: JdbcSource,
  table: string,
  added: readonly KnownColumn[],
): AsyncGenerator<Rows> {
  if (added.length === 0) return;
  let count = 0;
  for await (const rows of database.readWhere(
    table,
    added.map(({ name }) => `${database.quoteName(name)} IS NOT NULL`).join(" OR "),
  )) {
    count += rows.count;
    yield rows;
    if (count > MAX_REREAD_ROWS) {
      const names = added.map(({ name }) => name).join(", ");
      throw new UserError(
        `Over ${MAX_REREAD_ROWS.toLocaleString("en-US")} rows of ${table} have a value in the new ${names}.`,
        REFRESH_FIX,
      );
    }
  }
}
