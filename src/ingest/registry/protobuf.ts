// Protobuf's types as Spark's from_protobuf maps them, and its values as JSON for those types.
import { type DescField, type DescMessage, fromBinary, ScalarType } from "@bufbuild/protobuf";
import { isReflectMessage, type ReflectMessage, reflect } from "@bufbuild/protobuf/reflect";
import { FeatureSet_FieldPresence } from "@bufbuild/protobuf/wkt";
import { messageOf } from "../../base/errors.ts";
import { arrayOf, type DataType, decimal, mapOf } from "../../delta/schema.ts";
import { decimalText, timestampText } from "../../schemas/exact.ts";
import { checkCost } from "../../schemas/protobuf/cost.ts";
import { messageIn, type ProtobufSchema } from "../../schemas/protobuf/message-path.ts";
import { InvalidRecord } from "../../schemas/schema.ts";
import type { Codec } from "./codec.ts";
import { Nesting } from "./nesting.ts";
import { type Laid, laidElement, laidField, type ValueWriter } from "./value-writer.ts";

const TIMESTAMP = "google.protobuf.Timestamp";
/** Each value has a scale of its own, so it is kept as its digits. */
const DECIMAL = "confluent.type.Decimal";

/** Unsigned numbers get the next wider type, as under Spark's `upcast.unsigned.ints`. */
const SCALARS: Readonly<Record<ScalarType, DataType>> = {
  [ScalarType.DOUBLE]: "double",
  [ScalarType.FLOAT]: "float",
  [ScalarType.INT32]: "integer",
  [ScalarType.SINT32]: "integer",
  [ScalarType.SFIXED32]: "integer",
  [ScalarType.UINT32]: "long",
  [ScalarType.FIXED32]: "long",
  [ScalarType.INT64]: "long",
  [ScalarType.SINT64]: "long",
  [ScalarType.SFIXED64]: "long",
  [ScalarType.UINT64]: decimal(20, 0),
  [ScalarType.FIXED64]: decimal(20, 0),
  [ScalarType.BOOL]: "boolean",
  [ScalarType.STRING]: "string",
  [ScalarType.BYTES]: "binary",
};

export function protobufCodec(schema: ProtobufSchema): Codec {
  const types = new Map<DescMessage, DataType>();
  return (afterHeader) => {
    const { message, payload } = messageIn(schema, afterHeader);
    const type = types.get(message) ?? columnType(message);
    types.set(message, type);
    checkCost(message, payload);
    const decoded = decode(message, payload);
    return { type, write: (laid, out) => writeMessage(decoded, laid, out) };
  };
}

function decode(message: DescMessage, payload: Buffer): ReflectMessage {
  try {
    return reflect(message, fromBinary(message, payload));
  } catch (cause) {
    throw new InvalidRecord(`It does not fit its schema: ${messageOf(cause)}`, { cause });
  }
}

function columnType(root: DescMessage): DataType {
  const nesting = new Nesting();
  function ofMessage(message: DescMessage): DataType {
    if (message.typeName === TIMESTAMP) return "timestamp";
    if (message.typeName === DECIMAL) return "string";
    return nesting.struct(message, message.fields, (field) => [field.name, ofField(field)]);
  }
  function ofField(field: DescField): DataType {
    const one = field.message ? ofMessage(field.message) : field.scalar ? SCALARS[field.scalar] : "string";
    if (field.fieldKind === "map") return mapOf(SCALARS[field.mapKey], one);
    return field.fieldKind === "list" ? arrayOf(one) : one;
  }
  return ofMessage(root);
}

function writeMessage(message: ReflectMessage, laid: Laid, out: ValueWriter): void {
  out.isPartial ||= Boolean(message.getUnknown()?.length);
  if (writeKnown(message, out)) return;
  out.nest("{}", (next) => {
    for (const [index, field] of message.fields.entries()) {
      if (field.presence !== FeatureSet_FieldPresence.IMPLICIT && !message.isSet(field)) continue;
      const { name, type } = laidField(laid, index) ?? { name: field.name, type: undefined };
      next(name);
      if (field.fieldKind === "list") writeAll("[]", field, message.get(field).entries(), type, out);
      else if (field.fieldKind === "map") writeAll("{}", field, message.get(field), type, out);
      else writeValue(field, message.get(field), type, out);
    }
  });
}

function writeAll(
  brackets: "[]" | "{}",
  field: DescField,
  entries: Iterable<[unknown, unknown]>,
  laid: Laid,
  out: ValueWriter,
): void {
  out.nest(brackets, (next) => {
    for (const [key, value] of entries) {
      next(brackets === "{}" ? String(key) : undefined);
      writeValue(field, value, laidElement(laid), out);
    }
  });
}

function writeValue(field: DescField, value: unknown, laid: Laid, out: ValueWriter): void {
  // proto2 lets any bytes into a string, and the library replaces those that are not UTF-8.
  out.isPartial ||= typeof value === "string" && !field.utf8Validation && value.includes("\ufffd");
  if (isReflectMessage(value)) writeMessage(value, laid, out);
  else if (value instanceof Uint8Array) out.bytes(value);
  else if (typeof value === "string") out.string(value);
  else if (typeof value !== "number") out.raw(String(value));
  else if (field.enum) out.string(field.enum.value[value]?.name ?? String(value));
  else out.float(value, field.scalar === ScalarType.FLOAT, laid);
}

/** Many clocks give nanoseconds, so the column gets the microseconds rather than nothing. */
function writeKnown({ desc, message }: ReflectMessage, out: ValueWriter): boolean {
  const { seconds, nanos, value, scale } = message as Record<string, unknown>;
  if (desc.typeName === DECIMAL && value instanceof Uint8Array) {
    out.string(decimalText(value, Number(scale)));
    return true;
  }
  if (desc.typeName !== TIMESTAMP || typeof seconds !== "bigint" || !Number.isInteger(nanos)) return false;
  const text = timestampText(seconds * 1_000_000_000n + BigInt(nanos as number), 9);
  if (text === undefined) return false;
  if ((nanos as number) % 1000 !== 0) out.keepExact(`${text}Z`);
  out.string(`${text.replace(/(\.\d{6})\d+$/, "$1")}Z`);
  return true;
}
