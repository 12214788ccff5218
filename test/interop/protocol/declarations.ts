// Every declaration in src/protocol/messages, found by listing the folder, and generators of their values.
// The unit tests in src/protocol use this too, so it needs only Node.js.

import { readdirSync } from "node:fs";
import fc from "fast-check";
import {
  decodeEmbedded,
  decodeRequest,
  decodeResponse,
  encodeRequest,
  encodeResponse,
} from "../../../src/protocol/framing.ts";
import {
  type Api,
  type Embedded,
  type FieldSpec,
  type Fields,
  type WireType,
  ZERO_UUID,
} from "../../../src/protocol/schema.ts";
import { encodeEmbedded } from "../../support/embedded-messages.ts";

const FOLDER = new URL("../../../src/protocol/messages/", import.meta.url);

export const modules = await Promise.all(
  readdirSync(FOLDER).map(async (file) => ({ file, exports: await import(new URL(file, FOLDER).pathname) })),
);

export const HEADER = { correlationId: 7, clientId: "tëst" };

/** A request, a response or an embedded message, under the name of Kafka's definition. */
export interface Message {
  name: string;
  declaration: Api | Embedded;
  fields: Fields;
  versions: number[];
  /** Returns a frame without its size. */
  encode: (version: number, body) => Buffer;
  decode: (version: number, frame: Buffer) => unknown;
}

export function frameOf(pieces: Buffer[]) {
  const sized = Buffer.concat(pieces);
  if (sized.readInt32BE() !== sized.length - 4) throw new Error(`${sized.length} bytes claim ${sized.readInt32BE()}`);
  return sized.subarray(4);
}

export function messagesOf(declaration: Api | Embedded): Message[] {
  const { name, minVersion, maxVersion } = declaration;
  const common = {
    declaration,
    versions: Array.from({ length: maxVersion - minVersion + 1 }, (_, i) => minVersion + i),
  };
  if ("fields" in declaration) {
    const encode = (version, body) => encodeEmbedded(declaration, version, body);
    const decode = (_version, bytes) => decodeEmbedded(declaration, bytes);
    return [{ ...common, name, fields: declaration.fields, encode, decode }];
  }
  return [
    {
      ...common,
      name: `${name}Request`,
      fields: declaration.request,
      encode: (version, body) => frameOf(encodeRequest(declaration, version, HEADER, body)),
      decode: (version, frame) => decodeRequest(declaration, version, frame),
    },
    {
      ...common,
      name: `${name}Response`,
      fields: declaration.response,
      encode: (version, body) => frameOf(encodeResponse(declaration, version, HEADER.correlationId, body)),
      decode: (version, frame) => decodeResponse(declaration, version, frame),
    },
  ];
}

export const messages = modules.flatMap(({ exports }) => Object.values<Api | Embedded>(exports).flatMap(messagesOf));

export function isIn(spec: FieldSpec, version: number) {
  return spec.since <= version && version <= spec.until;
}

export function mapFields<T>(fields: Fields, map: (spec: FieldSpec, name: string) => T) {
  return Object.fromEntries(Object.entries(fields).map(([name, { spec }]) => [name, map(spec, name)]));
}

export function defaultOf({ type, default: declared }: FieldSpec) {
  if (declared !== undefined) return declared;
  if (type.kind === "struct") return mapFields(type.fields, defaultOf);
  const empty = Buffer.alloc(0);
  return (
    { bool: false, uuid: ZERO_UUID, string: "", prose: "", bytes: empty, records: empty, array: [] }[type.kind] ?? 0
  );
}

const text = fc.oneof(fc.string({ unit: "binary", maxLength: 6 }), fc.constantFrom("x".repeat(127), "é".repeat(200)));
const payload = fc.oneof(
  { weight: 5, arbitrary: fc.uint8Array({ maxLength: 12 }).map((bytes) => Buffer.from(bytes)) },
  { weight: 1, arbitrary: fc.nat(255).map((byte) => Buffer.alloc(1500, byte)) },
);
const SCALARS = {
  bool: fc.boolean(),
  int8: fc.integer({ min: -128, max: 127 }),
  int16: fc.integer({ min: -32_768, max: 32_767 }),
  int32: fc.integer(),
  int64: fc.oneof(fc.maxSafeInteger(), fc.integer(), fc.constantFrom(2 ** 63, -(2 ** 63))),
  float64: fc.integer().map((eighths) => eighths / 8),
  uuid: fc.uint8Array({ minLength: 16, maxLength: 16 }).map((bytes) => Buffer.from(bytes).toString("base64url")),
  string: text,
  prose: text,
  bytes: payload,
  records: payload,
};

function valuesOfType(type: WireType, version: number): fc.Arbitrary<unknown> {
  if (type.kind === "struct") return valuesOf(type.fields, version);
  if (type.kind === "array") return fc.array(valuesOfType(type.item, version), { maxLength: 3 });
  return SCALARS[type.kind];
}

/** Structs as this version decodes them: the fields that it lacks hold their defaults. */
export function valuesOf(fields: Fields, version: number) {
  const valuesOfField = (spec: FieldSpec) => {
    const defaults = fc.constant(defaultOf(spec));
    if (!isIn(spec, version)) return defaults;
    const values = valuesOfType(spec.type, version);
    const orNull = spec.nullableSince <= version ? fc.option(values) : values;
    return spec.tag === undefined ? orNull : fc.oneof(orNull, defaults);
  };
  return fc.record(mapFields(fields, valuesOfField), { noNullPrototype: true });
}
