// What Linux reports of running processes.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { run } from "../test/support/program.ts";

// USER_HZ, which is 100 on every architecture that Node.js runs on.
const TICKS_PER_SECOND = 100;

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

/** Empty for a process that has gone. */
function procFile(pid: number, name: string) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return "";
    throw error;
  }
}

function fieldsAfterName(pid: number) {
  const stat = procFile(pid, "stat");
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

function statusBytes(pids: number[], field: string) {
  const pattern = new RegExp(`${field}:\\s*(\\d+) kB`);
  return 1024 * sum(pids.map((pid) => Number(pattern.exec(procFile(pid, "status"))?.[1] ?? 0)));
}

/** User and system time of all threads, and of finished children such as Redis's AOF rewrites. */
export function cpuSeconds(pids: number[]) {
  return sum(pids.flatMap((pid) => fieldsAfterName(pid).slice(11, 15).map(Number))) / TICKS_PER_SECOND;
}

/** The sum of each process's highest resident size since it started, or since `resetPeakRss`. */
export const peakRssBytes = (pids: number[]) => statusBytes(pids, "VmHWM");

export function resetPeakRss(pids: number[]) {
  for (const pid of pids) writeFileSync(`/proc/${pid}/clear_refs`, "5");
}

export const rssBytes = (pids: number[]) => statusBytes(pids, "VmRSS");

/** A process, and then all its descendants. */
export function processTree(root: number) {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  const parents = new Map(pids.map((pid) => [pid, Number(fieldsAfterName(pid)[1])]));
  const from = (parent: number): number[] => [
    parent,
    ...pids.filter((pid) => parents.get(pid) === parent).flatMap(from),
  ];
  return from(root);
}

/** Waits until the contender uses under a tenth of a core, then writes out whatever pages are still dirty. */
export async function settle(contender: { name: string; pids: () => number[] }, idleMs = 400) {
  const deadline = Date.now() + 30_000;
  for (;;) {
    const before = cpuSeconds(contender.pids());
    await sleep(idleMs);
    if (cpuSeconds(contender.pids()) - before < idleMs / 10_000) break;
    if (Date.now() > deadline) throw new Error(`${contender.name} is still busy 30 s after its turn.`);
  }
  await run("sync", []);
}
