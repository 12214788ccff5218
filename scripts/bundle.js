// Builds ./src into ./dist. Node.js spends about half a millisecond on each module that it loads, and a server has over
// 500. So they are bundled, with a file for each part that loads on first use. Packages stay in node_modules, but for
// zod, which has 100 modules of its own.
import { chmodSync, cpSync, writeFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import { build } from "rolldown";

await build({
  input: ["src/cli/main.ts", "src/cli/worker-main.ts", "src/cli/sql-main.ts"],
  platform: "node",
  external: (name) => !/^(\.|zod\b)/.test(name) && !isAbsolute(name),
  output: { dir: "dist/lib", chunkFileNames: "[name].js" },
});
cpSync(new URL("LICENSE", import.meta.resolve("zod/package.json")), "dist/lib/zod.LICENSE");
cpSync("src/store/redis/lua", "dist/lib/lua", { recursive: true });

cpSync("src/cli/launch.cjs", "dist/cli/main.js");
chmodSync("dist/cli/main.js", 0o755);
writeFileSync("dist/cli/package.json", JSON.stringify({ type: "commonjs" }));
