import { createRequire } from "node:module";
import type * as Re2 from "re2js";
import { MAX_PATTERN_BYTES, MAX_PATTERN_INSTRUCTIONS } from "../limits.ts";

// Loaded on first use, as most deployments never subscribe by pattern.
const require = createRequire(import.meta.url);

/** Makes a test of whole topic names, which takes linear time, or says why the RE2 pattern is no good. */
export function compilePattern(pattern: string): ((name: string) => boolean) | string {
  if (Buffer.byteLength(pattern) > MAX_PATTERN_BYTES) return `it is longer than ${MAX_PATTERN_BYTES} bytes`;
  const { RE2JS, RE2JSException }: typeof Re2 = require("re2js");
  try {
    const compiled = RE2JS.compile(pattern);
    if (compiled.programSize() > MAX_PATTERN_INSTRUCTIONS) return "its repetitions make it too large";
    return (name) => compiled.matches(name);
  } catch (error) {
    if (error instanceof RE2JSException) return error.message;
    throw error;
  }
}
