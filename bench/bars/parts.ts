// Each part is a named benchmark in a process of its own, so that one that fails or hangs takes no other with it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Figures } from "../benchmark.ts";

const RUN = fileURLToPath(new URL("../run.ts", import.meta.url));

/** `full` is left out of a quick run. A part is stopped at twice its `seconds`, which are those of two cores. */
const PARTS = {
  limits: { command: "limits", full: "", seconds: 30 },
  matrix: { command: "matrix", full: "", seconds: 510 },
  latency: { command: "broker --work latency --starts 0", full: "", seconds: 180 },
  start: { command: "broker --fsync on --turns 0 --warm-ups 0", full: "--starts 5", seconds: 50 },
  "micro-batch": { command: "micro-batch", full: "", seconds: 130 },
  redis: { command: "redis", full: "", seconds: 70 },
  landing: { command: "landing --latency-seconds 0 --scale 1", full: "--rounds 5", seconds: 200 },
  postgres: { command: "ingest --scale 1", full: "--rounds 5 --rows 4000000", seconds: 240 },
};

export type Part = keyof typeof PARTS;

export const PART_NAMES = Object.keys(PARTS) as Part[];

const fileOf = (folder: string, part: Part) => join(folder, `${part}.json`);

/** Saves the part's figures in the folder as they come, and says whether it ended well. */
export async function runPart(part: Part, folder: string, isQuick: boolean) {
  const { command, full, seconds } = PARTS[part];
  const args = `${command} ${isQuick ? "--quick" : full}`.trim().split(" ");
  const startedAt = Date.now();
  console.error(`\n## ${part}\n`);
  rmSync(fileOf(folder, part), { force: true });
  const child = spawn(process.execPath, [...process.execArgv, RUN, ...args, "--save", fileOf(folder, part)], {
    stdio: ["ignore", process.stderr, process.stderr],
    timeout: 2 * seconds * 1000,
  });
  process.once("exit", () => child.kill());
  const [code] = await once(child, "exit");
  const ending = child.killed ? "was STOPPED" : code === 0 ? "ended" : "FAILED";
  console.error(`\nThe part ${part} ${ending} after ${Math.round((Date.now() - startedAt) / 1000)} s.`);
  return code === 0;
}

export type Saved = (part: Part) => Figures;

export function savedIn(folder: string): Saved {
  return (part) => (existsSync(fileOf(folder, part)) ? JSON.parse(readFileSync(fileOf(folder, part), "utf8")) : {});
}
