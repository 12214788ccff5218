import { isUtf8 } from "node:buffer";
import { KIB } from "../../base/units.ts";
import { Numeral } from "./numeral.ts";
import { viewOf } from "./output.ts";
import { Token } from "./token.ts";

export const QUOTE = 0x22;
export const OPEN_ARRAY = 0x5b;
export const CLOSE_ARRAY = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
const BACKSLASH = 0x5c;
/** Follows the bytes, and is allowed nowhere in JSON, so no loop has to look for the end. */
const END = 0;
const SPARE_BYTES = 8;
const USUAL_BYTES = 64 * KIB;

const NULL = new Token("null");
const TRUE = new Token("true");
const FALSE = new Token("false");
const BOM = new Token("\ufeff");
/** By the letter after a backslash, the byte that the two stand for. */
export const SHORT_ESCAPES = new Map(
  ['"', "\\", "/", "b", "f", "n", "r", "t"].map((letter) => [
    letter.charCodeAt(0),
    String(JSON.parse(`"\\${letter}"`)).charCodeAt(0),
  ]),
);
const UNICODE_ESCAPE = /^\\u(d[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(?!d[89a-f])[\da-f]{4})/i;

/** Made once, since a topic may hold nothing else and a stack trace is dear. */
const NOT_JSON = new SyntaxError("not JSON");

const isSpace = (byte: number): boolean =>
  byte <= 0x20 && (byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09);

/** Of four bytes, sets the top bit of the first that is a control character, a quote or a backslash, and of none before. */
function specialBytes(word: number): number {
  const borrows = (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
  return borrows & ~word & 0x80808080;
}

/** Walks over JSON and checks it, allocating nothing. Between steps it rests on a token, never on white space. */
export class Scanner {
  /** A copy of the JSON, with bytes to spare, so that it can be read four at a time. */
  bytes = Buffer.alloc(USUAL_BYTES);
  view = viewOf(this.bytes);
  at = 0;
  /** Where the last token ended. */
  tokenEnd = 0;
  /** Whether the last string that was passed has an escape. */
  hasEscape = false;
  /** The last number that was passed. */
  readonly numeral = new Numeral();
  /** The union of the bytes in strings, and a few beside them. Without a top bit, all is ASCII. */
  #stringBits = 0;

  /** Lets `read` pass the one value in `bytes`, and returns whether they were JSON. */
  scan(bytes: Buffer, read: () => void): boolean {
    this.rewind(bytes);
    try {
      read();
      return this.at === bytes.length && ((this.#stringBits & 0x80808080) === 0 || isUtf8(bytes));
    } catch (error) {
      if (error === NOT_JSON) return false;
      throw error;
    }
  }

  rewind(json: Buffer): void {
    const sizeBytes = Math.max(USUAL_BYTES, json.length + SPARE_BYTES);
    if (this.bytes.length < sizeBytes || this.bytes.length > 4 * sizeBytes) {
      this.bytes = Buffer.allocUnsafe(sizeBytes);
      this.view = viewOf(this.bytes);
    }
    this.bytes.set(json);
    this.bytes[json.length] = END;
    this.at = 0;
    this.#stringBits = 0;
    if (!this.skipIf(BOM)) this.moveTo(0);
  }

  peek(): number {
    return this.bytes[this.at] ?? END;
  }

  /** No token holds END, so a match fails before it has used up the spare bytes. */
  skipIf(token: Token): boolean {
    if (!token.isAt(this.view, this.at)) return false;
    this.moveTo(this.at + token.sizeBytes);
    return true;
  }

  skipNull(): boolean {
    return this.peek() === 0x6e && this.skipIf(NULL);
  }

  skipBoolean(): boolean {
    const end = this.endOfBoolean(this.at);
    if (end === this.at) return false;
    this.moveTo(end);
    return true;
  }

  /** `at` itself if none is there. */
  endOfBoolean(at: number): number {
    if (TRUE.isAt(this.view, at)) return at + TRUE.sizeBytes;
    return FALSE.isAt(this.view, at) ? at + FALSE.sizeBytes : at;
  }

  skipNumber(): boolean {
    if (!this.numeral.read(this.bytes, this.at)) return false;
    this.moveTo(this.numeral.end);
    return true;
  }

  skipString(): void {
    if (this.peek() !== QUOTE) throw NOT_JSON;
    let at = this.endOfPlainText(this.at + 1);
    this.hasEscape = this.bytes[at] === BACKSLASH;
    while (this.bytes[at] === BACKSLASH) at = this.endOfPlainText(at + this.#escapeBytes(at));
    if (this.bytes[at] !== QUOTE) throw NOT_JSON;
    this.moveTo(at + 1);
  }

  /** Where the next quote, backslash or control character is. */
  endOfPlainText(start: number): number {
    const { view } = this;
    for (let at = start, bits = 0; ; at += 4) {
      const word = view.getInt32(at, true);
      const marks = specialBytes(word);
      bits |= word;
      if (marks === 0) continue;
      this.#stringBits |= bits;
      return at + ((31 - Math.clz32(marks & -marks)) >> 3);
    }
  }

  string(): string {
    const start = this.at;
    this.skipString();
    return this.stringFrom(start);
  }

  /** The string that was just passed. */
  stringFrom(start: number): string {
    return this.hasEscape
      ? JSON.parse(this.textFrom(start))
      : this.bytes.toString("utf8", start + 1, this.tokenEnd - 1);
  }

  skipColon(): void {
    if (this.peek() !== 0x3a) throw NOT_JSON;
    this.moveTo(this.at + 1);
  }

  /** Steps into an object or array, and returns whether it has a first part. */
  enter(closer: number): boolean {
    this.moveTo(this.at + 1);
    return this.peek() !== closer || this.next(closer);
  }

  /** Follows a part of an object or array, and returns whether it has another. */
  next(closer: number): boolean {
    const byte = this.peek();
    if (byte !== closer && byte !== 0x2c) throw NOT_JSON;
    this.moveTo(this.at + 1);
    return byte !== closer;
  }

  /** Passes a value of any depth, and returns whether it held a string, a number or a boolean. */
  skipValue(): boolean {
    const closers: number[] = [];
    let holdsScalar = false;
    do {
      if (closers.at(-1) === CLOSE_OBJECT) {
        this.skipString();
        this.skipColon();
      }
      const byte = this.peek();
      if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
        const closer = byte === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
        if (this.enter(closer)) {
          closers.push(closer);
          continue;
        }
      } else if (!this.skipNull()) {
        if (!this.skipNumber() && !this.skipBoolean()) this.skipString();
        holdsScalar = true;
      }
      while (closers.length > 0 && !this.next(closers.at(-1) ?? END)) closers.pop();
    } while (closers.length > 0);
    return holdsScalar;
  }

  /** Passes a value, and returns it as it was written. */
  valueText(): string {
    const start = this.at;
    this.skipValue();
    return this.textFrom(start);
  }

  textFrom(start: number): string {
    return this.bytes.toString("utf8", start, this.tokenEnd);
  }

  /** Passes an object, and returns where each name's value is. Of a name that comes twice, the last counts. */
  members(): Map<string, number> {
    const places = new Map<string, number>();
    for (let more = this.enter(CLOSE_OBJECT); more; more = this.next(CLOSE_OBJECT)) {
      const name = this.string();
      this.skipColon();
      places.set(name, this.at);
      this.skipValue();
    }
    return places;
  }

  /** Rests on the token that follows. */
  moveTo(tokenEnd: number): void {
    const { bytes } = this;
    let at = tokenEnd;
    while (isSpace(bytes[at] ?? END)) at++;
    this.tokenEnd = tokenEnd;
    this.at = at;
  }

  /** Half a surrogate pair is refused, as no UTF-8 string can hold it. */
  #escapeBytes(at: number): number {
    const letter = this.bytes[at + 1] ?? 0;
    if (SHORT_ESCAPES.has(letter)) return 2;
    const [escape] = UNICODE_ESCAPE.exec(this.bytes.toString("latin1", at, at + 12)) ?? [];
    if (escape === undefined || /\\U/.test(escape)) throw NOT_JSON;
    return escape.length;
  }
}
