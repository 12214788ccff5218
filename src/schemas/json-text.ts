// The JSON in which Avro and JSON schemas are written.
import { messageOf } from "../base/errors.ts";
import { InvalidSchema, MAX_DEPTH } from "./schema.ts";

export type JsonObject = Readonly<Record<string, unknown>>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const isTextList = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === "string");

const MAX_SCHEMA_VALUES = 100_000;

/** Gives the parser for a schema and all that it refers to, which share one limit. */
export function schemaJsonParser(): (text: string) => unknown {
  let count = 0;
  return (text) =>
    parseJson(text, () => {
      if (++count > MAX_SCHEMA_VALUES) throw new InvalidSchema(`It has over ${MAX_SCHEMA_VALUES} JSON values.`);
    });
}

export function parseJson(text: string, onValue?: () => void): unknown {
  function check(value: unknown, depth: number): void {
    onValue?.();
    if (typeof value !== "object" || value === null) return;
    if (depth >= MAX_DEPTH) throw new InvalidSchema(`It is nested more than ${MAX_DEPTH} deep.`);
    for (const inner of Object.values(value)) check(inner, depth + 1);
  }
  try {
    const value: unknown = JSON.parse(text);
    check(value, 0);
    return value;
  } catch (cause) {
    throw cause instanceof InvalidSchema ? cause : new InvalidSchema(`It is not JSON: ${messageOf(cause)}`);
  }
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[^\s"{}[\],:]+|[{}[\],:]/g;

/** Valid JSON without its spaces. Numbers keep every digit. */
export const compactJson = (text: string): string => (text.match(TOKEN) ?? []).join("");

/** The same for valid JSON texts that differ only in spaces, escapes and the order of keys. */
export function sortedJson(text: string): string {
  const tokens = (text.match(TOKEN) ?? []).filter((token) => token !== "," && token !== ":");
  let at = 0;
  function next(): string {
    const token = tokens[at++] ?? "";
    if (token !== "{" && token !== "[") return token.startsWith('"') ? JSON.stringify(JSON.parse(token)) : token;
    const parts: string[] = [];
    while (tokens[at] !== "}" && tokens[at] !== "]") parts.push(token === "{" ? `${next()}:${next()}` : next());
    return `${token}${(token === "{" ? parts.sort() : parts).join(",")}${tokens[at++]}`;
  }
  return next();
}
