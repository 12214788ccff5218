// A column's least and greatest value in a file, as the log spells them.
import { LosslessNumber } from "lossless-json";
import type { PrimitiveType } from "../schema.ts";

export interface Range<Value = string> {
  readonly min: Value;
  readonly max: Value;
}

export const MAX_TEXT_CHARS = 64;
/** The code points that no character follows directly. */
const LAST_POINTS = [0xd7ff, 0x10ffff];
const DATE = /^\d{4}-\d\d-\d\d$/;
const TIMESTAMP = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.(\d{1,3})(\d*))?(?:\+00)?$/;

/** JSON values that enclose `ranges`, which are in DuckDB's spelling. `undefined` if the log can spell none. */
export function boundsOf(type: PrimitiveType, ranges: readonly Range[]): Range<unknown> | undefined {
  const { spell, compare, toJson } = ruleFor(type);
  const mins = ranges.map(({ min }) => spell(min, "min"));
  const maxes = ranges.map(({ max }) => spell(max, "max"));
  if (!mins.every((text) => text !== undefined) || !maxes.every((text) => text !== undefined)) return undefined;
  return {
    min: toJson(mins.reduce((a, b) => (compare(a, b) <= 0 ? a : b))),
    max: toJson(maxes.reduce((a, b) => (compare(a, b) >= 0 ? a : b))),
  };
}

interface Rule {
  readonly spell: (text: string, side: keyof Range) => string | undefined;
  readonly compare: (a: string, b: string) => number;
  readonly toJson: (text: string) => unknown;
}

function ruleFor(type: PrimitiveType): Rule {
  const asText = (spell: Rule["spell"], toJson: Rule["toJson"] = String): Rule => ({
    spell,
    compare: (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)),
    toJson,
  });
  switch (type) {
    case "boolean":
      return asText(String, (text) => text === "true");
    case "string":
      return asText(shortened);
    case "date":
      return asText((text) => (DATE.test(text) ? text : undefined));
    case "timestamp":
      return asText(toMilliseconds, (text) => `${text}Z`);
    case "timestamp_ntz":
      return asText(toMilliseconds);
    case "float":
    case "double": {
      const spell = (text: string): string | undefined => {
        const value = Number(text.replace("inf", "Infinity"));
        return Number.isNaN(value) ? undefined : (type === "float" ? Math.fround(value) : value).toExponential();
      };
      const toJson = (text: string): unknown => (text.endsWith("Infinity") ? text : new LosslessNumber(text));
      return { spell, compare: (a, b) => Number(a) - Number(b), toJson };
    }
    default: {
      // The values of a column have the same number of decimal places.
      const unscaled = (text: string): bigint => BigInt(text.replace(".", ""));
      return {
        spell: (text) => text.replace(/(?<!\d)\./, "0."),
        compare: (a, b) => Number(unscaled(a) - unscaled(b)),
        toJson: (text) => new LosslessNumber(text),
      };
    }
  }
}

function shortened(text: string, side: keyof Range): string | undefined {
  const points = Array.from(text, (char) => char.codePointAt(0) ?? 0);
  if (points.length <= MAX_TEXT_CHARS) return text;
  const prefix = points.slice(0, MAX_TEXT_CHARS);
  if (side === "min") return String.fromCodePoint(...prefix);
  const last = prefix.findLastIndex((point) => !LAST_POINTS.includes(point));
  return last < 0 ? undefined : String.fromCodePoint(...prefix.slice(0, last), (prefix[last] ?? 0) + 1);
}

function toMilliseconds(text: string, side: keyof Range): string | undefined {
  const [, date, time, millis = "", rest] = TIMESTAMP.exec(text) ?? [];
  if (date === undefined) return undefined;
  const cut = `${date}T${time}.${millis.padEnd(3, "0")}`;
  if (side === "min" || !Number(rest)) return cut;
  const next = new Date(Date.parse(`${cut}Z`) + 1).toISOString();
  // The end of the year 9999 often stands for "never", and has no next millisecond.
  return next.startsWith("+") ? `${cut}999` : next.slice(0, -1);
}
