// Debezium's messages as an Avro converter writes them, put in the terms of Kafka Connect's JSON.
import { UserError } from "../../../../base/user-error.ts";
import type { AvroField, AvroType } from "../../../../schemas/avro/types.ts";
import type { ParsedSchema } from "../../../../schemas/parsing.ts";
import { InvalidRecord, type SchemaLookup } from "../../../../schemas/schema.ts";
import { HEADER_BYTES, schemaIdOf } from "../../../../schemas/wire.ts";
import { choicesOf, writeAvro } from "../../../registry/avro.ts";
import { KnownSchemas, Lack } from "../../../registry/known-schemas.ts";
import { ValueWriter } from "../../../registry/value-writer.ts";
import type { FieldSchema } from "./events.ts";

interface AvroSchema {
  /** `undefined` for a schema in another format. */
  readonly root: AvroType | undefined;
  /** Of an event's rows. */
  readonly fields: readonly FieldSchema[] | undefined;
}

export interface AvroMessage extends Pick<AvroSchema, "fields"> {
  readonly json: string;
}

const CONNECT_TYPES: Partial<Record<AvroType["kind"], string>> = {
  int: "int32",
  long: "int64",
  enum: "string",
  fixed: "bytes",
  record: "struct",
};

export class AvroMessages {
  readonly #open: () => Promise<SchemaLookup>;
  #schemas: KnownSchemas<AvroSchema> | undefined;

  /** The registry is opened at the first message that needs it. */
  constructor(open: () => Promise<SchemaLookup>) {
    this.#open = open;
  }

  /** `undefined` if the bytes are not Avro in the registry's wire format. A change must not be skipped, so a missing schema throws. */
  async read(bytes: Buffer): Promise<AvroMessage | undefined> {
    const id = schemaIdOf(bytes);
    if (id === undefined) return undefined;
    this.#schemas ??= new KnownSchemas(await this.#open(), avroSchemaOf);
    const schema = this.#schemas.get(id) ?? (await this.#schemas.fetch(id));
    if (schema instanceof Lack)
      throw new UserError(schema.reason, "Set schemaRegistryUrl to the registry of the connector.");
    if (!schema.root) return undefined;
    const out = new ValueWriter(bytes.length);
    try {
      writeAvro(schema.root, bytes.subarray(HEADER_BYTES), undefined, out, false);
      return { json: out.text, fields: schema.fields };
    } catch (error) {
      if (error instanceof InvalidRecord) return undefined;
      throw error;
    }
  }
}

function avroSchemaOf(schema: ParsedSchema): AvroSchema {
  if (schema.schemaType !== "AVRO") return { root: undefined, fields: undefined };
  const after = fieldsOf(schema.root)?.find(({ name }) => name === "after");
  return { root: schema.root, fields: after && fieldsOf(after.type)?.map(fieldSchemaOf) };
}

const unlessNull = (type: AvroType): AvroType => (type.kind === "union" && choicesOf(type).widest) || type;

function fieldsOf(type: AvroType): readonly AvroField[] | undefined {
  const record = unlessNull(type);
  return record.kind === "record" ? record.fields : undefined;
}

function fieldSchemaOf({ name, type, attributes }: AvroField): FieldSchema {
  const schema = schemaOf(type);
  const given = unlessNull(type).attributes["connect.default"] ?? attributes.default ?? undefined;
  // Avro spells a default's bytes as the characters of Latin-1.
  const isBytes = schema.type === "bytes" && typeof given === "string";
  const fallback = isBytes ? Buffer.from(given, "latin1").toString("base64") : given;
  return { ...schema, field: name, optional: type.kind === "union", default: fallback };
}

function schemaOf(nullable: AvroType): FieldSchema {
  const type = unlessNull(nullable);
  const { "connect.name": name, "connect.parameters": parameters, scale } = type.attributes;
  return {
    type: CONNECT_TYPES[type.kind] ?? type.kind,
    name: typeof name === "string" ? name : undefined,
    parameters: typeof scale === "number" ? { scale: String(scale) } : (parameters as FieldSchema["parameters"]),
    items: type.kind === "array" ? schemaOf(type.items) : undefined,
  };
}
