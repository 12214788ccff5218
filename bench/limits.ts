// What the disk and loopback give to a program that does nothing else.
import { randomBytes } from "node:crypto";
import { closeSync, fdatasyncSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { KIB, MIB } from "../src/base/units.ts";
import { scratchFolder } from "../test/support/scratch.ts";
import { benchmark } from "./benchmark.ts";
import { load } from "./broker/load.ts";
import { atLeast } from "./options.ts";
import { inRounds } from "./rounds.ts";
import { median } from "./statistics.ts";

export const LIMITS = {
  unsyncedMbPerSecond: "Disk: appends of 1 MiB, never synced, MB/s",
  syncedOnceMbPerSecond: "Disk: the same with one sync at the end, MB/s",
  syncedMbPerSecond: "Disk: the same with a sync after each, MB/s",
  syncedBatchMbPerSecond: "Disk: appends of 64 KiB with a sync after each, MB/s",
  syncP50Ms: "Disk: append 4 KiB and sync, p50, ms",
  syncP99Ms: "Disk: append 4 KiB and sync, p99, ms",
  streamMbPerSecond: "Loopback: one TCP stream, MB/s",
  streamCpuSecondsPerGb: "Loopback: CPU of both its ends, s/GB",
  roundTripP50Ms: "Loopback: round trip of 100 B, p50, ms",
  roundTripP99Ms: "Loopback: round trip of 100 B, p99, ms",
};

interface Plan {
  volumeMb: number;
  turns: number;
}

function timeMs(step: () => void) {
  const startedAt = performance.now();
  step();
  return performance.now() - startedAt;
}

/** Times each append to a new file, and then a last sync. */
function appends(count: number, bytes: number, isEachSynced: boolean) {
  const [folder, block] = [scratchFolder(), randomBytes(bytes)];
  const file = openSync(join(folder.path, "probe"), "a");
  // Or the first sync would pay for removing the last probe.
  fdatasyncSync(file);
  const eachMs = Array.from({ length: count }, () =>
    timeMs(() => {
      writeSync(file, block);
      if (isEachSynced) fdatasyncSync(file);
    }),
  );
  const lastSyncMs = timeMs(() => fdatasyncSync(file));
  closeSync(file);
  folder.remove();
  const mbPerSecond = (moreMs = 0) => (count * bytes) / 1000 / eachMs.reduce((sum, ms) => sum + ms, moreMs);
  return { eachMs, lastSyncMs, mbPerSecond };
}

function diskTurn(volumeMb: number) {
  const unsynced = appends(volumeMb, MIB, false);
  const { eachMs } = appends(volumeMb * 5, 4 * KIB, true);
  return {
    unsyncedMbPerSecond: unsynced.mbPerSecond(),
    syncedOnceMbPerSecond: unsynced.mbPerSecond(unsynced.lastSyncMs),
    syncedMbPerSecond: appends(volumeMb, MIB, true).mbPerSecond(),
    syncedBatchMbPerSecond: appends(volumeMb * 4, 64 * KIB, true).mbPerSecond(),
    syncP50Ms: median(eachMs),
    syncP99Ms: eachMs.toSorted((a, b) => a - b)[Math.floor(eachMs.length * 0.99)],
  };
}

async function loopbackTurn(volumeMb: number) {
  const flood = { records: volumeMb * 4, recordBytes: MIB };
  const gigabytes = (flood.records * flood.recordBytes) / 1e9;
  const { seconds, clientCpuSeconds } = await load("stream", flood);
  const { p50Ms, p99Ms } = await load("echo", { records: volumeMb * 20, recordBytes: 100 });
  return {
    streamMbPerSecond: (gigabytes * 1000) / seconds,
    streamCpuSecondsPerGb: clientCpuSeconds / gigabytes,
    roundTripP50Ms: p50Ms,
    roundTripP99Ms: p99Ms,
  };
}

export const limits = benchmark<Plan>("limits", {
  measures: LIMITS,
  quick: { volumeMb: 10, turns: 1 },
  method: () => ["- One thread appends to a new file, with fdatasync. One Go program is both ends of the connection."],
  async contest({ report }, { volumeMb, turns }) {
    const turn = async () => ({ ...diskTurn(volumeMb), ...(await loopbackTurn(volumeMb)) });
    report("Limits", await inRounds(turns, { Machine: turn }));
  },
})
  .description("The disk's and loopback's own speed, with no server")
  .option("--volume-mb <megabytes>", "size of the largest file; the other probes scale with it", atLeast(1), 300)
  .option("--turns <count>", "counted turns", atLeast(1), 5);
