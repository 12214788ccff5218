// Turns one version of a declaration into JavaScript, on first use. Each struct gets functions of its own, so that V8
// sees one object shape at each site and no version is tested at run time. Only declarations go into the source text,
// never anything from a client. In that text `r` is a Reader, `w` a Writer and `v` the value in hand.
import { compileFunction } from "node:vm";
import { assert } from "../base/assert.ts";
import type { Reader } from "./reader.ts";
import { type FieldSpec, type Fields, type InitOf, type ValueOf, type WireType, ZERO_UUID } from "./schema.ts";
import { hasVersion, isFlexible, unknownVersion, type Versioned } from "./versions.ts";
import type { Writer } from "./writer.ts";

interface Codec<F extends Fields> {
  read(reader: Reader): ValueOf<F>;
  write(writer: Writer, value: InitOf<F>): void;
}

/** The codecs of one kind of message, each compiled once. `suffix` follows the declaration's name in errors. */
export class Codecs {
  readonly #suffix: string;
  readonly #byVersion = new Map<Versioned, Codec<Fields>[]>();

  constructor(suffix: string) {
    this.#suffix = suffix;
  }

  of<F extends Fields>(message: Versioned, fields: F, version: number): Codec<F> {
    if (!hasVersion(message, version)) throw new RangeError(`The version ${unknownVersion(message, version)}`);
    let codecs = this.#byVersion.get(message);
    if (codecs === undefined) {
      codecs = [];
      this.#byVersion.set(message, codecs);
    }
    codecs[version] ??= compile(message.name + this.#suffix, fields, version, isFlexible(message, version));
    return codecs[version] as Codec<F>;
  }
}

function compile(name: string, fields: Fields, version: number, flexible: boolean): Codec<Fields> {
  const source = new CodecSource(version, flexible);
  const codec = `{ read: ${source.structReader(fields, name)}, write: ${source.structWriter(fields, name)} }`;
  const body = `"use strict";\n${source.constants.join("\n")}\nreturn ${codec};`;
  return compileFunction(body, ["NO_BYTES"], { filename: `${name}.v${version}` })(Buffer.alloc(0));
}

class CodecSource {
  readonly constants: string[] = [];
  readonly #version: number;
  readonly #flexible: boolean;

  constructor(version: number, flexible: boolean) {
    this.#version = version;
    this.#flexible = flexible;
  }

  /** Defines `(r) => struct` and returns its name. An object literal evaluates in order, which is wire order. */
  structReader(fields: Fields, path: string): string {
    const read = (name: string, spec: FieldSpec): string =>
      this.#read(spec.type, `${path}.${name}`, this.#isNullable(spec));
    const properties = specsOf(fields).map(
      ([name, spec]) => `${name}: ${this.#has(spec) && spec.tag === undefined ? read(name, spec) : defaultOf(spec)}`,
    );
    const struct = `{ ${properties.join(", ")} }`;
    if (!this.#flexible) return this.#define(`(r) => (${struct})`);

    const tagged = this.#tagged(fields, path).map(
      ([name, spec]) => `${spec.tag}: (r, v) => { v.${name} = ${read(name, spec)}; }`,
    );
    const readers = this.#define(`{ ${tagged.join(", ")} }`);
    return this.#define(`(r) => { const v = ${struct}; r.taggedFields("${path}", v, ${readers}); return v; }`);
  }

  /** Defines `(w, struct) => void` and returns its name. */
  structWriter(fields: Fields, path: string): string {
    const statements = specsOf(fields)
      .filter(([, spec]) => this.#has(spec) && spec.tag === undefined)
      .map(([name, spec]) => this.#writeField(spec, `${path}.${name}`, `v.${name}`));
    if (this.#flexible) {
      const tagged = this.#tagged(fields, path).map(([name, spec]) => {
        const write = this.#define(`(w, v) => ${this.#writeField(spec, `${path}.${name}`, "v")}`);
        return `w.tagged(${spec.tag}, v.${name}, ${write})`;
      });
      statements.push(tagged.length > 0 ? `w.taggedFields([${tagged.join(", ")}])` : "w.varint(0)");
    }
    return this.#define(`(w, v) => { ${statements.join("; ")} }`);
  }

  /** An expression that reads a value. */
  #read(type: WireType, path: string, nullable: boolean): string {
    switch (type.kind) {
      case "struct": {
        const read = `${this.structReader(type.fields, path)}(r)`;
        return nullable ? `(r.int8("${path}") < 0 ? null : ${read})` : read;
      }
      case "array":
        return `${this.#define(`(r) => {
          const length = r.arrayLength("${path}", ${nullable});
          if (length === null) return null;
          const items = [];
          for (let i = 0; i < length; i++) items.push(${this.#read(type.item, path, false)});
          return items;
        }`)}(r)`;
      case "string":
      case "prose":
        return `r.string("${path}", ${nullable})`;
      case "bytes":
      case "records":
        return `r.bytes("${path}", ${nullable})`;
      default:
        return `r.${type.kind}("${path}")`;
    }
  }

  /** An expression that writes `value`, or the field's default in its absence. */
  #writeField(spec: FieldSpec, path: string, value: string): string {
    const nullable = this.#isNullable(spec);
    const filled = nullable
      ? `${value} === undefined ? ${defaultOf(spec)} : ${value}`
      : `${value} ?? ${spec.default === null ? emptyOf(spec.type) : defaultOf(spec)}`;
    return this.#write(spec.type, path, nullable, filled);
  }

  #write(type: WireType, path: string, nullable: boolean, value: string): string {
    switch (type.kind) {
      case "struct": {
        const write = this.structWriter(type.fields, path);
        if (!nullable) return `${write}(w, ${value})`;
        return `${this.#define(`(w, v) => { w.int8(v === null ? -1 : 1); if (v !== null) ${write}(w, v); }`)}(w, ${value})`;
      }
      case "array":
        return `${this.#define(`(w, v) => {
          if (v === null) return w.length(-1);
          w.length(v.length);
          for (let i = 0; i < v.length; i++) ${this.#write(type.item, path, false, "v[i]")};
        }`)}(w, ${value})`;
      case "string":
      case "prose":
      case "uuid":
        return `w.${type.kind}(${value}, "${path}")`;
      default:
        return `w.${type.kind}(${value})`;
    }
  }

  /** This version's tagged fields, in the order of their tags. */
  #tagged(fields: Fields, path: string): [string, FieldSpec][] {
    const tagged = specsOf(fields).filter(([, spec]) => this.#has(spec) && spec.tag !== undefined);
    for (const [name, spec] of tagged) {
      // Kafka marks null differently there, and no API of ours could check that we do the same.
      assert(spec.type.kind !== "struct" || !this.#isNullable(spec), `${path}.${name} is no tagged nullable struct`);
    }
    return tagged.sort(([, a], [, b]) => Number(a.tag) - Number(b.tag));
  }

  #has(spec: FieldSpec): boolean {
    return spec.since <= this.#version && this.#version <= spec.until;
  }

  #isNullable(spec: FieldSpec): boolean {
    return spec.nullableSince <= this.#version;
  }

  #define(expression: string): string {
    const name = `$${this.constants.length}`;
    this.constants.push(`const ${name} = ${expression};`);
    return name;
  }
}

function specsOf(fields: Fields): [string, FieldSpec][] {
  return Object.entries(fields).map(([name, field]) => [name, field.spec]);
}

/** An expression for a field's default. It makes a new array or struct each time, as callers may change theirs. */
function defaultOf(spec: FieldSpec): string {
  return spec.default === undefined ? emptyOf(spec.type) : JSON.stringify(spec.default);
}

function emptyOf(type: WireType): string {
  switch (type.kind) {
    case "struct": {
      const properties = specsOf(type.fields).map(([name, spec]) => `${name}: ${defaultOf(spec)}`);
      return `{ ${properties.join(", ")} }`;
    }
    case "array":
      return "[]";
    case "string":
    case "prose":
      return '""';
    case "bytes":
    case "records":
      return "NO_BYTES";
    case "uuid":
      return `"${ZERO_UUID}"`;
    case "bool":
      return "false";
    default:
      return "0";
  }
}
