import type { DataType, StructField } from "../schema.ts";

/** The type and every type within it. */
export function typesWithin(type: DataType): DataType[] {
  if (typeof type === "string") return [type];
  switch (type.type) {
    case "struct":
      return [type, ...type.fields.flatMap((inner) => typesWithin(inner.type))];
    case "array":
      return [type, ...typesWithin(type.elementType)];
    case "map":
      return [type, ...typesWithin(type.keyType), ...typesWithin(type.valueType)];
  }
}

/** The fields at every depth. */
export function fieldsWithin(type: DataType): StructField[] {
  return typesWithin(type).flatMap((inner) => (typeof inner !== "string" && "fields" in inner ? inner.fields : []));
}

const KNOWN =
  /^(boolean|byte|short|integer|long|float|double|decimal\(\d+, ?\d+\)|string|binary|date|timestamp(_ntz)?)$/;

/** Whether it is one such as `variant`, which a log may name although DataType does not. */
export const isUnknownType = (type: DataType): boolean => typeof type === "string" && !KNOWN.test(type);
