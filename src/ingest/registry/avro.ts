// Avro's types as Spark's from_avro maps them, and its values as JSON for those types.
import { MAX_DECIMAL_DIGITS } from "../../base/decimals.ts";
import { arrayOf, type DataType, decimal, mapOf } from "../../delta/schema.ts";
import type { AvroType, Union } from "../../schemas/avro/types.ts";
import { type AvroWriter, walkAvro } from "../../schemas/avro/walk.ts";
import { decimalText, timestampText } from "../../schemas/exact.ts";
import { Nesting } from "./nesting.ts";
import { type Laid, laidElement, laidField, type ValueWriter } from "./value-writer.ts";

const SECONDS_A_DAY = 86_400n;
const TIMESTAMPS = new Map<unknown, { type: DataType; digits: number }>([
  ["timestamp-millis", { type: "timestamp", digits: 3 }],
  ["timestamp-micros", { type: "timestamp", digits: 6 }],
  ["local-timestamp-millis", { type: "timestamp_ntz", digits: 3 }],
  ["local-timestamp-micros", { type: "timestamp_ntz", digits: 6 }],
]);

export function avroColumnType(root: AvroType): DataType {
  const nesting = new Nesting();
  function typeOf(type: AvroType): DataType {
    const { logicalType } = type.attributes;
    switch (type.kind) {
      case "int":
        return logicalType === "date" ? "date" : "integer";
      case "long":
        return TIMESTAMPS.get(logicalType)?.type ?? "long";
      case "bytes":
      case "fixed": {
        const digits = digitsOf(type);
        if (!digits) return "binary";
        return digits.precision > MAX_DECIMAL_DIGITS ? "string" : decimal(digits.precision, digits.scale);
      }
      case "null":
      case "enum":
        return "string";
      case "array":
        return nesting.inside(type, () => arrayOf(typeOf(type.items)));
      case "map":
        return nesting.inside(type, () => mapOf("string", typeOf(type.values)));
      case "record":
        return nesting.struct(type, type.fields, (field) => [field.name, typeOf(field.type)]);
      case "union": {
        const { members, widest } = choicesOf(type);
        if (widest) return typeOf(widest);
        return nesting.struct(type, members, (member, index) => [`member${index}`, typeOf(member)]);
      }
      default:
        return type.kind;
    }
  }
  return typeOf(root);
}

/** As the specification asks, a decimal with impossible digits counts as plain bytes. */
function digitsOf({ attributes }: AvroType): { precision: number; scale: number } | undefined {
  const [precision, scale] = [Number(attributes.precision), Number(attributes.scale ?? 0)];
  const isValid =
    Number.isInteger(precision) && Number.isInteger(scale) && precision > 0 && 0 <= scale && scale <= precision;
  return attributes.logicalType === "decimal" && isValid ? { precision, scale } : undefined;
}

interface Choices {
  /** The branches but null. */
  readonly members: readonly AvroType[];
  /** The one whose type holds them all, if any does. */
  readonly widest: AvroType | undefined;
}

const choices = new WeakMap<Union, Choices>();

export function choicesOf(union: Union): Choices {
  const known = choices.get(union);
  if (known) return known;
  const members = union.branches.filter(({ kind }) => kind !== "null");
  const kinds = members.map(({ kind, attributes }) => (attributes.logicalType === undefined ? kind : "")).sort();
  const wider = { "int,long": "long", "double,float": "double" }[kinds.join()];
  const found = { members, widest: members.length === 1 ? members[0] : members.find(({ kind }) => kind === wider) };
  choices.set(union, found);
  return found;
}

/** Without `readsLogicalTypes`, numbers and bytes are written as they are, as Kafka Connect's JSON has them. */
export function writeAvro(
  root: AvroType,
  payload: Buffer,
  laid: Laid,
  out: ValueWriter,
  readsLogicalTypes = true,
): void {
  const writer: AvroWriter<DataType> = {
    out,
    integer: (value, type) => out.raw((readsLogicalTypes && timeJson(type, value)) || String(value)),
    float: (value, isSingle, place) => out.float(value, isSingle, place),
    bytes: (value, type) => {
      const digits = readsLogicalTypes && digitsOf(type);
      return digits ? out.raw(decimalText(value, digits.scale)) : out.bytes(value);
    },
    member: memberOf,
    field: laidField,
    element: laidElement,
  };
  walkAvro(root, payload, writer, laid);
}

function memberOf(union: Union, branch: AvroType, laid: Laid): { name: string; type?: DataType } | undefined {
  const { members, widest } = choicesOf(union);
  if (widest || branch.kind === "null") return undefined;
  const index = members.indexOf(branch);
  return laidField(laid, index) ?? { name: `member${index}` };
}

/** A time outside the years 1 to 9999 is its number in quotes. Bare, a column might take it for another unit. */
function timeJson({ kind, attributes: { logicalType } }: AvroType, value: bigint): string | undefined {
  if (kind === "int" && logicalType === "date")
    return `"${timestampText(value * SECONDS_A_DAY, 0)?.slice(0, 10) ?? value}"`;
  const time = kind === "long" ? TIMESTAMPS.get(logicalType) : undefined;
  const text = time && timestampText(value, time.digits);
  return time && (text === undefined ? `"${value}"` : `"${text}${time.type === "timestamp" ? "Z" : ""}"`);
}
