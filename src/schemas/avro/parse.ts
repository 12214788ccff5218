// Reads an Avro schema into data. The libraries for Node.js compile a schema to JavaScript, which a user's must not be.
import { isObject, isTextList, type JsonObject, schemaJsonParser } from "../json-text.ts";
import { InvalidSchema, type Referenced } from "../schema.ts";
import { type AvroField, type AvroType, type Named, nameOf, PRIMITIVES, type Primitive } from "./types.ts";

class Names extends Map<string, AvroType> {
  /** Of all full names, which a long namespace makes far more than the text has. */
  characters = 0;
}

// Avro's Java library, which sets the practice, takes the letters of any script.
const NAME = /^[\p{L}_][\p{L}\p{N}_]*$/u;
const isPrimitive = (name: unknown): name is Primitive => PRIMITIVES.includes(name as Primitive);
const inNamespace = (name: string, space: string): string =>
  name.includes(".") ? name.replace(/^\./, "") : space ? `${space}.${name}` : name;
const namespaceOf = (name: string): string => name.slice(0, Math.max(0, name.lastIndexOf(".")));
const MAX_NAME_LENGTH = 1000;
const MAX_NAME_CHARACTERS = 2_000_000;

export function parseAvro(text: string, referenced: Referenced): AvroType {
  const [names, parseJson] = [new Names(), schemaJsonParser()];
  for (const other of new Set(referenced.values())) typeOf(parseJson(other), "", names);
  return typeOf(parseJson(text), "", names);
}

function typeOf(json: unknown, space: string, names: Names): AvroType {
  if (Array.isArray(json)) return unionOf(json.map((branch) => typeOf(branch, space, names)));
  const attributes = isObject(json) ? json : {};
  const kind = isObject(json) ? json.type : json;
  if (typeof kind !== "string") throw new InvalidSchema("A type is missing, or is not given by its name.");
  if (isPrimitive(kind)) return { kind, attributes };
  if (isObject(json)) {
    if (kind === "array") return { kind, attributes, items: typeOf(json.items, space, names) };
    if (kind === "map") return { kind, attributes, values: typeOf(json.values, space, names) };
    if (kind === "record" || kind === "error") return recordOf(json, namedBy(json, space), names);
    if (kind === "enum") return define(enumOf(json, namedBy(json, space)), names);
    if (kind === "fixed") return define(fixedOf(json, namedBy(json, space)), names);
  }
  const known = names.get(inNamespace(kind, space)) ?? names.get(kind);
  if (!known) throw new InvalidSchema(`The type ${kind} is not defined, here or in a reference.`);
  return known;
}

function unionOf(branches: AvroType[]): AvroType {
  if (branches.some(({ kind }) => kind === "union")) throw new InvalidSchema("A union holds another union.");
  refuseRepeats(branches.map(nameOf), "A union has the type");
  return { kind: "union", attributes: {}, branches };
}

function recordOf(attributes: JsonObject, named: Named, names: Names): AvroType {
  if (!Array.isArray(attributes.fields)) throw new InvalidSchema(`The record ${named.name} has no list of fields.`);
  const fields: AvroField[] = [];
  const record = define({ kind: "record", ...named, attributes, fields }, names);
  for (const field of attributes.fields) {
    if (!isObject(field)) throw new InvalidSchema(`A field of ${named.name} is not an object.`);
    const name = checkedName(field.name);
    if (field.type === undefined) throw new InvalidSchema(`The field ${name} has no type.`);
    const type = typeOf(field.type, namespaceOf(named.name), names);
    fields.push({ name, aliases: aliasesOf(field), type, attributes: field });
  }
  refuseRepeats(
    fields.map(({ name }) => name),
    `The record ${named.name} has the field`,
  );
  return record;
}

function enumOf(attributes: JsonObject, named: Named): AvroType & Named {
  const { symbols, default: fallback } = attributes;
  if (!isTextList(symbols)) throw new InvalidSchema(`The enum ${named.name} has no list of symbols.`);
  refuseRepeats(symbols.map(checkedName), `The enum ${named.name} has the symbol`);
  if (fallback !== undefined && !symbols.includes(fallback as string)) {
    throw new InvalidSchema(`The default of the enum ${named.name} is not one of its symbols.`);
  }
  return { kind: "enum", ...named, attributes, symbols };
}

function fixedOf(attributes: JsonObject, named: Named): AvroType & Named {
  const size = attributes.size as number;
  if (!Number.isSafeInteger(size) || size < 0) throw new InvalidSchema(`The fixed type ${named.name} has no size.`);
  return { kind: "fixed", ...named, attributes, size };
}

function namedBy(json: JsonObject, enclosing: string): Named {
  if (typeof json.name !== "string") throw new InvalidSchema("A record, enum or fixed type has no name.");
  const name = inNamespace(json.name, typeof json.namespace === "string" ? json.namespace : enclosing);
  if (name.length > MAX_NAME_LENGTH) throw new InvalidSchema(`A name has over ${MAX_NAME_LENGTH} characters.`);
  // Namespaces go unchecked, as Debezium's are made of topic prefixes and may hold hyphens.
  checkedName(name.slice(name.lastIndexOf(".") + 1));
  if (isPrimitive(name)) throw new InvalidSchema(`A type cannot be named ${name}.`);
  return { name, aliases: aliasesOf(json).map((alias) => inNamespace(alias, namespaceOf(name))) };
}

function aliasesOf({ aliases = [] }: JsonObject): string[] {
  if (isTextList(aliases)) return aliases;
  throw new InvalidSchema("Aliases must be a list of names.");
}

function checkedName(name: unknown): string {
  if (typeof name === "string" && NAME.test(name)) return name;
  throw new InvalidSchema(`${JSON.stringify(name)} is not a valid name: use letters, digits and underscores.`);
}

function define(type: AvroType & Named, names: Names): AvroType {
  if (names.has(type.name)) throw new InvalidSchema(`The type ${type.name} is defined twice.`);
  for (const name of [type.name, ...type.aliases]) names.characters += name.length;
  if (names.characters > MAX_NAME_CHARACTERS) throw new InvalidSchema("Its full names are too long in all.");
  names.set(type.name, type);
  return type;
}

function refuseRepeats(names: readonly string[], subject: string): void {
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name)) throw new InvalidSchema(`${subject} ${name} twice.`);
    seen.add(name);
  }
}
