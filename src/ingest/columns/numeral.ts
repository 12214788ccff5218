import { MAX_DECIMAL_DIGITS } from "../../base/decimals.ts";

const MINUS = 0x2d;
const ZERO = 0x30;
const NINE = 0x39;
/** Any decimal of this many digits comes back from a double as it went in. */
const SURE_DOUBLE_DIGITS = 15;

const isDigit = (byte: number): boolean => byte >= ZERO && byte <= NINE;
const digitsOf = (text: string): string => text.replace(/e.*|\D/gi, "").replace(/^0+/, "");

/** Measures a JSON number where it lies, without making a JavaScript number of it. One is reused for many. */
export class Numeral {
  bytes: Buffer = Buffer.alloc(0);
  start = 0;
  end = 0;
  /** Whether it is spelt without a point or an exponent. */
  isBare = true;
  hasExponent = false;
  /** From the first digit that is not 0 to the last. */
  #digitCount = 0;
  /** The value is 0.DIGITS times ten to this power. */
  #point = 0;

  /** Returns whether a number starts there. */
  read(bytes: Buffer, start: number): boolean {
    const wholeAt = bytes[start] === MINUS ? start + 1 : start;
    let at = wholeAt;
    let pointAt = -1;
    let first = -1;
    let last = -1;
    for (; ; at++) {
      const byte = bytes[at] ?? 0;
      if (byte > ZERO && byte <= NINE) {
        if (first < 0) first = at;
        last = at;
      } else if (byte === 0x2e && pointAt < 0) pointAt = at;
      else if (byte !== ZERO) break;
    }
    const wholeEnd = pointAt < 0 ? at : pointAt;
    if (wholeEnd === wholeAt || wholeEnd === at - 1 || (bytes[wholeAt] === ZERO && wholeEnd > wholeAt + 1))
      return false;

    this.bytes = bytes;
    this.start = start;
    this.end = at;
    this.#digitCount = first < 0 ? 0 : last - first + (first < wholeEnd && wholeEnd < last ? 0 : 1);
    this.#point = first < 0 ? 0 : wholeEnd - first + (first > wholeEnd ? 1 : 0);
    this.hasExponent = ((bytes[at] ?? 0) | 0x20) === 0x65;
    this.isBare = pointAt < 0 && !this.hasExponent;
    return !this.hasExponent || this.#readExponent();
  }

  get integerDigits(): number {
    return Math.max(this.#point, 0);
  }

  /** Digits after the point, without the zeros at the end. */
  get scale(): number {
    return Math.max(this.#digitCount - this.#point, 0);
  }

  get fitsSomeDecimal(): boolean {
    return this.integerDigits + this.scale <= MAX_DECIMAL_DIGITS;
  }

  /** Whether a double prints as this very number. An integer past 2^53 does not count: its neighbours would not. */
  fitsDouble(): boolean {
    if (this.isBare) {
      const isSurelyLess = this.#point < 16 || (this.#point === 16 && this.bytes[this.end - 16] !== NINE);
      return isSurelyLess || (this.#point === 16 && this.text().replace("-", "") <= String(2 ** 53));
    }
    if (this.#digitCount <= SURE_DOUBLE_DIGITS && Math.abs(this.#point) < 300) return true;
    const text = this.text();
    const shortest = String(Number(text));
    return shortest === text || this.#hasDigitsOf(shortest);
  }

  /** Whether the float, printed to as many digits as this has, gives this: C prints 0.1 as 0.10000000000000001. */
  isPrintOf(float: number): boolean {
    return this.#digitCount <= 100 && this.#hasDigitsOf(float.toPrecision(this.#digitCount || 1));
  }

  text(): string {
    return this.bytes.toString("latin1", this.start, this.end);
  }

  /** The same number with no exponent and no idle zeros. It must fit some decimal. */
  plainText(): string {
    const sign = this.bytes[this.start] === MINUS ? "-" : "";
    const digits = this.#digits();
    const whole = digits.slice(0, this.integerDigits).padEnd(this.integerDigits, "0") || "0";
    const fraction = digits.slice(this.integerDigits).padStart(this.scale, "0");
    return fraction === "" ? sign + whole : `${sign}${whole}.${fraction}`;
  }

  #digits(): string {
    return digitsOf(this.text()).slice(0, this.#digitCount);
  }

  #hasDigitsOf(printed: string): boolean {
    return digitsOf(printed).replace(/0+$/, "") === this.#digits();
  }

  #readExponent(): boolean {
    const sign = this.bytes[this.end + 1];
    const digitsAt = this.end + (sign === MINUS || sign === 0x2b ? 2 : 1);
    let exponent = 0;
    for (this.end = digitsAt; isDigit(this.bytes[this.end] ?? 0); this.end++) {
      exponent = Math.min(exponent * 10 + (this.bytes[this.end] ?? 0) - ZERO, 1e9);
    }
    if (this.#digitCount > 0) this.#point += sign === MINUS ? -exponent : exponent;
    return this.end > digitsAt;
  }
}
