import { cpuSeconds, processTree, rssBytes } from "../processes.ts";

const SAMPLE_MS = 25;
const SAMPLES_PER_SCAN = 8;

export const MEMORY_METHOD = `- Memory is the peak of the summed resident sizes of a contender's processes, sampled every ${SAMPLE_MS} ms.`;

export interface Usage {
  seconds: number;
  cpuSeconds: number;
  peakMb: number;
}

/** Lists processes; called again and again, as they come and go. */
export type Processes = () => number[];

export const treeOf = (program: { child: { pid?: number } }) => () => processTree(program.child.pid);

/** Samples the processes while `work` runs. */
export async function usageOf(processes: Processes, work: () => Promise<unknown>): Promise<Usage> {
  let scanned = processes();
  let pids = scanned;
  const cpuBefore = cpuSeconds(pids);
  let [samples, cpuAfter, peakBytes] = [0, cpuBefore, 0];
  const sample = () => {
    if (++samples % SAMPLES_PER_SCAN === 0) {
      // Between its fork and its exec, a child shows all its parent's memory. So it counts from its second scan.
      const known = scanned;
      scanned = processes();
      pids = scanned.filter((pid) => known.includes(pid));
    }
    cpuAfter = Math.max(cpuAfter, cpuSeconds(pids));
    peakBytes = Math.max(peakBytes, rssBytes(pids));
  };
  const timer = setInterval(sample, SAMPLE_MS);
  const startedAt = performance.now();
  await work().finally(() => clearInterval(timer));
  const seconds = (performance.now() - startedAt) / 1000;
  sample();
  return { seconds, cpuSeconds: cpuAfter - cpuBefore, peakMb: peakBytes / 1e6 };
}
