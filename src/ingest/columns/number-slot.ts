import { MAX_DECIMAL_DIGITS } from "../../base/decimals.ts";
import { type DataType, decimal, decimalOf, type PrimitiveType } from "../../delta/schema.ts";
import type { Numeral } from "./numeral.ts";

/** What a type must offer to hold every value of a column exactly. */
export interface Extent {
  integerDigits: number;
  scale: number;
  fitsDouble: boolean;
}

const INTEGER_BITS: Partial<Record<PrimitiveType, number>> = { byte: 8, short: 16, integer: 32, long: 64 };
/** Leaves 20 digits before the point, which is any 64-bit integer. */
const USUAL_SCALE = 18;
/** A sign, a point and as many digits as a decimal has. */
const MAX_PLAIN_BYTES = 40;

export function isNumberType(type: DataType): boolean {
  if (typeof type !== "string") return false;
  return type in INTEGER_BITS || type === "float" || type === "double" || decimalOf(type) !== undefined;
}

/** The place of numbers in a row. An inferred one widens: from long, to double, to a decimal. */
export class NumberSlot {
  readonly kind = "number";
  isInferred: boolean;
  /** Whether the table may hold values that the extent does not cover. Until it is read, the type cannot change. */
  isUnchecked = false;
  /** Whether a record waits for that. */
  wantsCheck = false;
  /** Whether the table's files cannot be rewritten, so that the type must stay. */
  #isFixed = false;
  #followsValues = false;
  #type: PrimitiveType = "long";
  family: "integer" | "float" | "decimal" = "integer";
  #maxIntegerDigits = 0;
  #maxScale = 0;
  readonly #extent: Extent = { integerDigits: 0, scale: 0, fitsDouble: true };

  /** A slot for a column's first number, if any type holds it. */
  static for(numeral: Numeral): NumberSlot | undefined {
    const slot = new NumberSlot(numeral.isBare ? "long" : "double", true);
    return slot.accept(numeral) || slot.widenFor(numeral) ? slot : undefined;
  }

  constructor(type: PrimitiveType, isInferred: boolean) {
    this.isInferred = isInferred;
    this.#retype(type);
  }

  get type(): PrimitiveType {
    return this.#type;
  }

  /** Whether a number that it does not hold may widen it. A schema's floats stay, as they may be NaN. */
  get widens(): boolean {
    return this.isInferred || (this.#followsValues && this.family !== "float");
  }

  /** Takes a type that holds every value of its own. Given none, it widens as the values need. */
  promote(type: PrimitiveType | undefined): void {
    if (type) this.#retype(type);
    else this.#followsValues = true;
  }

  /** Returns whether the type holds the number exactly. If so, every later type will. */
  accept(numeral: Numeral): boolean {
    if (!this.#holds(numeral)) return false;
    const extent = this.#extent;
    if (numeral.integerDigits > extent.integerDigits) extent.integerDigits = numeral.integerDigits;
    if (numeral.scale > extent.scale) extent.scale = numeral.scale;
    if (this.family === "integer" && extent.fitsDouble) extent.fitsDouble = numeral.fitsDouble();
    return true;
  }

  /** Whether DuckDB reads the number's own text exactly, as any type that the slot may have by the end of the batch. */
  takesAsSpelt(numeral: Numeral): boolean {
    const sizeBytes = numeral.end - numeral.start;
    if (numeral.hasExponent || sizeBytes > MAX_PLAIN_BYTES) return false;
    // `-0` is whole, and so has no sign, whether or not its column becomes a double.
    return numeral.isBare ? numeral.integerDigits > 0 || sizeBytes === 1 : this.family !== "integer";
  }

  /** Widens the type for a number that it does not hold, if it can do so now. */
  widenFor(numeral: Numeral): boolean {
    const wider = this.widens && !this.#isFixed ? this.#widerType(numeral) : undefined;
    if (wider === undefined) return false;
    if (this.isUnchecked) this.wantsCheck = true;
    else this.#retype(wider);
    return !this.isUnchecked && this.accept(numeral);
  }

  /** Whether `widenFor` failed only for want of a check. */
  waitsFor(numeral: Numeral): boolean {
    return this.wantsCheck && this.#widerType(numeral) !== undefined;
  }

  fix(): void {
    this.#isFixed = true;
    this.wantsCheck = false;
  }

  checked(stored: Extent): void {
    const extent = this.#extent;
    extent.integerDigits = Math.max(extent.integerDigits, stored.integerDigits);
    extent.scale = Math.max(extent.scale, stored.scale);
    extent.fitsDouble &&= stored.fitsDouble;
    this.isUnchecked = false;
    this.wantsCheck = false;
  }

  #holds(numeral: Numeral): boolean {
    if (this.family === "float") {
      if (this.#type === "float") {
        const number = Number(numeral.text());
        return numeral.isPrintOf(Math.fround(number)) || (Math.fround(number) === number && numeral.fitsDouble());
      }
      return numeral.fitsDouble() || (!this.isInferred && numeral.isPrintOf(Number(numeral.text())));
    }
    if (numeral.scale > this.#maxScale || numeral.integerDigits > this.#maxIntegerDigits) return false;
    if (this.family === "decimal" || numeral.integerDigits < this.#maxIntegerDigits) return true;
    const value = BigInt(numeral.isBare ? numeral.text() : numeral.plainText());
    return BigInt.asIntN(INTEGER_BITS[this.#type] ?? 0, value) === value;
  }

  #widerType(numeral: Numeral): PrimitiveType | undefined {
    if (this.family === "integer" && this.#extent.fitsDouble && numeral.fitsDouble()) return "double";
    const integerDigits = Math.max(this.#extent.integerDigits, numeral.integerDigits);
    const scale = Math.max(this.#extent.scale, numeral.scale);
    const spareDigits = MAX_DECIMAL_DIGITS - integerDigits - scale;
    if (spareDigits < 0) return undefined;
    if (scale === 0) return decimal(MAX_DECIMAL_DIGITS, 0);
    const isUsual = scale <= USUAL_SCALE && integerDigits <= MAX_DECIMAL_DIGITS - USUAL_SCALE;
    // Each further change at least halves the spare digits, so a column is rewritten a few times at most.
    return decimal(MAX_DECIMAL_DIGITS, isUsual ? USUAL_SCALE : scale + Math.floor(spareDigits / 2));
  }

  #retype(type: PrimitiveType): void {
    const bits = INTEGER_BITS[type];
    const digits = decimalOf(type);
    this.#type = type;
    this.family = digits ? "decimal" : bits ? "integer" : "float";
    this.#maxScale = digits?.scale ?? 0;
    this.#maxIntegerDigits = digits ? digits.precision - digits.scale : String(2n ** BigInt((bits ?? 1) - 1)).length;
  }
}
