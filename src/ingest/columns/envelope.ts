// The columns that come from where a value was found, such as its offset, and not from the value.
import { isUtf8 } from "node:buffer";
import { arrayOf, field, type StructField, struct } from "../../delta/schema.ts";
import type { RecordHeader } from "../../records/cursor.ts";
import type { ColumnPage, PageType } from "./row-group.ts";

interface Cell<Item, Type, Value> {
  readonly name: string;
  readonly type: Type;
  read(item: Item): Value | null;
}

export type EnvelopeColumn<Item> =
  /** Bytes are stored as `keyText` spells them. */
  | Cell<Item, "string", string | Buffer>
  | Cell<Item, "binary", Buffer>
  | Cell<Item, "integer" | "long", number>
  /** Milliseconds since 1970. */
  | Cell<Item, "timestamp", number>
  | Cell<Item, "headers", readonly RecordHeader[]>;

export interface Envelope<Item> {
  readonly columns: readonly EnvelopeColumn<Item>[];
  /** `null` is a tombstone. */
  value(item: Item): Buffer | null;
  /** Where a tombstone's merge keys come from. */
  key?(item: Item): Buffer | null;
  /** Where the item is, for an error: "offset 7 of clicks-0". */
  place(item: Item): string;
}

export const PAGE_TYPES = {
  string: "TEXT",
  binary: "BYTES",
  integer: "INT32",
  long: "INT64",
  timestamp: "INT64",
  headers: "JSON",
} as const satisfies Record<string, PageType>;

const HEADERS = arrayOf(struct([field("key", "string"), field("value", "binary")]));
const BASE64_MARK = "base64:";
const FIRST_MS = Date.parse("0001-01-01T00:00:00Z");
const LAST_MS = Date.parse("9999-12-31T23:59:59.999Z");

export function envelopeField<Item>({ name, type }: EnvelopeColumn<Item>): StructField {
  return field(name, type === "headers" ? HEADERS : type);
}

export function isText(bytes: Buffer): boolean {
  return isUtf8(bytes) && bytes.every((byte) => byte >= 0x20 || byte === 0x09 || byte === 0x0a || byte === 0x0d);
}

/** Text as it is, and other bytes as `base64:...`. Text that starts so is encoded too, so no two keys look alike. */
function keyText(bytes: Buffer): string {
  const text = isText(bytes) ? bytes.toString() : BASE64_MARK;
  return text.startsWith(BASE64_MARK) ? BASE64_MARK + bytes.toString("base64") : text;
}

/** Whether the bytes are surely their own `keyText`. */
function isPlain(bytes: Buffer): boolean {
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    if (byte < 0x20 || byte > 0x7e) return false;
  }
  if (bytes.length < BASE64_MARK.length || bytes[BASE64_MARK.length - 1] !== 0x3a) return true;
  return bytes.toString("latin1", 0, BASE64_MARK.length) !== BASE64_MARK;
}

/** Returns false, having written nothing, for a time that no timestamp can hold. */
export function writeCell(
  page: ColumnPage,
  type: keyof typeof PAGE_TYPES,
  value: number | string | Buffer | readonly RecordHeader[],
): boolean {
  if (typeof value === "number") {
    if (type === "timestamp" && !(FIRST_MS <= value && value <= LAST_MS)) return false;
    page.addInteger(Math.trunc(value));
  } else if (typeof value === "string") page.addText(value);
  else if (!ArrayBuffer.isView(value)) writeHeaders(page, value);
  else if (type === "binary" || isPlain(value)) page.addBytes(value);
  else page.addText(keyText(value));
  return true;
}

function writeHeaders(page: ColumnPage, headers: readonly RecordHeader[]): void {
  const output = page.open();
  output.ascii("[");
  for (const { key, value } of headers) {
    output.ascii('{"0":');
    output.text(key);
    if (value) {
      output.ascii(',"1":');
      output.text(value.toString("base64"));
    }
    output.ascii("},");
  }
  output.close("]");
  page.close();
}
