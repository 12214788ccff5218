// An Avro schema with its names resolved. A recursive schema is a cycle of these objects.

export const PRIMITIVES = ["null", "boolean", "int", "long", "float", "double", "bytes", "string"] as const;
export type Primitive = (typeof PRIMITIVES)[number];

/** The JSON that declared it, for `logicalType`, `precision`, `scale`, `doc`, `connect.name` and the like. */
export type Attributes = Readonly<Record<string, unknown>>;

export interface Named {
  /** With its namespace, as the aliases are. */
  readonly name: string;
  readonly aliases: readonly string[];
}

export interface AvroField extends Named {
  readonly type: AvroType;
  /** Has `default` if the field has one. */
  readonly attributes: Attributes;
}

export type AvroType = { readonly attributes: Attributes } & (
  | { readonly kind: Primitive }
  | { readonly kind: "array"; readonly items: AvroType }
  | { readonly kind: "map"; readonly values: AvroType }
  | { readonly kind: "union"; readonly branches: readonly AvroType[] }
  | (Named & { readonly kind: "record"; readonly fields: readonly AvroField[] })
  | (Named & { readonly kind: "enum"; readonly symbols: readonly string[] })
  | (Named & { readonly kind: "fixed"; readonly size: number })
);

export type Union = AvroType & { kind: "union" };

export const nameOf = (type: AvroType): string => ("name" in type ? type.name : type.kind);
