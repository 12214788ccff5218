import type { DataType } from "../../delta/schema.ts";
import type { ParsedSchema } from "../../schemas/parsing.ts";
import { InvalidRecord } from "../../schemas/schema.ts";
import { OPEN_OBJECT, Scanner } from "../columns/scanner.ts";
import { avroColumnType, writeAvro } from "./avro.ts";
import { jsonColumnType } from "./json-schema.ts";
import type { Laid, ValueWriter } from "./value-writer.ts";

interface Encoded {
  /** The same object for all records of one schema and message. */
  readonly type: DataType;
  /** Whether it is an object whose fields come under their own names, whatever `laid` says. */
  readonly isJsonObject?: boolean;
  readonly write: (laid: Laid, out: ValueWriter) => void;
}

/** Reads what follows a record's header. It and `write` throw InvalidRecord. */
export type Codec = (afterHeader: Buffer) => Encoded;

export async function codecOf(schema: ParsedSchema): Promise<Codec> {
  if (schema.schemaType === "PROTOBUF") return (await import("./protobuf.ts")).protobufCodec(schema);
  if (schema.schemaType === "AVRO") {
    const type = avroColumnType(schema.root);
    return (payload) => ({ type, write: (laid, out) => writeAvro(schema.root, payload, laid, out) });
  }
  return jsonCodec(jsonColumnType(schema));
}

const scanner = new Scanner();

function jsonCodec(type: DataType): Codec {
  return (payload) => {
    if (!scanner.scan(payload, () => scanner.skipValue())) throw new InvalidRecord("It is not JSON.");
    scanner.rewind(payload);
    const isJsonObject = scanner.peek() === OPEN_OBJECT;
    const text = payload.toString("utf8", scanner.at);
    if (!isJsonObject && typeof type === "object" && type.type === "struct")
      throw new InvalidRecord("It is not an object.");
    return { type, isJsonObject, write: (_, out) => out.raw(text) };
  };
}
