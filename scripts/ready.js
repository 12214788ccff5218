// Installs and builds, each only if its result is missing or older than its inputs.
import { execSync } from "node:child_process";
import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const BUILT = "dist/.built";
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isStale = (result, inputs) => inputs.some((input) => changedAt(input) > changedAt(result));
const pathsIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));

function run(command) {
  try {
    // Progress goes to stderr, so that stdout holds only what the command that follows prints.
    execSync(command, { stdio: ["ignore", 2, 2] });
  } catch {
    console.error(`\`${command}\` failed; its output is above.`);
    process.exit(1);
  }
}

if (!process.argv.includes("--build-only") && isStale("node_modules/.package-lock.json", ["package-lock.json"])) {
  run("npm ci --include=dev --ignore-scripts");
}

if (isStale(BUILT, [...pathsIn("src"), "tsconfig.json", "scripts/bundle.js", "package-lock.json"])) {
  rmSync("dist", { recursive: true, force: true });
  run("node scripts/bundle.js");
  writeFileSync(BUILT, "");
}

// It goes with dist, so a change in src, of which it imports a few constants, builds it again too.
if (isStale("dist/console/index.html", [...pathsIn("console"), "package-lock.json"])) {
  run("node node_modules/vite/bin/vite.js build console");
}
