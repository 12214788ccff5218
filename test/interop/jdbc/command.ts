import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { korvet } from "../../support/korvet-server.ts";
import { scratchFolder } from "../../support/scratch.ts";

/** A pipeline file that loads a database into a folder, and the ways to run it. */
export function pipelineFor(source: object) {
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const [file, path] = [join(folder.path, "pipeline.yaml"), join(folder.path, "lake")];
  writeFileSync(file, stringify({ source: { format: "jdbc", ...source }, sink: { format: "delta", path } }));
  const start = (...args: string[]) => korvet(["ingest", file, ...args], { cwd: folder.path, input: "" });
  async function run(...args: string[]) {
    const program = start(...args);
    if ((await program.exited) !== 0) throw program.failure("failed");
    return program;
  }
  return { path, start, run };
}
