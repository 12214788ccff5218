import { isDeepStrictEqual } from "node:util";
import { MAX_DECIMAL_DIGITS } from "../../base/decimals.ts";
import { UserError } from "../../base/user-error.ts";
import {
  type DataType,
  decimal,
  decimalOf,
  fieldNamed,
  type PrimitiveType,
  type StructType,
  sparkType,
  struct,
} from "../schema.ts";

const INTEGER_DIGITS: Partial<Record<PrimitiveType, number>> = { byte: 3, short: 5, integer: 10, long: 19 };

/** The types whose every value the named one holds. Decimals are worked out from their digits. */
const HOLDS: Partial<Record<PrimitiveType, readonly PrimitiveType[]>> = {
  short: ["byte"],
  integer: ["byte", "short"],
  long: ["byte", "short", "integer"],
  float: ["byte", "short"],
  double: ["byte", "short", "integer", "float"],
};

/**
 * The schema that a table needs to take rows of `incoming`, or `stored` itself if that will do. Some widenings, such
 * as long to double, hold only some values: rewriting the stored rows fails on any other.
 */
export function evolve(stored: StructType | undefined, incoming: StructType): StructType {
  const next = evolveStruct(stored ?? struct([]), incoming, "");
  return stored && isDeepStrictEqual(next, stored) ? stored : next;
}

function evolveStruct(stored: StructType, incoming: StructType, prefix: string): StructType {
  const fields = new Map(stored.fields.map((field) => [field.name.toLowerCase(), field]));
  const seen = new Set<string>();
  for (const { name, type, metadata } of incoming.fields) {
    const key = name.toLowerCase();
    if (seen.has(key)) {
      const both = `${prefix}${fieldNamed(incoming, name)?.name} and ${prefix}${name}`;
      throw new UserError(`The columns ${both} have one name, as Delta ignores letter case.`, "Rename one of them.");
    }
    seen.add(key);
    const old = fields.get(key) ?? { name, type: blank(type), nullable: true, metadata: {} };
    const given = Object.fromEntries(Object.entries(metadata).filter(([, value]) => value !== undefined));
    fields.set(key, {
      ...old,
      type: evolveType(old.type, type, prefix + old.name),
      metadata: { ...old.metadata, ...given },
    });
  }
  return { ...stored, fields: [...fields.values()] };
}

/** The type with no struct fields yet, and NULL allowed throughout. */
function blank(type: DataType): DataType {
  if (typeof type === "string") return type;
  if (type.type === "struct") return struct([]);
  if (type.type === "array") return { ...type, elementType: blank(type.elementType), containsNull: true };
  return { ...type, keyType: blank(type.keyType), valueType: blank(type.valueType), valueContainsNull: true };
}

function evolveType(stored: DataType, incoming: DataType, path: string): DataType {
  if (typeof stored === "string" || typeof incoming === "string") {
    const common = typeof stored === "string" && typeof incoming === "string" && commonType(stored, incoming);
    if (common) return common;
  } else if (stored.type === "struct" && incoming.type === "struct") {
    return evolveStruct(stored, incoming, `${path}.`);
  } else if (stored.type === "array" && incoming.type === "array") {
    return { ...stored, elementType: evolveType(stored.elementType, incoming.elementType, `${path}.element`) };
  } else if (stored.type === "map" && incoming.type === "map") {
    const keyType = evolveType(stored.keyType, incoming.keyType, `${path}.key`);
    return { ...stored, keyType, valueType: evolveType(stored.valueType, incoming.valueType, `${path}.value`) };
  }
  throw new UserError(
    `The column ${path} is ${sparkType(stored)} in the table, but ${sparkType(incoming)} in the new rows.`,
    "Cast it in the source, or replace the table with --full-refresh.",
  );
}

function commonType(stored: PrimitiveType, incoming: PrimitiveType): PrimitiveType | undefined {
  if (stored === incoming || HOLDS[stored]?.includes(incoming)) return stored;
  if (HOLDS[incoming]?.includes(stored) || (stored === "long" && incoming === "double")) return incoming;
  if (stored === "double" || stored === "float") return decimalOf(incoming) && incoming;

  const [old, next] = [digitsOf(stored), digitsOf(incoming)];
  if (!old || !next) return undefined;
  if (old.whole >= next.whole && old.scale >= next.scale && decimalOf(stored)) return stored;
  const scale = Math.max(old.scale, next.scale);
  const precision = Math.max(old.whole, next.whole) + scale;
  if (precision <= MAX_DECIMAL_DIGITS) return decimal(precision, scale);
  return decimalOf(incoming) && incoming;
}

function digitsOf(type: PrimitiveType): { whole: number; scale: number } | undefined {
  const digits = decimalOf(type);
  if (digits) return { whole: digits.precision - digits.scale, scale: digits.scale };
  const whole = INTEGER_DIGITS[type];
  return whole === undefined ? undefined : { whole, scale: 0 };
}
