// Moves one value from JSON to the spool. Each function returns whether the value fits; if not, the caller takes back
// whatever was read and written.
import { microsOfText } from "../../base/iso-time.ts";
import type { DataType } from "../../delta/schema.ts";
import { isNumberType, NumberSlot } from "./number-slot.ts";
import { Numeral } from "./numeral.ts";
import type { Output } from "./output.ts";
import { QUOTE, type Scanner, SHORT_ESCAPES } from "./scanner.ts";
import type { ScalarSlot } from "./slots.ts";
import { dateText, microsOfDays, microsOfEpoch } from "./times.ts";

export function copyNumber(slot: NumberSlot, scanner: Scanner, output: Output): boolean {
  if (scanner.peek() === QUOTE) return !slot.isInferred && copyQuotedNumber(slot, scanner, output);
  return scanner.skipNumber() && writeNumber(slot, scanner, output);
}

function copyQuotedNumber(slot: NumberSlot, scanner: Scanner, output: Output): boolean {
  const { numeral, bytes, at } = scanner;
  if (slot.family === "float") {
    const text = scanner.string();
    output.text(text);
    return /^(NaN|-?Infinity)$/.test(text);
  }
  scanner.skipString();
  const isNumber = numeral.read(bytes, at + 1) && numeral.end === scanner.tokenEnd - 1;
  return slot.family === "decimal" && isNumber && writeNumber(slot, scanner, output);
}

function writeNumber(slot: NumberSlot, { numeral, view }: Scanner, output: Output): boolean {
  if (!slot.accept(numeral)) return false;
  const { start, end } = numeral;
  if (!slot.takesAsSpelt(numeral) && numeral.fitsSomeDecimal) output.text(numeral.isBare ? "0" : numeral.plainText());
  else if (numeral.isBare && end - start <= 18) output.copy(view, start, end);
  else {
    output.quote();
    output.copy(view, start, end);
    output.quote();
  }
  return true;
}

export function copyScalar(slot: ScalarSlot, scanner: Scanner, output: Output): boolean {
  if (slot.type === "string" && scanner.peek() === QUOTE) return copyString(scanner, output);
  if (slot.type !== "boolean") return copyConverted(slot, scanner, output);
  const start = scanner.at;
  if (!scanner.skipBoolean()) return false;
  output.copy(scanner.view, start, scanner.tokenEnd);
  return true;
}

function copyString(scanner: Scanner, output: Output): true {
  const start = scanner.at;
  scanner.skipString();
  if (output.isJson) output.copy(scanner.view, start, scanner.tokenEnd);
  else if (scanner.hasEscape) copyUnescaped(scanner, start, output);
  else output.copy(scanner.view, start + 1, scanner.tokenEnd - 1);
  return true;
}

/** Of the string that was just passed. Only one with a `\u` is made into a JavaScript string. */
function copyUnescaped(scanner: Scanner, start: number, output: Output): void {
  const mark = output.length;
  for (let at = start + 1; ; at += 2) {
    const end = scanner.endOfPlainText(at);
    output.copy(scanner.view, at, end);
    if (end === scanner.tokenEnd - 1) return;
    const byte = SHORT_ESCAPES.get(scanner.bytes[end + 1] ?? 0);
    if (byte === undefined) break;
    output.byte(byte);
    at = end;
  }
  output.length = mark;
  output.text(scanner.stringFrom(start));
}

function copyConverted({ type, isInferred }: ScalarSlot, scanner: Scanner, output: Output): boolean {
  const json = isInferred ? undefined : converted(type, scanner);
  if (json !== undefined) output.text(json);
  return json !== undefined;
}

function converted(type: ScalarSlot["type"], scanner: Scanner): string | undefined {
  // As in Spark, a declared string takes any JSON as its text.
  if (type === "string") return scanner.valueText();
  const text = scanner.peek() === QUOTE ? scanner.string() : undefined;
  if (type === "binary") return text === undefined ? undefined : canonicalBase64(text);
  let micros: bigint | undefined;
  if (text !== undefined) micros = microsOfText(text, type === "timestamp");
  else if (scanner.skipNumber()) micros = (type === "date" ? microsOfDays : microsOfEpoch)(scanner.numeral);
  if (micros === undefined) return undefined;
  return type === "date" ? dateText(micros) : String(micros);
}

/** Node.js decodes anything, so the proof is that the bytes encode to the same text. Either alphabet will do. */
function canonicalBase64(text: string): string | undefined {
  const bytes = Buffer.from(text, "base64");
  const canonical = bytes.toString("base64");
  const unpadded = text.replace(/={1,2}$/, "");
  return unpadded === canonical.replace(/={1,2}$/, "") || unpadded === bytes.toString("base64url")
    ? canonical
    : undefined;
}

/** Whether a JSON name is a map's key of this type. Only one spelling of each key is, as a map holds a key once. */
export function isMapKey(name: string, type: DataType): boolean {
  if (type === "string") return true;
  if (type === "boolean") return name === "true" || name === "false";
  if (type === "date") return name.length === 10 && microsOfText(name, false) !== undefined;
  if (typeof type !== "string" || !isNumberType(type) || !/^(0|-?[1-9]\d*)$/.test(name)) return false;
  const numeral = new Numeral();
  const slot = new NumberSlot(type, false);
  return slot.family !== "float" && numeral.read(Buffer.from(name), 0) && slot.accept(numeral);
}
