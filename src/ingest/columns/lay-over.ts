// Gives the fields of a registry's schema their columns, as the schema evolves.
import { MAX_DECIMAL_DIGITS } from "../../base/decimals.ts";
import { type DataType, decimal, decimalOf, type PrimitiveType, type StructType } from "../../delta/schema.ts";
import type { Learner } from "./learner.ts";
import { isNumberType, type NumberSlot } from "./number-slot.ts";
import { collectionOf, FROM_SCHEMA, type Slot, StructSlot, slotOf } from "./slots.ts";

export interface Laying {
  readonly learner: Learner;
  /** Whether a field that its column cannot hold may go to another. If not, its values are rescued. */
  readonly mayRename: boolean;
  /** Whether the table's files may be rewritten. */
  readonly mayWiden: boolean;
}

/**
 * Adds and widens columns for a type, and returns it with each field named as the JSON must name it. A column that a
 * person declared, another engine made or the JSON format inferred keeps its type and rules.
 */
export function layOver(struct: StructSlot, type: StructType, laying: Laying): StructType {
  return {
    ...type,
    fields: type.fields.map((field) => ({ ...field, ...layField(struct, field.name, field.type, laying) })),
  };
}

function layField(
  struct: StructSlot,
  ownName: string,
  type: DataType,
  laying: Laying,
): { name: string; type: DataType } {
  const { learner, mayRename } = laying;
  const kind = typeof type === "string" ? type.replace(/\(.*/, "") : type.type;
  for (let attempt = 0; ; attempt++) {
    // No field of Avro or Protobuf has a space in its name.
    const name = [ownName, `${ownName} ${kind}`][attempt] ?? `${ownName} ${kind} ${attempt}`;
    const member = struct.find(name);
    if (member) {
      const laid = lay(member.slot, type, laying, member.followsSchema);
      if (laid || !member.followsSchema || !mayRename) return { name, type: laid ?? type };
      continue;
    }
    if (!learner.mayAdd(name, typeof type !== "string", struct)) return { name, type };
    learner.fieldCount++;
    const slot = emptySlot(type);
    const laid = lay(slot, type, laying, true) ?? type;
    if (isHollow(slot)) learner.fieldCount--;
    else struct.declare(name, slot, { [FROM_SCHEMA]: true });
    return { name, type: laid };
  }
}

/** `undefined`, with nothing changed, if the slot cannot hold the type. */
function lay(slot: Slot, type: DataType, laying: Laying, followsSchema: boolean): DataType | undefined {
  if (typeof type === "string") {
    if (slot.kind === "number") return followsSchema && widen(slot, type, laying.mayWiden) ? type : undefined;
    return slot.kind === "scalar" && slot.type === type ? type : undefined;
  }
  if (type.type === "struct") return slot.kind === "struct" ? layOver(slot, type, laying) : undefined;
  if (slot.kind !== "collection" || slot.keyType !== (type.type === "map" ? type.keyType : undefined)) return undefined;
  const element = lay(slot.element, type.type === "map" ? type.valueType : type.elementType, laying, followsSchema);
  return element && (type.type === "map" ? { ...type, valueType: element } : { ...type, elementType: element });
}

function emptySlot(type: DataType): Slot {
  if (typeof type === "string") return slotOf(type, false);
  if (type.type === "struct") return new StructSlot();
  return type.type === "map"
    ? collectionOf(emptySlot(type.valueType), type.keyType)
    : collectionOf(emptySlot(type.elementType));
}

/** Parquet has no empty struct, which is what is left of one when the table has no room for its fields. */
function isHollow(slot: Slot): boolean {
  return slot.kind === "collection" ? isHollow(slot.element) : slot.kind === "struct" && slot.members.length === 0;
}

const isFloat = (type: PrimitiveType): boolean => type === "float" || type === "double";

/** Returns whether the slot is the place for numbers of that type. */
function widen(slot: NumberSlot, type: PrimitiveType, mayWiden: boolean): boolean {
  if (!isNumberType(type) || (isFloat(slot.type) && decimalOf(type))) return false;
  const wider = widerOf(slot.type, type);
  if (wider === slot.type) return true;
  if (mayWiden) slot.promote(wider);
  return mayWiden;
}

/** `undefined` if only the values can tell which type holds them, as from BIGINT to DOUBLE. */
function widerOf(stored: PrimitiveType, incoming: PrimitiveType): PrimitiveType | undefined {
  if (stored === incoming) return stored;
  if (isFloat(stored) || (stored === "integer" && isFloat(incoming))) return "double";
  if (isFloat(incoming)) return undefined;
  if (!decimalOf(stored) && !decimalOf(incoming)) return "long";
  const both = [stored, incoming].map((type) => decimalOf(type) ?? { precision: type === "long" ? 19 : 10, scale: 0 });
  const scale = Math.max(...both.map((digits) => digits.scale));
  const precision = scale + Math.max(...both.map((digits) => digits.precision - digits.scale));
  return precision <= MAX_DECIMAL_DIGITS ? decimal(precision, scale) : undefined;
}
