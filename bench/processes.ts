// What Linux reports of running processes.
import { readFileSync } from "node:fs";

// USER_HZ, which is 100 on every architecture that Node.js runs on.
const TICKS_PER_SECOND = 100;

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

/** User and system time of all threads, and of finished children such as Redis's AOF rewrites. */
export function cpuSeconds(pids: number[]) {
  const ticks = pids.flatMap((pid) => {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fieldsAfterName = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fieldsAfterName.slice(11, 15).map(Number);
  });
  return sum(ticks) / TICKS_PER_SECOND;
}

/** The sum of each process's highest resident size since it started. */
export function peakRssBytes(pids: number[]) {
  return (
    1024 * sum(pids.map((pid) => Number(/VmHWM:\s*(\d+) kB/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1])))
  );
}
