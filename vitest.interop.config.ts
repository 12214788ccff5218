import { defineConfig } from "vitest/config";
import { PATIENTLY } from "./test/interop/tools/patience.ts";
import { FULL } from "./test/interop/tools/tier.ts";

export default defineConfig({
  test: {
    include: ["test/interop/**/*.test.ts"],
    exclude: FULL ? [] : ["**/*.full.test.ts"],
    setupFiles: ["test/support/seed.ts", "test/interop/tools/failure-output.ts"],
    reporters: ["verbose"],
    // The programs under test are heavy, but most files spend half their time waiting for them.
    maxWorkers: 2,
    expect: { poll: PATIENTLY },
    // On a fresh machine a test may have to install a program, or wait while the other worker does.
    testTimeout: 900_000,
    hookTimeout: 1_200_000,
  },
});
