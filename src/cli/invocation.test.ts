import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../test/support/scratch.ts";
import { invocation } from "./invocation.ts";

test("the command is `korvet` only where a shell would find this very program", () => {
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const at = (name) => join(realpathSync(folder.path), name);
  const main = at("my main.js");
  writeFileSync(main, "");
  for (const name of ["ours", "theirs", "node_modules/.bin"]) mkdirSync(at(name), { recursive: true });
  symlinkSync(main, at("ours/korvet"));
  symlinkSync(main, at("node_modules/.bin/korvet"));
  writeFileSync(at("theirs/korvet"), "");

  const given = (...path) => invocation(main, path.map(at).join(delimiter));
  expect(given("missing", "ours", "theirs")).toBe("korvet");
  expect(given("theirs", "ours")).toBe(`node '${main}'`);
  expect(given("node_modules/.bin")).toBe(`node '${main}'`);
});
