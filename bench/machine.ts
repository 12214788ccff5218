import { closeSync, fdatasyncSync, openSync, writeSync } from "node:fs";
import { availableParallelism, cpus, loadavg, release, tmpdir, totalmem } from "node:os";
import { join } from "node:path";
import { run } from "../test/support/program.ts";
import { scratchFolder } from "../test/support/scratch.ts";
import { withSpread } from "./statistics.ts";

function syncLatenciesMs() {
  const folder = scratchFolder();
  const file = openSync(join(folder.path, "probe"), "a");
  const samples = Array.from({ length: 200 }, () => {
    const startedAt = performance.now();
    writeSync(file, Buffer.alloc(4096, 1));
    fdatasyncSync(file);
    return performance.now() - startedAt;
  });
  closeSync(file);
  folder.remove();
  return samples;
}

/** The hardware, and the disk that holds the servers' data (TMPDIR), as items of a Markdown list. */
export async function describeMachine() {
  const fileSystem = (await run("findmnt", ["--noheadings", "--output", "FSTYPE", "--target", tmpdir()])).trim();
  return [
    `- Machine: ${availableParallelism()} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, ` +
      `Linux ${release()} with ${fileSystem}; load average ${loadavg()[0].toFixed(1)} before the run.`,
    `- Disk: appending 4 KiB and syncing it takes ${withSpread(syncLatenciesMs())} ms.`,
  ];
}
