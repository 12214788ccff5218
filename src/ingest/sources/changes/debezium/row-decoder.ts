import type { Cell } from "../net-changes.ts";
import type { EventRow, FieldSchema } from "./events.ts";
import { type Decode, decoderOf, UNSURE, type ValueType } from "./values.ts";

export interface NamedType extends ValueType {
  /** As the database spells it. */
  readonly name: string;
}

export interface DecodedRow {
  /** A value that is unchanged or unsure is left out. */
  readonly cells: Cell[];
  /** The first column whose value the event does not tell for sure. */
  readonly unsure: string | undefined;
}

interface Reading {
  readonly column: string;
  /** Its name in the events. */
  field: string;
  readonly decode: Decode;
  /** JsonConverter writes a column's default in place of NULL, unless told not to, which a NULL under a schema shows. */
  nullStandIn: unknown;
}

/** Without a schema, nothing tells how the connector spells a default. */
const ANY_VALUE = Symbol("any value");

/** A schema's default past 2^53 may have been rounded. */
function mayBeNull(value: unknown, { nullStandIn }: Reading): boolean {
  if (value === null) return false;
  return (
    nullStandIn === ANY_VALUE || value === nullStandIn || (typeof value === "bigint" && Number(value) === nullStandIn)
  );
}

/** The name among `names` that stands for a column: its own, or the only one like it in another case or for Avro. */
export function nameAmong(names: readonly string[], name: string): string | undefined {
  const plain = (text: string): string => text.toLowerCase().replace(/\W/g, "_");
  const alike = names.filter((other) => plain(other) === plain(name));
  return alike.find((other) => other === name) ?? (alike.length === 1 ? alike[0] : undefined);
}

/** Reads the rows of events that have one schema, or none, as cells of a table's columns. */
export class RowDecoder {
  readonly fields: readonly FieldSchema[] | undefined;
  readonly #readings: Reading[];
  readonly #isPlaceholder: (value: unknown) => boolean;

  /** `defaulted` are the columns in which an event without a schema may have the default in place of NULL. */
  constructor(
    columns: readonly NamedType[],
    fields: readonly FieldSchema[] | undefined,
    isPlaceholder: (value: unknown) => boolean,
    defaulted: readonly string[],
  ) {
    const names = fields?.map(({ field }) => field ?? "") ?? [];
    this.fields = fields;
    this.#isPlaceholder = isPlaceholder;
    this.#readings = columns.map((column) => {
      const field = nameAmong(names, column.name) ?? column.name;
      const schema = fields?.[names.indexOf(field)];
      const isHidden = fields === undefined && defaulted.includes(column.name);
      return {
        column: column.name,
        field,
        decode: decoderOf(column, schema),
        nullStandIn: isHidden ? ANY_VALUE : schema?.optional ? schema.default : undefined,
      };
    });
  }

  /** With `only`, the other columns are NULL. */
  decode(row: EventRow, only?: readonly number[]): DecodedRow {
    let unsure: string | undefined;
    const cells = this.#readings.map((reading, at) => {
      if (only?.includes(at) === false) return null;
      const value = this.#valueOf(row, reading);
      if (value === null && this.fields) reading.nullStandIn = undefined;
      if (this.#isPlaceholder(value)) return undefined;
      const cell = value === undefined || mayBeNull(value, reading) ? UNSURE : reading.decode(value);
      if (cell !== UNSURE) return cell;
      unsure ??= reading.column;
      return undefined;
    });
    return { cells, unsure };
  }

  #valueOf(row: EventRow, reading: Reading): unknown {
    if (Object.hasOwn(row, reading.field)) return row[reading.field];
    // A field that is another column's own never stands for this one.
    const free = Object.keys(row).filter((name) => !this.#readings.some(({ column }) => column === name));
    const field = nameAmong(free, reading.column);
    reading.field = field ?? reading.column;
    return field === undefined ? undefined : row[field];
  }
}
