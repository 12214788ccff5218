// A schema as a tree that can grow, with a slot for each place in a record where a value may go.
import type { DataType, PrimitiveType, StructField, StructType } from "../../delta/schema.ts";
import { columnName, folded, freeName } from "./names.ts";
import { isNumberType, NumberSlot } from "./number-slot.ts";
import type { ColumnPage } from "./row-group.ts";
import { Token } from "./token.ts";

/** Keys of a field's metadata, through which a restart finds the same column for the same JSON. */
const INFERRED = "korvet.inferred";
export const FROM_SCHEMA = "korvet.fromSchema";
const JSON_NAME = "korvet.jsonName";

export type Slot = NumberSlot | ScalarSlot | StructSlot | CollectionSlot;

export interface ScalarSlot {
  readonly kind: "scalar";
  readonly type: PrimitiveType;
  isInferred: boolean;
}

export interface CollectionSlot {
  readonly kind: "collection";
  /** A map has one, and an array has none. */
  readonly keyType: DataType | undefined;
  readonly element: Slot;
  readonly allowsNull: boolean;
}

export class Member {
  readonly field: Omit<StructField, "type">;
  readonly slot: Slot;
  readonly jsonName: string;
  readonly quotedName: Token;
  /** The type of a scalar, if JSON spells it as its cell does. */
  readonly plainKind: "string" | "boolean" | undefined;
  /** What precedes its value in a struct of the spool. */
  readonly label: Token;
  /** A merge key is rescued whole or not at all, as part of one could match another row's. */
  isKey = false;
  isPartition = false;
  /** Whether its type came from a registry, and may change as the schema does. */
  followsSchema: boolean;

  // The copier's notes. A visit is the number of one object that it has read.
  /** What came next last time, and probably will again. */
  follower: Member | undefined;
  seenInVisit = 0;
  filledInVisit = 0;
  nameAt = 0;
  wasSpeltExactly = true;
  /** Of a column of the table. */
  page: ColumnPage | undefined;

  constructor(field: Omit<StructField, "type">, slot: Slot, position: number) {
    const jsonName = field.metadata[JSON_NAME];
    this.field = field;
    this.slot = slot;
    if (slot.kind === "scalar") this.plainKind = (["string", "boolean"] as const).find((kind) => kind === slot.type);
    this.followsSchema = field.metadata[FROM_SCHEMA] === true;
    this.jsonName = typeof jsonName === "string" ? jsonName : field.name;
    this.quotedName = new Token(JSON.stringify(this.jsonName));
    this.label = new Token(`"${position}":`);
  }

  typedField(): StructField {
    const { name, nullable, metadata } = this.field;
    return { name, type: typeOf(this.slot), nullable, metadata };
  }
}

export class StructSlot {
  readonly kind = "struct";
  readonly members: Member[] = [];
  /** Those that are NOT NULL. */
  readonly required: Member[] = [];
  /** What came first last time. */
  follower: Member | undefined;
  readonly #takenNames: Set<string>;
  readonly #byJsonName = new Map<string, Member>();
  readonly #byFoldedName = new Map<string, Member>();

  constructor(reservedNames: readonly string[] = []) {
    this.#takenNames = new Set(reservedNames.map(folded));
  }

  /** Where a JSON name's value goes. A column that a person named takes any letter case, as in SQL. */
  find(jsonName: string): Member | undefined {
    const exact = this.#byJsonName.get(jsonName);
    return exact || this.#byFoldedName.size === 0 ? exact : this.#byFoldedName.get(folded(jsonName));
  }

  column(name: string): Member | undefined {
    return this.members.find(({ field }) => field.name.toLowerCase() === name.toLowerCase());
  }

  /** The name that a new JSON name's column would get. */
  nameFor(jsonName: string): string {
    return freeName(columnName(jsonName), this.#takenNames);
  }

  /** Adds a field of the table. */
  adopt(field: StructField): void {
    this.#add(field, slotOf(field.type, field.metadata[INFERRED] === true));
  }

  declare(jsonName: string, slot: Slot, metadata: StructField["metadata"]): void {
    const name = this.nameFor(jsonName);
    this.#add(
      { name, nullable: true, metadata: name === jsonName ? metadata : { ...metadata, [JSON_NAME]: jsonName } },
      slot,
    );
  }

  infer(jsonName: string, slot: Slot): void {
    this.declare(jsonName, slot, { [INFERRED]: true });
  }

  type(): StructType {
    return { type: "struct", fields: this.members.map((member) => member.typedField()) };
  }

  #add(field: Omit<StructField, "type">, slot: Slot): void {
    const member = new Member(field, slot, this.members.length);
    this.members.push(member);
    if (!field.nullable) this.required.push(member);
    this.#takenNames.add(folded(field.name));
    this.#byJsonName.set(member.jsonName, member);
    if (field.metadata[INFERRED] !== true && !member.followsSchema)
      this.#byFoldedName.set(folded(member.jsonName), member);
  }
}

export function collectionOf(element: Slot, keyType?: DataType, allowsNull = true): CollectionSlot {
  return { kind: "collection", keyType, element, allowsNull };
}

export function slotOf(type: DataType, isInferred: boolean): Slot {
  if (typeof type === "string") {
    return isNumberType(type) ? new NumberSlot(type, isInferred) : { kind: "scalar", type, isInferred };
  }
  if (type.type === "array") return collectionOf(slotOf(type.elementType, isInferred), undefined, type.containsNull);
  if (type.type === "map") return collectionOf(slotOf(type.valueType, false), type.keyType, type.valueContainsNull);
  const slot = new StructSlot();
  for (const field of type.fields) slot.adopt(field);
  return slot;
}

export function typeOf(slot: Slot): DataType {
  if (slot.kind === "struct") return slot.type();
  if (slot.kind !== "collection") return slot.type;
  const { keyType, element, allowsNull } = slot;
  if (keyType === undefined) return { type: "array", elementType: typeOf(element), containsNull: allowsNull };
  return { type: "map", keyType, valueType: typeOf(element), valueContainsNull: allowsNull };
}

/** A field's name, or the collection whose elements are meant. */
export type Step = string | CollectionSlot;

/** Every slot below this one, with the way to it. */
export function* slotsBelow(slot: Slot, path: readonly Step[] = []): Iterable<{ slot: Slot; path: readonly Step[] }> {
  const children: [Step, Slot][] =
    slot.kind === "struct" ? slot.members.map((each) => [each.field.name, each.slot]) : [];
  if (slot.kind === "collection") children.push([slot, slot.element]);
  for (const [step, child] of children) {
    yield { slot: child, path: [...path, step] };
    yield* slotsBelow(child, [...path, step]);
  }
}
