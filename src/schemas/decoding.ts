// Shows records that are in the registry's wire format.
import { isUtf8 } from "node:buffer";
import { showAvro } from "./avro/display.ts";
import { parseJson } from "./json-text.ts";
import type { ParsedSchema } from "./parsing.ts";
import { InvalidRecord, InvalidSchema } from "./schema.ts";
import { HEADER_BYTES, schemaIdOf } from "./wire.ts";

const FORMATS = { AVRO: "avro", PROTOBUF: "protobuf", JSON: "json-schema" } as const;
const MAX_JSON_BYTES = 4 * 1024 * 1024;

export type Shown = { readonly schemaId: number } & (
  | { readonly format: (typeof FORMATS)[keyof typeof FORMATS]; readonly text: string }
  | { readonly problem: string }
);

/** As JSON, with every digit. Gives nothing for bytes in any other format. */
export async function showRecord(
  bytes: Buffer,
  schemaOf: (id: number) => Promise<ParsedSchema | undefined>,
): Promise<Shown | undefined> {
  const schemaId = schemaIdOf(bytes);
  if (schemaId === undefined) return undefined;
  try {
    const schema = await schemaOf(schemaId);
    if (!schema) return { schemaId, problem: `The registry has no schema ${schemaId} that you may read.` };
    return { schemaId, format: FORMATS[schema.schemaType], text: await textOf(schema, bytes.subarray(HEADER_BYTES)) };
  } catch (error) {
    if (error instanceof InvalidRecord || error instanceof InvalidSchema) return { schemaId, problem: error.message };
    throw error;
  }
}

async function textOf(schema: ParsedSchema, payload: Buffer): Promise<string> {
  if (schema.schemaType === "AVRO") return showAvro(schema.root, payload);
  if (schema.schemaType === "PROTOBUF") return (await import("./protobuf/display.ts")).showProtobuf(schema, payload);
  if (payload.length > MAX_JSON_BYTES || !isUtf8(payload))
    throw new InvalidRecord("It is over 4 MiB, or is not UTF-8.");
  const text = payload.toString();
  parseJson(text);
  return text;
}
