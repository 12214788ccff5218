import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BUILT_FROM = ["src", "package.json", "tsconfig.json"];

/**
 * Builds a copy of the source for one test, with each `[file, from, to]` applied, and gives the copy's main.js. It lies
 * within the project, to find its packages.
 */
export function patchedCopy(patches: string[][]) {
  mkdirSync(join(ROOT, ".cache"), { recursive: true });
  const folder = mkdtempSync(join(ROOT, ".cache/planted-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of BUILT_FROM) cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  for (const [file, from, to] of patches) {
    const path = join(folder, "src", file);
    const pieces = readFileSync(path, "utf8").split(from);
    expect(pieces.length - 1, `times that ${file} has ${from}`).toBe(1);
    writeFileSync(path, pieces.join(to));
  }
  execFileSync(process.execPath, [join(ROOT, "scripts/bundle.js")], { cwd: folder });
  return join(folder, "dist/cli/main.js");
}
