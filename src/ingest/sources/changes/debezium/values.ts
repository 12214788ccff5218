// Turns the values of an event into text from which DuckDB gets what a load of the same row gives.

import { createHash } from "node:crypto";
import { DAY_MS } from "../../../../base/units.ts";
import { duckType } from "../../../../delta/duck-text.ts";
import { type DataType, decimalOf } from "../../../../delta/schema.ts";
import type { FieldSchema } from "./events.ts";

/** The event does not tell the value exactly, or not beyond doubt. The row must be looked up. */
export const UNSURE = Symbol("unsure");

export type Decode = (value: unknown) => string | null | typeof UNSURE;

export interface ValueType {
  readonly type: DataType;
  /** The database's name for it. */
  readonly sourceType: string;
  readonly fractionDigits?: number | undefined;
  readonly declaredScale?: number | null;
}

const INTEGER_BITS: Readonly<Record<string, bigint>> = { byte: 8n, short: 16n, integer: 32n, long: 64n };
const [FIRST_DAY, LAST_DAY] = [-719_162, 2_932_896];
const DAY_MICROS = 86_400_000_000n;
/** Debezium spells these in a way of its own. */
const RESPELT_TYPES =
  /time|date|interval|range|numeric|decimal|number|money|bit|hstore|vector|^(point|geo|bool|int\d?$|float)/;
const TEXT_SCHEMAS = /^io\.debezium\.data\.(Json|Uuid|Enum|EnumSet|Xml|Ltree)$/;
const TIME_SCHEMAS = /^(?:io\.debezium\.time|org\.apache\.kafka\.connect\.data)\.(Micro|Nano|)Time(stamp)?$/;
const ISO_TIME = /^(?!0000)\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,6}0*)?(Z|[+-]\d\d:\d\d)$/;
const BASE64 = /^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/;

const isInteger = (value: unknown): value is number | bigint =>
  typeof value === "bigint" || Number.isSafeInteger(value);

/** SQL for the value, from SQL for the text that `decoderOf` gave. */
export function valueSql(type: DataType, sql: string, depth = 0): string {
  if (typeof type === "object" && type.type === "array") {
    const item = `korvet_item_${depth}`;
    return `list_transform(from_json(${sql}, '["VARCHAR"]'), lambda ${item}: ${valueSql(type.elementType, item, depth + 1)})`;
  }
  if (type === "binary") return `from_base64(${sql})`;
  if (type === "date") return `(DATE '1970-01-01' + ${sql}::INTEGER)`;
  if (type === "timestamp") return `make_timestamptz(${sql}::BIGINT)`;
  return type === "timestamp_ntz" ? `make_timestamp(${sql}::BIGINT)` : `${sql}::${duckType(type)}`;
}

/** `schema` is the field's, if the event came with one. */
export function decoderOf(column: ValueType, schema: FieldSchema | undefined): Decode {
  const decode = presentDecoder(column, schema);
  return (value) => (value === null ? null : decode(value));
}

function presentDecoder(column: ValueType, schema: FieldSchema | undefined): Decode {
  const { type, sourceType } = column;
  if (typeof type === "object")
    return type.type === "array" ? arrayDecoder({ ...column, type: type.elementType }, schema) : () => UNSURE;
  const bits = INTEGER_BITS[type];
  if (bits !== undefined) {
    return (value) =>
      isInteger(value) && BigInt.asIntN(Number(bits), BigInt(value)) === BigInt(value) ? String(value) : UNSURE;
  }
  switch (type) {
    case "boolean":
      return (value) => (typeof value === "boolean" || typeof value === "number" ? String(Boolean(value)) : UNSURE);
    case "float":
    case "double":
      return decodeFloat;
    case "string": {
      const isText =
        schema === undefined ||
        (schema.type === "string" && (schema.name === undefined || TEXT_SCHEMAS.test(schema.name)));
      return (value) => (typeof value === "string" && isText && !RESPELT_TYPES.test(sourceType) ? value : UNSURE);
    }
    case "binary":
      return (value) => {
        // Without a schema, hex digits may be those of binary.handling.mode=hex.
        const isBytes = typeof value === "string" && (schema ? schema.type === "bytes" : !/^[\da-f]+$/.test(value));
        return isBytes && !sourceType.startsWith("bit") && !/[-_]/.test(value) ? value : UNSURE;
      };
    case "date":
      return (value) => {
        const day =
          typeof value === "string" && /^\d{4}-\d\d-\d\dZ?$/.test(value)
            ? Date.parse(value.slice(0, 10)) / DAY_MS
            : value;
        return sourceType.startsWith("date") && isInteger(day) && FIRST_DAY <= day && day <= LAST_DAY
          ? String(day)
          : UNSURE;
      };
    case "timestamp":
    case "timestamp_ntz":
      return timeDecoder(column, schema);
    default:
      return decimalDecoder(column, schema);
  }
}

function arrayDecoder(element: ValueType, schema: FieldSchema | undefined): Decode {
  const decode = decoderOf(element, schema?.items);
  return (value) => {
    const texts = Array.isArray(value) ? value.map(decode) : [UNSURE];
    return texts.includes(UNSURE) ? UNSURE : JSON.stringify(texts);
  };
}

function decodeFloat(value: unknown): string | typeof UNSURE {
  if (typeof value === "number" || typeof value === "bigint") return Object.is(value, -0) ? "-0.0" : String(value);
  return value === "NaN" || value === "Infinity" || value === "-Infinity" ? value : UNSURE;
}

function decimalDecoder({ type, sourceType, declaredScale }: ValueType, schema: FieldSchema | undefined): Decode {
  const { precision = 0, scale = 0 } = decimalOf(type) ?? {};
  const limit = 10n ** BigInt(precision);
  const textOf = (unscaled: bigint, itsScale: number): string | typeof UNSURE => {
    if (!Number.isInteger(itsScale) || Math.abs(itsScale) > 1000) return UNSURE;
    const factor = 10n ** BigInt(Math.abs(scale - itsScale));
    const scaled = itsScale > scale ? unscaled / factor : unscaled * factor;
    if ((itsScale > scale && scaled * factor !== unscaled) || scaled >= limit || -scaled >= limit) return UNSURE;
    const digits = String(scaled < 0n ? -scaled : scaled).padStart(scale + 1, "0");
    return `${scaled < 0n ? "-" : ""}${digits.slice(0, digits.length - scale)}.${digits.slice(digits.length - scale)}0`;
  };
  const fromDigits = (text: string): string | typeof UNSURE => {
    const [, whole, fraction = ""] = /^(-?\d+)(?:\.(\d+))?$/.exec(text) ?? [];
    return whole === undefined ? UNSURE : textOf(BigInt(whole + fraction), fraction.length);
  };
  const fromBytes = (text: unknown, itsScale: unknown): string | typeof UNSURE => {
    if (typeof text !== "string" || text === "" || !BASE64.test(text)) return UNSURE;
    const hex = Buffer.from(text, "base64").toString("hex");
    return textOf(BigInt.asIntN(4 * hex.length, BigInt(`0x${hex}`)), Number(itsScale));
  };
  return (value) => {
    if (typeof value === "object")
      return fromBytes(Reflect.get(value ?? {}, "value"), Reflect.get(value ?? {}, "scale"));
    if (typeof value === "number" || typeof value === "bigint") {
      // A double holds 15 digits. MySQL's BIGINT UNSIGNED comes as a signed number.
      const isWhole =
        scale === 0 && isInteger(value) && schema?.type !== "double" && (value >= 0 || !sourceType.includes("int"));
      return isWhole || precision <= 15 ? fromDigits(String(value)) : UNSURE;
    }
    if (typeof value !== "string") return UNSURE;
    if (schema) return schema.type === "bytes" ? fromBytes(value, schema.parameters?.scale) : fromDigits(value);
    // Without a schema, 1234 may be digits or base64.
    const [asDigits, asBytes] = [fromDigits(value), fromBytes(value, declaredScale ?? Number.NaN)] as const;
    return asDigits === UNSURE ? asBytes : asBytes === UNSURE ? asDigits : UNSURE;
  };
}

/** Gives microseconds since 1970. */
function timeDecoder({ fractionDigits = 6, sourceType }: ValueType, schema: FieldSchema | undefined): Decode {
  const adaptiveUnit = fractionDigits > 6 ? "Nano" : fractionDigits > 3 ? "Micro" : "";
  const unit = schema ? TIME_SCHEMAS.exec(schema.name ?? "")?.[1] : adaptiveUnit;
  const isTimeOfDay = /^time(\[\])*$/.test(sourceType);
  const microsOf = (value: unknown): bigint | undefined => {
    if (typeof value === "string") {
      const [matched, fraction = "."] = ISO_TIME.exec(value) ?? [];
      const wholeMs = Date.parse(value.replace(/\.\d+/, ""));
      return matched && !Number.isNaN(wholeMs)
        ? BigInt(wholeMs) * 1000n + BigInt(fraction.slice(1, 7).padEnd(6, "0"))
        : undefined;
    }
    if (!isInteger(value) || unit === undefined) return undefined;
    // Without a schema, a number that could be milliseconds may be: see time.precision.mode.
    const couldBeMs = value !== 0 && Math.abs(Number(value)) < (isTimeOfDay ? DAY_MS : (LAST_DAY + 1) * DAY_MS);
    if (schema === undefined && (unit === "" ? isTimeOfDay && !couldBeMs && value !== 0 : couldBeMs)) return undefined;
    if (unit === "Nano") return BigInt(value) % 1000n === 0n ? BigInt(value) / 1000n : undefined;
    return BigInt(value) * (unit === "" ? 1000n : 1n);
  };
  // Debezium rounds to milliseconds under time.precision.mode=connect.
  const isRounded = unit === "" && fractionDigits > 3;
  return (value) => {
    const micros = isRounded ? undefined : microsOf(value);
    const isInRange =
      micros !== undefined && BigInt(FIRST_DAY) * DAY_MICROS <= micros && micros < BigInt(LAST_DAY + 1) * DAY_MICROS;
    return isInRange ? String(micros) : UNSURE;
  };
}

/** A test for each form in which Debezium writes `placeholder` in place of a large value that did not change. */
export function placeholderTest(placeholder: string): (value: unknown) => boolean {
  const bytes = Buffer.from(placeholder);
  const hash = createHash("md5").update(bytes).digest();
  hash.writeUInt8((hash.readUInt8(6) & 0x0f) | 0x30, 6);
  hash.writeUInt8((hash.readUInt8(8) & 0x3f) | 0x80, 8);
  const uuid = hash.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  const texts = [
    placeholder,
    bytes.toString("base64"),
    bytes.toString("hex"),
    JSON.stringify({ [placeholder]: placeholder }),
  ];
  return (value) => {
    if (typeof value === "string") return texts.includes(value);
    if (!Array.isArray(value)) return false;
    if (value.length === 1 && (value[0] === uuid || texts.includes(value[0]))) return true;
    return value.length === bytes.length && value.every((item, at) => item === bytes[at]);
  };
}
