// Reads a list of columns in Spark's DDL, such as `id BIGINT NOT NULL, tags ARRAY<STRING>`.
import { MAX_DECIMAL_DIGITS } from "../base/decimals.ts";
import { UserError } from "../base/user-error.ts";
import {
  arrayOf,
  type DataType,
  decimal,
  mapOf,
  type PrimitiveType,
  type StructField,
  type StructType,
  struct,
} from "./schema.ts";

const MAX_NESTING = 32;
const EXAMPLE = 'Write each column as a name and a type, as in "id BIGINT, price DECIMAL(10,2), tags ARRAY<STRING>".';

const SPACE = /(?:\s+|--.*|\/\*[\s\S]*?\*\/)*/y;
const TOKEN = /[\p{L}\p{M}\p{N}_]+|`(?:[^`]|``)*`|'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.)*"|[\s\S]|$/uy;

const SPELLINGS: readonly (readonly [PrimitiveType, ...string[]])[] = [
  ["boolean", "bool"],
  ["byte", "tinyint"],
  ["short", "smallint"],
  ["integer", "int"],
  ["long", "bigint"],
  ["float", "real"],
  ["double"],
  ["string", "varchar", "char", "character"],
  ["binary"],
  ["date"],
  ["timestamp", "timestamp_ltz"],
  ["timestamp_ntz"],
];

/** Takes `STRUCT<...>` or brackets around the whole list too. */
export function parseDdl(text: string): StructType {
  return new DdlParser(text).schema();
}

class DdlParser {
  readonly #text: string;
  /** The next token, which is empty at the end, and where it starts. */
  #token = "";
  #at = 0;

  constructor(text: string) {
    this.#text = text;
    this.#advance();
  }

  schema(): StructType {
    const isStruct = /^struct\s*</i.test(this.#text.slice(this.#at));
    if (isStruct) this.#advance();
    const closer = this.#accept(isStruct ? "<" : "(") ? (isStruct ? ">" : ")") : "";
    const schema = this.#fields(closer, 0);
    this.#accept(";");
    if (this.#token !== "") throw this.#unexpected("a comma or the end");
    return schema;
  }

  #fields(closer: string, depth: number): StructType {
    const fields = new Map<string, StructField>();
    do {
      const at = this.#at;
      const field = this.#field(depth);
      const folded = field.name.toLowerCase();
      if (fields.has(folded))
        throw this.#error(`names ${field.name} twice`, "Letter case does not tell names apart.", at);
      fields.set(folded, field);
    } while (this.#accept(",") && this.#token !== closer);
    if (closer !== "") this.#expect(closer);
    return struct([...fields.values()]);
  }

  #field(depth: number): StructField {
    if (!/^([\p{L}\p{N}_]|`[\s\S]+`)/u.test(this.#token)) throw this.#unexpected("a column name");
    const token = this.#advance();
    const name = token.startsWith("`") ? token.slice(1, -1).replaceAll("``", "`") : token;
    this.#accept(":");
    let field: StructField = { name, type: this.#type(depth), nullable: true, metadata: {} };
    for (;;) {
      if (this.#accept("not")) {
        this.#expect("null");
        field = { ...field, nullable: false };
      } else if (this.#accept("comment")) field = { ...field, metadata: { comment: this.#quotedText() } };
      else if (!this.#accept("null")) return field;
    }
  }

  #type(depth: number): DataType {
    const word = this.#token.toLowerCase();
    if (["struct", "array", "map"].includes(word)) return this.#nested(word, depth + 1);
    if (["decimal", "dec", "numeric"].includes(word)) return this.#decimal();
    const [type] = SPELLINGS.find((spellings) => spellings.includes(word)) ?? [];
    if (type === undefined) {
      const names = "BOOLEAN, TINYINT, SMALLINT, INT, BIGINT, FLOAT, DOUBLE, DECIMAL(p,s), STRING, BINARY, DATE";
      const fix = `Use ${names}, TIMESTAMP, TIMESTAMP_NTZ, ARRAY<>, MAP<> or STRUCT<>. Put an unusual name in backticks.`;
      throw this.#unexpected("a type", fix);
    }
    this.#advance();
    if (type === "string" && this.#accept("(")) {
      this.#number();
      this.#expect(")");
    }
    return type;
  }

  #nested(word: string, depth: number): DataType {
    if (depth > MAX_NESTING)
      throw this.#error(`nests more than ${MAX_NESTING} deep`, "Declare the deep part as STRING.");
    this.#advance();
    this.#expect("<");
    if (word === "struct") return this.#fields(">", depth);
    const first = this.#type(depth);
    if (word === "map") this.#expect(",");
    const type = word === "map" ? mapOf(first, this.#type(depth)) : arrayOf(first);
    this.#expect(">");
    return type;
  }

  #decimal(): PrimitiveType {
    const at = this.#at;
    this.#advance();
    if (!this.#accept("(")) return decimal(10, 0);
    const precision = this.#number();
    const scale = this.#accept(",") ? this.#number() : 0;
    this.#expect(")");
    if (precision >= 1 && precision <= MAX_DECIMAL_DIGITS && scale <= precision) return decimal(precision, scale);
    const fix = `Give a precision from 1 to ${MAX_DECIMAL_DIGITS}, and a scale no greater than it.`;
    throw this.#error(`cannot have DECIMAL(${precision},${scale})`, fix, at);
  }

  #number(): number {
    if (!/^\d+$/.test(this.#token)) throw this.#unexpected("a number");
    return Number(this.#advance());
  }

  #quotedText(): string {
    if (!/^['"][\s\S]/.test(this.#token)) throw this.#unexpected("text in quotes");
    const escapes = this.#token.startsWith("'") ? /\\(.)|'(')/g : /\\(.)/g;
    return this.#advance()
      .slice(1, -1)
      .replace(escapes, (pair) => (pair === "\\n" ? "\n" : pair.slice(1)));
  }

  #advance(): string {
    const passed = this.#token;
    SPACE.lastIndex = this.#at + passed.length;
    SPACE.test(this.#text);
    this.#at = SPACE.lastIndex;
    TOKEN.lastIndex = this.#at;
    this.#token = TOKEN.exec(this.#text)?.[0] ?? "";
    return passed;
  }

  #accept(token: string): boolean {
    const isNext = this.#token.toLowerCase() === token;
    if (isNext) this.#advance();
    return isNext;
  }

  #expect(token: string): void {
    if (!this.#accept(token)) throw this.#unexpected(`"${token.toUpperCase()}"`);
  }

  #unexpected(wanted: string, fix = EXAMPLE): UserError {
    const found = this.#token === "" ? "ends" : `has "${this.#token.slice(0, 40)}"`;
    return this.#error(`${found} where ${wanted} belongs`, fix);
  }

  #error(problem: string, fix: string, at = this.#at): UserError {
    const lines = this.#text.slice(0, at).split("\n");
    const character = `character ${(lines.at(-1) ?? "").length + 1}`;
    const place = this.#text.trim().includes("\n") ? `line ${lines.length}, ${character}` : character;
    return new UserError(`The schema ${problem}, at ${place}.`, fix);
  }
}
