import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { SETTINGS } from "../../src/cli/settings.ts";

const EXAMPLES = new URL("../../examples/spark/", import.meta.url);
const page = readFileSync(new URL("../../docs/spark.md", import.meta.url), "utf8");

test("the Spark page's Python blocks are the example files, each under a link to it", () => {
  const blocks = [...page.matchAll(/(?:\(\.\.\/examples\/spark\/(\S+)\):\s+)?^```python\r?\n(.*?)^```/gms)];
  const files = readdirSync(EXAMPLES).filter((name) => name.endsWith(".py"));
  expect(files).not.toEqual([]);
  expect(Object.fromEntries(blocks.map(([, name, code]) => [name, code]))).toEqual(
    Object.fromEntries(files.map((name) => [name, readFileSync(new URL(name, EXAMPLES), "utf8")])),
  );
});

test("every variable on the Spark page is a setting, and every value given for one is valid", () => {
  const mentions = [...page.matchAll(/(KORVET_[A-Z_]*[A-Z])\b(?:=([^\s`]+))?/g)];
  const wrong = mentions.filter(([, variable, value]) => {
    const setting = SETTINGS.find((setting) => setting.variable === variable);
    return !setting || (value !== undefined && !setting.type.safeParse(value).success);
  });
  expect(mentions).not.toEqual([]);
  expect(wrong.map(([mention]) => mention)).toEqual([]);
});
