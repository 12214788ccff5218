import { median, ratioOfMedians, withSpread } from "../statistics.ts";

/** The figures of one turn. */
export type Sample = Record<string, number>;

/** Each contender's turns, by its name. */
export type Results = Record<string, Sample[]>;

export const COSTS = {
  seconds: "Time, s",
  cpuSeconds: "CPU, s",
  peakMb: "Peak memory, MB",
  tableMb: "Table's folder, MB",
};

/** How much memory may grow at many times the rows, and still be called flat. */
const FLAT = 1.25;

export const grouped = (count: number) => count.toLocaleString("en-US");

const valuesOf = (samples: Sample[], measure: string) => samples.map((sample) => sample[measure]);

/** A column for each contender, and then the ratio to each of `peers`, which by default are all but the first. */
export function table(measures: Record<string, string>, results: Results, peers = Object.keys(results).slice(1)) {
  const names = Object.keys(results);
  const pairs = names.flatMap((name) => (peers.includes(name) ? [] : peers.map((peer) => [name, peer])));
  const heads = [...names, ...pairs.map((pair) => pair.join(" / "))];
  const rows = Object.entries(measures).map(([measure, label]) => {
    const of = (name: string) => valuesOf(results[name], measure);
    const ratios = pairs.map(([name, peer]) => ratioOfMedians(of(name), of(peer)));
    return `| ${[label, ...names.map((name) => withSpread(of(name))), ...ratios].join(" | ")} |`;
  });
  return ["", `| | ${heads.join(" | ")} |`, `|---|${"--:|".repeat(heads.length)}`, ...rows, ""].join("\n");
}

type Bound = { least: number } | { most: number };

function verdict(what: string, value: number, bound: Bound, unit: string) {
  const [isMet, words, limit] =
    "least" in bound ? [value >= bound.least, "at least", bound.least] : [value <= bound.most, "at most", bound.most];
  return `- ${isMet ? "Met" : "NOT MET"}: ${what} is ${withSpread([value])}${unit}; the bar is ${words} ${withSpread([limit])}${unit}.`;
}

export function speedBar(what: string, samples: Sample[], least: number) {
  return verdict(what, median(valuesOf(samples, "perSecond")), { least }, "/s");
}

/** A limit holds for every turn, not only for the median. */
export function memoryBar(what: string, samples: Sample[], most: number) {
  return verdict(what, Math.max(...valuesOf(samples, "peakMb")), { most }, " MB");
}

export function ratioBar(what: string, measure: string, ours: Sample[], theirs: Sample[] | undefined, bound: Bound) {
  if (!theirs) return `- Not measured: ${what}.`;
  return verdict(what, median(valuesOf(ours, measure)) / median(valuesOf(theirs, measure)), bound, "x");
}

/** Korvet's one turn at `scale` times the rows, beside its usual turns. */
export function scaleReport(measures: Record<string, string>, scale: number, large: Sample, usual: Sample[]) {
  return [
    `\n### ${scale} times the rows`,
    table(measures, { [`${scale}x rows`]: [large], "1x rows": usual }),
    ratioBar(`the growth of memory at ${scale} times the rows`, "peakMb", [large], usual, { most: FLAT }),
  ].join("\n");
}
