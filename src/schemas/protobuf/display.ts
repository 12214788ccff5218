import { type DescField, fromBinary, ScalarType } from "@bufbuild/protobuf";
import { isReflectMessage, type ReflectMessage, reflect } from "@bufbuild/protobuf/reflect";
import { FeatureSet_FieldPresence } from "@bufbuild/protobuf/wkt";
import { messageOf } from "../../base/errors.ts";
import { decimalText, floatJson, timestampText } from "../exact.ts";
import { JsonWriter } from "../json-writer.ts";
import { InvalidRecord } from "../schema.ts";
import { checkCost } from "./cost.ts";
import { messageIn, type ProtobufSchema } from "./message-path.ts";

/** The value as JSON, under the fields' declared names. Bytes are in base64, and a field that can be absent and is, is left out. */
export function showProtobuf(schema: ProtobufSchema, afterHeader: Buffer): string {
  const { message: type, payload } = messageIn(schema, afterHeader);
  checkCost(type, payload);
  const out = new JsonWriter();

  function showMessage(message: ReflectMessage): void {
    const known = knownJson(message);
    if (known !== undefined) return out.raw(known);
    out.nest("{}", (next) => {
      for (const field of message.fields) {
        if (field.presence !== FeatureSet_FieldPresence.IMPLICIT && !message.isSet(field)) continue;
        next(field.name);
        if (field.fieldKind === "list") showAll("[]", field, message.get(field).entries());
        else if (field.fieldKind === "map") showAll("{}", field, message.get(field));
        else showValue(field, message.get(field));
      }
    });
  }

  function showAll(brackets: "[]" | "{}", field: DescField, entries: Iterable<[unknown, unknown]>): void {
    out.nest(brackets, (next) => {
      for (const [key, value] of entries) {
        next(brackets === "{}" ? String(key) : undefined);
        showValue(field, value);
      }
    });
  }

  function showValue(field: DescField, value: unknown): void {
    if (isReflectMessage(value)) showMessage(value);
    else if (value instanceof Uint8Array) out.string(Buffer.from(value).toString("base64"));
    else if (typeof value === "string") out.string(value);
    else if (typeof value !== "number") out.raw(String(value));
    else if (field.enum) out.raw(JSON.stringify(field.enum.value[value]?.name ?? value));
    else out.raw(floatJson(value, field.scalar === ScalarType.FLOAT));
  }

  try {
    showMessage(reflect(type, fromBinary(type, payload, { readUnknownFields: false })));
  } catch (cause) {
    throw cause instanceof InvalidRecord
      ? cause
      : new InvalidRecord(`It does not fit its schema: ${messageOf(cause)}`, { cause });
  }
  return out.text;
}

function knownJson({ desc, message }: ReflectMessage): string | undefined {
  const { seconds, nanos, value, scale } = message as Record<string, unknown>;
  if (desc.typeName === "confluent.type.Decimal" && value instanceof Uint8Array)
    return decimalText(value, Number(scale));
  if (desc.typeName !== "google.protobuf.Timestamp" || typeof seconds !== "bigint") return undefined;
  const text = timestampText(seconds * 1_000_000_000n + BigInt(Number(nanos)), 9);
  return text && `"${text.replace(/(\.\d{3}(?:\d{3})??)(?:000)+$/, "$1")}Z"`;
}
