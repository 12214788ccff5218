import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { defineConfig } from "vitest/config";

const files = ["src", "test"]
  .flatMap((root) => readdirSync(root, { recursive: true, encoding: "utf8" }).map((name) => join(root, name)))
  .filter((path) => path.endsWith(".test.ts") && !path.startsWith(join("test", "interop")));

// Starting a process and loading its modules for each file would take a quarter of the time. So only a file that
// replaces a module or a variable has its own.
const needsIsolation = (path: string) => /vi\.(mock|doMock|stubEnv)\(/.test(readFileSync(path, "utf8"));

export default defineConfig({
  test: {
    setupFiles: ["test/support/seed.ts"],
    // The default leaves a core free, which on two cores doubles the time.
    maxWorkers: "100%",
    // Limits only end what hangs, so they are far above what a busy machine needs.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { interval: 10, timeout: 25_000 } },
    projects: [true, false].map((isolate) => ({
      extends: true,
      test: {
        name: isolate ? "alone" : "shared",
        isolate,
        include: files.filter((path) => needsIsolation(path) === isolate),
      },
    })),
  },
});
