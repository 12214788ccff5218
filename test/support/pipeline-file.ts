import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { korvet } from "./korvet-server.ts";
import { scratchFolder } from "./scratch.ts";

/** A pipeline file in a new folder, whose table is at `path`, and the ways to run `korvet ingest` on it. */
export function pipelineFile(source: object, sink: object = {}, env: Record<string, string | undefined> = {}) {
  const folder = scratchFolder();
  const [file, path] = [join(folder.path, "pipeline.yaml"), join(folder.path, "lake")];
  const started = [];
  onTestFinished(async () => {
    await Promise.all(started.map((program) => program.stop("SIGKILL")));
    folder.remove();
  });
  writeFileSync(file, stringify({ source, sink: { path, ...sink } }));
  function start(...args: string[]) {
    const program = korvet(["ingest", file, ...args], { cwd: folder.path, input: "", env });
    started.push(program);
    return program;
  }
  async function ending(code: number, args: string[]) {
    const program = start(...args);
    if ((await program.exited) !== code) throw program.failure(`did not exit with ${code}`);
    return program;
  }
  return {
    folder: folder.path,
    path,
    start,
    run: (...args: string[]) => ending(0, args),
    refusal: async (...args: string[]) => (await ending(1, args)).stderr,
  };
}
