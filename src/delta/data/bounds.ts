// A column's least and greatest value in a file, as the log spells them. A bound that cannot be sure is left out.
import type { PrimitiveType } from "../schema.ts";

export interface Range {
  readonly min: string;
  readonly max: string;
}

interface Bounds extends Range {
  readonly areNumbers: boolean;
}

const MAX_TEXT_CHARS = 64;
const LAST_BEFORE_SURROGATES = 0xd7ff;
const DATE = /^\d{4}-\d\d-\d\d$/;
const TIMESTAMP = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.(\d{1,3})(\d*))?(?:\+00)?$/;

/** `ranges` are those of the file's row groups, in DuckDB's spelling. */
export function boundsOf(type: PrimitiveType, ranges: readonly Range[]): Bounds | undefined {
  const { spell, compare, areNumbers } = ruleFor(type);
  const mins = ranges.map(({ min }) => spell(min, "min"));
  const maxes = ranges.map(({ max }) => spell(max, "max"));
  if (!mins.every((text) => text !== undefined) || !maxes.every((text) => text !== undefined)) return undefined;
  return {
    min: mins.reduce((a, b) => (compare(a, b) <= 0 ? a : b)),
    max: maxes.reduce((a, b) => (compare(a, b) >= 0 ? a : b)),
    areNumbers,
  };
}

interface Rule {
  readonly spell: (text: string, side: keyof Range) => string | undefined;
  readonly compare: (a: string, b: string) => number;
  readonly areNumbers: boolean;
}

function ruleFor(type: PrimitiveType): Rule {
  const asText = (spell: Rule["spell"]): Rule => ({
    spell,
    compare: (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)),
    areNumbers: false,
  });
  switch (type) {
    case "boolean":
    case "binary":
      return asText(() => undefined);
    case "string":
      return asText(shortened);
    case "date":
      return asText((text) => (DATE.test(text) ? text : undefined));
    case "timestamp":
      return asText(toMilliseconds);
    case "timestamp_ntz":
      return asText((text, side) => toMilliseconds(text, side)?.slice(0, -1));
    case "float":
    case "double": {
      const spell = (text: string): string | undefined => {
        const value = type === "float" ? Math.fround(Number(text)) : Number(text);
        return Number.isFinite(value) ? value.toExponential() : undefined;
      };
      return { spell, compare: (a, b) => Number(a) - Number(b), areNumbers: true };
    }
    default: {
      // The values of a column have the same number of decimal places.
      const unscaled = (text: string): bigint => BigInt(text.replace(".", ""));
      const spell = (text: string): string => text.replace(/(?<!\d)\./, "0.");
      return { spell, compare: (a, b) => Number(unscaled(a) - unscaled(b)), areNumbers: true };
    }
  }
}

function shortened(text: string, side: keyof Range): string | undefined {
  const points = Array.from(text, (char) => char.codePointAt(0) ?? 0);
  if (points.length <= MAX_TEXT_CHARS) return text;
  const prefix = points.slice(0, MAX_TEXT_CHARS);
  if (side === "min") return String.fromCodePoint(...prefix);
  const last = prefix.findLastIndex((point) => point < LAST_BEFORE_SURROGATES);
  return last < 0 ? undefined : String.fromCodePoint(...prefix.slice(0, last), (prefix[last] ?? 0) + 1);
}

function toMilliseconds(text: string, side: keyof Range): string | undefined {
  const [, date, time, millis = "", rest] = TIMESTAMP.exec(text) ?? [];
  if (date === undefined) return undefined;
  const roundsUp = side === "max" && Number(rest) > 0;
  const iso = new Date(Date.parse(`${date}T${time}.${millis.padEnd(3, "0")}Z`) + (roundsUp ? 1 : 0)).toISOString();
  return iso.startsWith("+") ? undefined : iso;
}
