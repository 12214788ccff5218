import type { Results, Sample } from "./rounds.ts";
import { ratioOfMedians, withSpread } from "./statistics.ts";

export const grouped = (count: number) => count.toLocaleString("en-US");

export const valuesOf = (samples: Sample[], measure: string) => samples.flatMap((sample) => sample[measure] ?? []);

/** The first `textColumns` are set left, and the others right. */
export function markdownTable(heads: string[], rows: string[][], textColumns = 1) {
  const rule = `|${heads.map((_, at) => (at < textColumns ? "---|" : "--:|")).join("")}`;
  const line = (cells: string[]) => `| ${cells.join(" | ")} |`;
  return [line(heads), rule, ...rows.map(line)].join("\n");
}

/** A column for each contender, and then the ratio of each set-up of Korvet's to each peer. */
export function table(measures: Record<string, string>, results: Results) {
  const names = Object.keys(results);
  const ours = names.filter((name) => name.startsWith("Korvet"));
  const pairs = ours.flatMap((name) => names.filter((peer) => !ours.includes(peer)).map((peer) => [name, peer]));
  const rows = Object.entries(measures).flatMap(([measure, label]) => {
    const of = (name: string) => valuesOf(results[name], measure);
    const has = (name: string) => of(name).length > 0;
    const figures = names.map((name) => (has(name) ? withSpread(of(name)) : ""));
    const ratios = pairs.map(([name, peer]) => (has(name) && has(peer) ? ratioOfMedians(of(name), of(peer)) : ""));
    return names.some(has) ? [[label, ...figures, ...ratios]] : [];
  });
  return markdownTable(["", ...names, ...pairs.map((pair) => pair.join(" / "))], rows);
}
