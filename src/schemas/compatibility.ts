import { setImmediate as giveWay } from "node:timers/promises";
import { avroReasons } from "./avro/compatibility.ts";
import { Effort, MAX_REASONS, reason, TooComplex } from "./comparison.ts";
import { jsonReasons } from "./json/compatibility.ts";
import type { ParsedSchema } from "./parsing.ts";

export const LEVELS = [
  "NONE",
  "BACKWARD",
  "BACKWARD_TRANSITIVE",
  "FORWARD",
  "FORWARD_TRANSITIVE",
  "FULL",
  "FULL_TRANSITIVE",
] as const;
export type Level = (typeof LEVELS)[number];

export interface Earlier {
  readonly version: number;
  readonly parse: () => Promise<ParsedSchema>;
}

/** Why the schema may not follow these versions, which are in rising order. It stops at the newest that it fails. */
export async function incompatibilities(
  schema: ParsedSchema,
  earlier: readonly Earlier[],
  level: Level,
): Promise<string[]> {
  if (level === "NONE") return [];
  const effort = new Effort();
  for (const { version, parse } of level.endsWith("TRANSITIVE") ? earlier.toReversed() : earlier.slice(-1)) {
    const old = await parse();
    const backward = level.startsWith("FORWARD") ? [] : await reasonsOf(schema, old, effort);
    const forward = level.startsWith("BACKWARD") ? [] : await reasonsOf(old, schema, effort);
    const messages = [
      ...backward.map((text) => `The new schema cannot read version ${version}'s data. ${text}`),
      ...forward.map((text) => `Version ${version} cannot read the new schema's data. ${text}`),
    ];
    if (messages.length > 0) return messages.slice(0, MAX_REASONS);
  }
  return [];
}

async function reasonsOf(reader: ParsedSchema, writer: ParsedSchema, effort: Effort): Promise<string[]> {
  await giveWay();
  try {
    effort.spend(writer.textBytes / 32);
    if (reader.schemaType === "AVRO" && writer.schemaType === "AVRO")
      return avroReasons(reader.root, writer.root, effort);
    if (reader.schemaType === "JSON" && writer.schemaType === "JSON") return jsonReasons(reader, writer, effort);
    if (reader.schemaType === "PROTOBUF" && writer.schemaType === "PROTOBUF") {
      return (await import("./protobuf/compatibility.ts")).protobufReasons(reader.file, writer.file, effort);
    }
    return [
      reason("SCHEMA_TYPE_CHANGED", "", `the reader is ${reader.schemaType} and the writer ${writer.schemaType}`),
    ];
  } catch (error) {
    if (error instanceof TooComplex) return [reason("CANNOT_DECIDE", "", error.message)];
    throw error;
  }
}
