import { decimalText, floatJson, timestampText } from "../exact.ts";
import { JsonWriter } from "../json-writer.ts";
import type { Attributes, AvroType } from "./types.ts";
import { walkAvro } from "./walk.ts";

const SECONDS_A_DAY = 86_400n;
const TIME = /^(time|timestamp|local-timestamp)-(millis|micros|nanos)$/;
const DIGITS: Record<string, number> = { millis: 3, micros: 6, nanos: 9 };

/** The value as JSON. A union shows its branch's value alone, and bytes are in base64. */
export function showAvro(root: AvroType, payload: Buffer): string {
  const out = new JsonWriter();
  walkAvro(root, payload, {
    out,
    integer: (value, { attributes }) => {
      const time = timeOf(value, attributes);
      out.raw(time === undefined ? String(value) : `"${time}"`);
    },
    float: (value, isSingle) => out.raw(floatJson(value, isSingle)),
    bytes: (value, { attributes }) => out.raw(bytesJson(value, attributes)),
  });
  return out.text;
}

function bytesJson(bytes: Buffer, { logicalType, scale = 0 }: Attributes): string {
  return logicalType === "decimal" && typeof scale === "number"
    ? decimalText(bytes, scale)
    : `"${bytes.toString("base64")}"`;
}

/** Nothing for a plain integer, or one that is out of its type's range. */
function timeOf(value: bigint, { logicalType }: Attributes): string | undefined {
  if (logicalType === "date") return timestampText(value * SECONDS_A_DAY, 0)?.slice(0, 10);
  const [, kind, unit] = (typeof logicalType === "string" && TIME.exec(logicalType)) || [];
  const text = unit && timestampText(value, DIGITS[unit] ?? 0);
  if (!text) return undefined;
  if (kind === "time") return text.startsWith("1970-01-01") ? text.slice(11) : undefined;
  return kind === "timestamp" ? `${text}Z` : text;
}
