import { expect, test } from "vitest";
import { jsonLine, table } from "./output.ts";

const HOSTILE = "\x1b[2J\x9b\n\u202e";

test("a table aligns its columns and spells out control characters", () => {
  const rows = [
    [HOSTILE, 1],
    ["é", null],
  ];
  expect(table(["name", "n"], rows).split("\n")).toEqual([
    "NAME                         N",
    "\\u001b[2J\\u009b\\u000a\\u202e  1",
    "é                            -",
    "",
  ]);
});

test("JSON is safe to print, and keeps its meaning", () => {
  expect(jsonLine(HOSTILE)).toMatch(/^[ -~]+\n$/);
  expect(JSON.parse(jsonLine(HOSTILE))).toBe(HOSTILE);
});
