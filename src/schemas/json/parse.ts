// Reads a JSON Schema of any draft. A `$ref` leads into the schema or its references, and is never fetched.
import { unescape as decodeUrl } from "node:querystring";
import { isObject, isTextList, type JsonObject, schemaJsonParser } from "../json-text.ts";
import { InvalidSchema, type Referenced } from "../schema.ts";

export type JsonNode = boolean | JsonObject;

export interface JsonSchema {
  readonly root: JsonNode;
  /** Where each node with a `$ref` leads, which may be to another such node, or round in a circle. */
  readonly targets: ReadonlyMap<JsonObject, JsonNode>;
}

export const JSON_TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"];
const SCHEMA_MAPS = ["properties", "patternProperties", "dependentSchemas", "dependencies", "definitions", "$defs"];
const SCHEMA_LISTS = ["allOf", "anyOf", "oneOf", "prefixItems"];
const SUBSCHEMAS = [
  "items",
  "additionalItems",
  "unevaluatedItems",
  "contains",
  "not",
  "if",
  "then",
  "else",
  "additionalProperties",
  "unevaluatedProperties",
  "propertyNames",
];
export const LOWER_BOUNDS = ["minLength", "minItems", "minProperties"];
export const UPPER_BOUNDS = ["maxLength", "maxItems", "maxProperties"];

const isNumber = (value: unknown): boolean => typeof value === "number";
const SHAPES = new Map<string, (value: unknown) => boolean>([
  ["type", (value) => [value].flat().every((type) => JSON_TYPES.includes(type as string))],
  ["required", isTextList],
  ["enum", Array.isArray],
  ["multipleOf", (value) => typeof value === "number" && value > 0],
  ...["$ref", "pattern"].map((key) => [key, (value: unknown) => typeof value === "string"] as const),
  ...["minimum", "maximum", ...LOWER_BOUNDS, ...UPPER_BOUNDS].map((key) => [key, isNumber] as const),
  ...SCHEMA_MAPS.map((key) => [key, isObject] as const),
  ...SCHEMA_LISTS.map((key) => [key, Array.isArray] as const),
]);

// Relative addresses need some base. Nothing is ever asked of it.
const BASE = "schema:/";
const MAX_ADDRESS_LENGTH = 2000;
/** Of all addresses, which a long `$id` makes far more than the text has. */
const MAX_ADDRESS_CHARACTERS = 4_000_000;

export function parseJsonSchema(text: string, referenced: Referenced): JsonSchema {
  const [parseJson, addressOf] = [schemaJsonParser(), addressResolver()];
  const places = new Map<string, unknown>();
  const bases = new Map<JsonObject, string>();
  function visit(node: unknown, outer: string): JsonNode {
    if (typeof node === "boolean") return node;
    if (!isObject(node)) throw new InvalidSchema("A schema must be an object, true or false.");
    if (bases.has(node)) return node;
    const id = node.$id ?? node.id;
    const address = typeof id === "string" ? addressOf(id, outer) : outer;
    const [base = ""] = address.split("#");
    if (typeof id === "string" && !places.has(address)) places.set(address, node);
    if (typeof node.$anchor === "string") places.set(addressOf(`#${node.$anchor}`, base), node);
    bases.set(node, base);
    for (const inner of childrenOf(node)) visit(inner, base);
    return node;
  }
  function load(name: string, document: string): JsonNode {
    const [address, json] = [addressOf(name, BASE), parseJson(document)];
    places.set(address, json);
    return visit(json, address);
  }
  for (const [name, document] of referenced) load(name, document);
  const root = load("", text);

  const targets = new Map<JsonObject, JsonNode>();
  // A target outside the known keywords is visited only now, which adds to `bases`.
  for (const [node, base] of bases) {
    if (typeof node.$ref !== "string") continue;
    const found = find(addressOf(node.$ref, base), places) ?? find(addressOf(node.$ref, BASE), places);
    if (found === undefined) {
      throw new InvalidSchema(`The $ref ${node.$ref} is in neither the schema nor its references. Nothing is fetched.`);
    }
    targets.set(node, visit(found.node, found.base));
  }
  return { root, targets };
}

function childrenOf(node: JsonObject): unknown[] {
  return Object.entries(node).flatMap(([key, value]) => {
    if (SHAPES.get(key)?.(value) === false)
      throw new InvalidSchema(`The keyword ${key} has a value that it cannot have.`);
    if (key === "dependencies") return Object.values(value as JsonObject).filter((inner) => !isTextList(inner));
    if (SCHEMA_MAPS.includes(key)) return Object.values(value as JsonObject);
    return SCHEMA_LISTS.includes(key) || SUBSCHEMAS.includes(key) ? value : [];
  });
}

/** Gives what resolves one schema's addresses, within the limits. */
function addressResolver(): (text: string, base: string) => string {
  let characters = 0;
  const checked = (address: string): string => {
    if (address.length <= MAX_ADDRESS_LENGTH) return address;
    throw new InvalidSchema(`An address has over ${MAX_ADDRESS_LENGTH} characters.`);
  };
  return (text, base) => {
    characters += base.length + checked(text).length;
    if (characters > MAX_ADDRESS_CHARACTERS) throw new InvalidSchema("Its addresses are too long in all.");
    return checked(URL.parse(text, base)?.href.replace(/#$/, "") ?? `${BASE}${text}`);
  };
}

function find(address: string, places: ReadonlyMap<string, unknown>): { node: unknown; base: string } | undefined {
  const [base = "", fragment = ""] = address.split("#");
  if (!fragment.startsWith("/")) return places.has(address) ? { node: places.get(address), base } : undefined;
  let node = places.get(base);
  for (const step of decodeUrl(fragment).split("/").slice(1)) {
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
    if (typeof node !== "object" || node === null || !Object.hasOwn(node, key)) return undefined;
    node = (node as JsonObject)[key];
  }
  return { node, base };
}
