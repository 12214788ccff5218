import { MIB } from "../../base/units.ts";
import type { DataType } from "../../delta/schema.ts";
import { floatJson } from "../../schemas/exact.ts";
import { InvalidRecord, MAX_DEPTH } from "../../schemas/schema.ts";
import { pathStep } from "../columns/rescued.ts";

/** A few bytes can claim any number of values, so a record may decode to only so much for its size. */
const VALUES = { spare: 20_000, perByte: 64, most: 2_000_000 };
const CHARS = { spare: MIB, perByte: 2048, most: 64 * MIB };

const allowance = ({ spare, perByte, most }: typeof VALUES, sizeBytes: number): number =>
  Math.min(most, spare + perByte * sizeBytes);

/** Spells a decoded value as the JSON from which columns are filled. Throws InvalidRecord past its limits. */
export class ValueWriter {
  text = "";
  /** By path, as JSON: values that their column holds only in part. */
  readonly exact: [path: string, json: string][] = [];
  /** Whether the bytes hold something that the JSON does not. */
  isPartial = false;
  readonly #path: (string | number)[] = [];
  #valuesLeft: number;
  #charsLeft: number;

  constructor(sizeBytes: number) {
    this.#valuesLeft = allowance(VALUES, sizeBytes);
    this.#charsLeft = allowance(CHARS, sizeBytes);
  }

  raw(json: string): void {
    this.#spend(json.length);
    this.text += json;
  }

  string(text: string): void {
    this.raw(JSON.stringify(text));
  }

  bytes(bytes: Uint8Array): void {
    this.raw(`"${Buffer.from(bytes).toString("base64")}"`);
  }

  /** A float for a column has all its digits, so that it stays the same number if that is widened. */
  float(value: number, isSingle: boolean, laid: Laid): void {
    this.raw(Object.is(value, -0) ? "-0.0" : floatJson(value, isSingle && laid === undefined));
  }

  /** Keeps the current value's full text beside the row. */
  keepExact(text: string): void {
    const path = this.#path.map((step, index) => pathStep(step, index === 0)).join("");
    this.#spend(path.length + text.length);
    this.exact.push([path, JSON.stringify(text)]);
  }

  /** `fill` calls `next` before each part, with its name if this is an object. */
  nest(brackets: "[]" | "{}", fill: (next: (name?: string) => void) => void): void {
    const depth = this.#path.length;
    if (depth >= MAX_DEPTH) throw new InvalidRecord(`It is nested more than ${MAX_DEPTH} deep.`);
    let count = 0;
    this.raw(brackets.charAt(0));
    fill((name) => {
      if (this.#valuesLeft-- === 0) throw new InvalidRecord("It holds too many values.");
      this.#path[depth] = name ?? count;
      this.raw((count++ > 0 ? "," : "") + (name === undefined ? "" : `${JSON.stringify(name)}:`));
    });
    this.#path.length = depth;
    this.raw(brackets.charAt(1));
  }

  #spend(chars: number): void {
    this.#charsLeft -= chars;
    if (this.#charsLeft < 0) throw new InvalidRecord("It decodes to too much.");
  }
}

/** A type as `layOver` gave it back, which names the fields. There is none inside a value that is kept as JSON. */
export type Laid = DataType | undefined;

export function laidField(laid: Laid, index: number): { name: string; type: DataType } | undefined {
  return typeof laid === "object" && laid.type === "struct" ? laid.fields[index] : undefined;
}

export function laidElement(laid: Laid): Laid {
  if (typeof laid !== "object" || laid.type === "struct") return undefined;
  return laid.type === "array" ? laid.elementType : laid.valueType;
}
