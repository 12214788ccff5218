// The generated parts of docs/performance.md and docs/performance-figures.md.
import { MEASURES as MICRO_BATCH_MEASURES } from "../broker/micro-batch.ts";
import { MEASURES } from "../broker/turns.ts";
import { MEASURES as COPY_MEASURES } from "../delta/ingest.ts";
import { MEASURES as LANDING_MEASURES } from "../delta/landing.ts";
import { LIMITS } from "../limits.ts";
import { markdownTable, table, valuesOf } from "../report.ts";
import { withSpread } from "../statistics.ts";
import { BARS, type Bar } from "./bars.ts";
import type { Part, Saved } from "./parts.ts";
import { times, type Verdict, verdictOf, verdictsOf } from "./verdict.ts";

export const CHART = "performance.svg";

const NOT_MEASURED = "not measured";

function ratioOf({ ratio, cpuRatio }: Verdict) {
  return cpuRatio === undefined ? times(ratio) : `${times(ratio)} † ${times(cpuRatio)}`;
}

function overWorkloads(bar: Bar, saved: Saved) {
  const verdicts = verdictsOf(bar, saved);
  if (bar.workloads.length === 1 || verdicts.length === 0) return "";
  const ratios = verdicts.map(({ ratio }) => ratio);
  const met = verdicts.filter(({ isMet }) => isMet).length;
  return `${times(Math.min(...ratios))} to ${times(Math.max(...ratios))}; ${met} of ${bar.workloads.length} met`;
}

function barsTable(saved: Saved) {
  const rows = BARS.map((bar) => {
    const verdict = verdictOf(bar, bar.headline, saved);
    const figures = verdict ? [withSpread(verdict.ours), withSpread(verdict.theirs), ratioOf(verdict)] : ["", "", ""];
    const outcome = !verdict ? NOT_MEASURED : verdict.isMet ? "met" : "**missed**";
    const bound = `${bar.better === "higher" ? "≥" : "≤"} ${bar.ratio}x`;
    return [`${bar.work}, ${bar.unit}`, bar.peer, ...figures, bound, outcome, overWorkloads(bar, saved)];
  });
  return markdownTable(["Work", "Peer", "Korvet", "The peer", "Ratio", "Bar", "Result", "All workloads"], rows, 2);
}

function matrixTable(saved: Saved) {
  const bars = BARS.filter(({ part }) => part === "matrix");
  const cell = (verdict?: Verdict) =>
    !verdict ? NOT_MEASURED : verdict.isMet ? ratioOf(verdict) : `**${ratioOf(verdict)}**`;
  const rows = bars[0].workloads.map((each) => [each, ...bars.map((bar) => cell(verdictOf(bar, each, saved)))]);
  return markdownTable(["", ...bars.map(({ work }) => work)], rows);
}

function limitsTable(saved: Saved) {
  const turns = saved("limits").Limits?.Machine;
  if (!turns) return `Its limits were ${NOT_MEASURED}.`;
  const rows = Object.entries(LIMITS).map(([measure, label]) => [label, withSpread(valuesOf(turns, measure))]);
  return markdownTable(["With no server", "Median (lowest to highest)"], rows);
}

export function resultsPage(saved: Saved, machine: string) {
  return `![Each bar, and Korvet's ratio to its peer](${CHART})

## The bars

Figures are medians (lowest to highest), and a ratio is Korvet's over the peer's. Where there are several workloads,
they are those of ${BARS[0].headline}. After a †, [the client was the bottleneck](#when-the-client-is-the-bottleneck),
and the second ratio decides: bytes per second of server CPU.

${barsTable(saved)}

## The workloads

Korvet over Kafka. A ratio in bold misses its bar.

${matrixTable(saved)}

## The machine

${machine}

${limitsTable(saved)}`;
}

const DETAILS: [Part, string, Record<string, string>][] = [
  ["matrix", "Produce and consume", MEASURES],
  ["latency", "Latency", MEASURES],
  ["micro-batch", "Spark micro-batches", MICRO_BATCH_MEASURES],
  ["redis", "On Redis", MEASURES],
  ["landing", "Landing", LANDING_MEASURES],
  ["postgres", "Pipelines", COPY_MEASURES],
];

/** The figures behind the ratios, for the parts that measure more than the table of bars shows. */
export function figuresPage(saved: Saved) {
  const sections = DETAILS.flatMap(([part, heading, measures]) => [
    `## ${heading}`,
    ...Object.entries(saved(part)).map(([title, results]) => `### ${title}\n\n${table(measures, results)}`),
  ]);
  return sections.join("\n\n");
}
