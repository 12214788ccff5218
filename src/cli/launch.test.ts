import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

test.each([
  { command: "await null", status: 0 },
  { command: "process.exitCode = 130", status: 130 },
  { command: "await new Promise(() => {})", status: 13 },
])("a command that does `$command` exits with $status", ({ command, status }) => {
  const folder = mkdtempSync(join(tmpdir(), "korvet-launch-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync(new URL("launch.cjs", import.meta.url), join(folder, "cli/launch.cjs"));
  mkdirSync(join(folder, "lib"));
  writeFileSync(join(folder, "lib/package.json"), JSON.stringify({ type: "module" }));
  writeFileSync(join(folder, "lib/main.js"), command);
  expect(spawnSync(process.execPath, [join(folder, "cli/launch.cjs")]).status).toBe(status);
});
