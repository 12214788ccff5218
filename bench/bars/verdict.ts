import type { Transfer } from "../broker/turns.ts";
import { valuesOf } from "../report.ts";
import type { Sample } from "../rounds.ts";
import { median } from "../statistics.ts";
import type { Bar } from "./bars.ts";
import type { Saved } from "./parts.ts";

const BUSY_CORES = 0.8;

export interface Verdict {
  ours: number[];
  theirs: number[];
  /** Korvet's median over the peer's. */
  ratio: number;
  /** Where the client is the bottleneck: Korvet's bytes per CPU second over the peer's, which then decides. */
  cpuRatio?: number;
  isMet: boolean;
}

const medianOf = (samples: Sample[], measure: string) => median(valuesOf(samples, measure));

/** The client kept most of a core busy, and more than the server did. */
function isClientBound(samples: Sample[], transfer: Transfer) {
  const of = (measure: string) => medianOf(samples, transfer + measure);
  const serverCores = (of("MbPerSecond") * of("CpuSecondsPerGb")) / 1000;
  return of("ClientCores") >= BUSY_CORES && of("ClientCores") > serverCores;
}

/** Nothing, if the workload was not measured. */
export function verdictOf(bar: Bar, workload: string, saved: Saved): Verdict | undefined {
  const { Korvet: korvet, [bar.peer]: peer } = saved(bar.part)[workload] ?? {};
  if (!korvet) return undefined;
  const [ours, theirs] = [valuesOf(korvet, bar.measure), valuesOf(peer, bar.measure)];
  const ratio = median(ours) / median(theirs);
  const isMet = bar.better === "higher" ? ratio >= bar.ratio : ratio <= bar.ratio;
  const { transfer } = bar;
  // A bar that is met although the client holds back Korvet alone needs no other measure.
  const cpuDecides = transfer && isClientBound(korvet, transfer) && (!isMet || isClientBound(peer, transfer));
  if (!cpuDecides) return { ours, theirs, ratio, isMet };
  const cpuRatio = medianOf(peer, `${transfer}CpuSecondsPerGb`) / medianOf(korvet, `${transfer}CpuSecondsPerGb`);
  return { ours, theirs, ratio, cpuRatio, isMet: cpuRatio >= bar.ratio };
}

export const verdictsOf = (bar: Bar, saved: Saved) =>
  bar.workloads.flatMap((each) => verdictOf(bar, each, saved) ?? []);

/** A small ratio has a third decimal, so that 0.154 does not seem to meet a bar of 0.15. */
export const times = (ratio: number) => `${ratio.toFixed(ratio < 0.3 ? 3 : 2)}x`;
