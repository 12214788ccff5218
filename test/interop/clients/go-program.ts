import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { run } from "../../support/program.ts";
import { cached } from "../tools/install.ts";

/** Builds the Go module in `folder`, again only when one of its files changes, and returns the program's path. */
export async function goProgram(name: string, folder: URL) {
  const cwd = fileURLToPath(folder);
  const sources = readdirSync(cwd).map((file) => readFileSync(join(cwd, file), "utf8"));
  const build = (output) => run("go", ["build", "-buildvcs=false", "-o", join(output, name), "."], { cwd });
  return join(await cached(name, sources, build), name);
}
