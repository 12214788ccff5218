import { createRequire } from "node:module";
import type * as Re2 from "re2js";
import { KIB } from "./units.ts";

export const MAX_PATTERN_BYTES = 4 * KIB;
const MAX_PATTERN_INSTRUCTIONS = 10_000;
/** Compiling writes every repetition out, so a size is judged before that too, by a bound that errs high. */
const MAX_EXPANDED_LENGTH = 50_000;
/** RE2's own limit on a count, and on the product of nested ones. */
const MAX_REPEATS = 1000;
/** To ignore case in a range, the compiler visits each of its characters. */
const MAX_FOLDED_WIDE_RANGES = 8;

// Loaded on first use, as most deployments never send a pattern.
const require = createRequire(import.meta.url);

/** Makes a test of whole names, which takes linear time, or says why a client's RE2 pattern is no good. */
export function compilePattern(pattern: string): ((name: string) => boolean) | string {
  const tooLarge = "its repetitions make it too large";
  if (Buffer.byteLength(pattern) > MAX_PATTERN_BYTES) return `it is longer than ${MAX_PATTERN_BYTES} bytes`;
  if (expandedLength(pattern) > MAX_EXPANDED_LENGTH) return tooLarge;
  if (foldedWideRanges(pattern) > MAX_FOLDED_WIDE_RANGES) return "it ignores case in too many ranges beyond ASCII";
  const { RE2JS, RE2JSException }: typeof Re2 = require("re2js");
  try {
    const compiled = RE2JS.compile(pattern);
    return compiled.programSize() > MAX_PATTERN_INSTRUCTIONS ? tooLarge : (name) => compiled.matches(name);
  } catch (error) {
    if (error instanceof RE2JSException) return error.message;
    throw error;
  }
}

/** Takes each repeated group to hold the whole pattern. A count after `\E` may be of a group before an empty quote. */
function expandedLength(pattern: string): number {
  let length = pattern.length;
  let groupRepeats = 1;
  for (const [, groupEnd, min, max] of pattern.matchAll(/(\)|\\E)?\{(\d+)(?:,(\d*))?\}/g)) {
    const count = Math.max(Number(min), Number(max ?? 0), 1);
    if (groupEnd) groupRepeats *= count;
    else length += count;
  }
  return length * Math.min(groupRepeats, MAX_REPEATS);
}

function foldedWideRanges(pattern: string): number {
  return /\(\?[a-zU]*i/.test(pattern) ? (pattern.match(/-(\\x\{|\\?\P{ASCII})/gu)?.length ?? 0) : 0;
}
