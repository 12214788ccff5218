// From a schema's text and references to its parsed form. Protobuf's libraries load on first use.
import { MIB } from "../base/units.ts";
import { parseAvro } from "./avro/parse.ts";
import type { AvroType } from "./avro/types.ts";
import { type JsonSchema, parseJsonSchema } from "./json/parse.ts";
import type { ProtobufSchema } from "./protobuf/message-path.ts";
import {
  InvalidSchema,
  MAX_REFERENCES,
  MAX_RESOLVED_BYTES,
  MAX_SCHEMA_BYTES,
  type Referenced,
  type SchemaLookup,
  type SchemaSource,
} from "./schema.ts";

export type ParsedSchema = { readonly textBytes: number } & (
  | { readonly schemaType: "AVRO"; readonly root: AvroType }
  | ({ readonly schemaType: "PROTOBUF" } & ProtobufSchema)
  | ({ readonly schemaType: "JSON" } & JsonSchema)
);

type Versions = Pick<SchemaLookup, "byVersion">;

/** Throws InvalidSchema, or what the lookup throws. */
export async function parseSchema(source: SchemaSource, lookup: Versions): Promise<ParsedSchema> {
  const { schemaType, schema } = source;
  if (Buffer.byteLength(schema) > MAX_SCHEMA_BYTES)
    throw new InvalidSchema(`It is over ${MAX_SCHEMA_BYTES / MIB} MiB.`);
  const { referenced, textBytes } = await resolve(source, lookup);
  if (schemaType === "AVRO") return { schemaType, textBytes, root: parseAvro(schema, referenced) };
  if (schemaType === "JSON") return { schemaType, textBytes, ...parseJsonSchema(schema, referenced) };
  const { parseProtobuf } = await import("./protobuf/parse.ts");
  return { schemaType, textBytes, ...parseProtobuf(schema, referenced) };
}

async function resolve(root: SchemaSource, lookup: Versions): Promise<{ referenced: Referenced; textBytes: number }> {
  const referenced = new Map<string, string>();
  const seen = new Set<string>();
  let textBytes = 0;
  async function visit({ schema, references }: SchemaSource): Promise<void> {
    textBytes += Buffer.byteLength(schema);
    if (textBytes > MAX_RESOLVED_BYTES)
      throw new InvalidSchema(`With its references it is over ${MAX_RESOLVED_BYTES / MIB} MiB.`);
    for (const { name, subject, version } of references) {
      if (seen.has(name)) continue;
      if (seen.add(name).size > MAX_REFERENCES) throw new InvalidSchema(`It refers to over ${MAX_REFERENCES} schemas.`);
      const source = await lookup.byVersion(subject, version);
      if (source?.schemaType !== root.schemaType) {
        throw new InvalidSchema(
          `Version ${version} of ${subject} does not exist, or is not of type ${root.schemaType}.`,
        );
      }
      await visit(source);
      referenced.set(name, source.schema);
    }
  }
  await visit(root);
  return { referenced, textBytes };
}
