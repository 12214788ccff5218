// npm run test:interop -- [--full] [SUITE...]. A suite is a folder here that holds tests.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({ options: { full: { type: "boolean" } }, allowPositionals: true });
const files = readdirSync("test/interop", { recursive: true, encoding: "utf8" });
const suites = [...new Set(files.filter((file) => file.endsWith(".test.ts")).map((file) => file.split("/")[0]))];

const unknown = positionals.find((name) => !suites.includes(name));
if (unknown) {
  console.error(`There is no suite "${unknown}". The suites are: ${suites.join(", ")}.`);
  process.exit(1);
}

const folders = positionals.map((name) => `test/interop/${name}/`);
const { status } = spawnSync("vitest", ["run", "--config", "vitest.interop.config.ts", ...folders], {
  stdio: "inherit",
  env: { ...process.env, INTEROP_FULL: values.full ? "1" : "" },
});
process.exit(status ?? 1);
