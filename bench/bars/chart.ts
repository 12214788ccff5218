// A row for each bar, on a logarithmic axis along which right is always better.
import { BARS, type Bar } from "./bars.ts";
import type { Saved } from "./parts.ts";
import { type Verdict, verdictOf, verdictsOf } from "./verdict.ts";

// Middle tones, with a contrast of 4 or more on both a white and a near-black page.
const [INK, MET, MISSED] = ["#737c88", "#2a7fd4", "#cf5d0c"];
const [WIDTH, TOP, ROW, LEFT, RIGHT] = [900, 78, 26, 380, 770];
const TICKS = [0.125, 0.25, 0.5, 1, 2, 4, 8, 16];
const BOTTOM = TOP + ROW * BARS.length;

function xOf(gain: number) {
  const [least, most] = [TICKS[0], TICKS.at(-1)];
  const share = Math.log(Math.min(Math.max(gain, least), most) / least) / Math.log(most / least);
  return Math.round(LEFT + share * (RIGHT - LEFT));
}

const gainOf = ({ better }: Bar, ratio: number) => (better === "higher" ? ratio : 1 / ratio);
const colourOf = ({ isMet }: Verdict) => (isMet ? MET : MISSED);

const text = (x: number, y: number, words: string, more = "") => `<text x="${x}" y="${y + 4}" ${more}>${words}</text>`;
const line = (path: string, more: string) => `<path d="M${path}" stroke="${INK}" ${more}/>`;
const mark = (x: number, y: number) => line(`${x} ${y - 10}v20`, `stroke-width="2.5"`);
const dot = (x: number, y: number, colour: string) => `<circle cx="${x}" cy="${y}" r="6" fill="${colour}"/>`;
const ring = (x: number, y: number, colour: string) =>
  `<circle cx="${x}" cy="${y}" r="3" fill="none" stroke="${colour}"/>`;

function row(bar: Bar, y: number, saved: Saved) {
  const gain = ({ ratio, cpuRatio }: Verdict) => cpuRatio ?? gainOf(bar, ratio);
  const headline = verdictOf(bar, bar.headline, saved);
  const outcome = (verdict: Verdict) =>
    `${gain(verdict).toFixed(2)}x${verdict.cpuRatio ? " †" : ""} ${verdict.isMet ? "met" : "missed"}`;
  return [
    text(0, y, `<tspan font-weight="600">${bar.work}</tspan> / ${bar.peer}`),
    line(`${LEFT} ${y}H${RIGHT}`, `opacity=".15"`),
    mark(xOf(gainOf(bar, bar.ratio)), y),
    ...verdictsOf(bar, saved).map((each) => ring(xOf(gain(each)), y, colourOf(each))),
    ...(headline ? [dot(xOf(gain(headline)), y, colourOf(headline))] : []),
    headline
      ? text(RIGHT + 16, y, outcome(headline), `font-weight="600" fill="${colourOf(headline)}"`)
      : text(RIGHT + 16, y, "not measured"),
  ];
}

function tick(gain: number) {
  return [
    line(`${xOf(gain)} ${TOP}V${BOTTOM}`, `opacity="${gain === 1 ? 0.7 : 0.2}"`),
    text(xOf(gain), TOP - 12, gain < 1 ? `1/${1 / gain}` : `${gain}x`, `text-anchor="middle"`),
  ];
}

const LEGEND = [
  text(0, 12, "How many times better Korvet is than its peer", `font-size="16" font-weight="600"`),
  [mark(2, 38), text(12, 38, "The bar")],
  [dot(96, 38, MET), text(108, 38, "Met")],
  [dot(166, 38, MISSED), text(178, 38, "Missed")],
  [ring(256, 38, INK), text(266, 38, "Other workloads")],
  text(400, 38, "† By server CPU per GB, as the client was the bottleneck"),
].flat();

export function chart(saved: Saved) {
  const rows = BARS.flatMap((bar, at) => row(bar, TOP + ROW * (at + 0.5), saved));
  const frame = `width="${WIDTH}" height="${BOTTOM}" viewBox="0 0 ${WIDTH} ${BOTTOM}"`;
  const style = `font-family="Helvetica, Arial, sans-serif" font-size="13" fill="${INK}"`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" ${frame} ${style}>`;
  return [svg, ...LEGEND, ...TICKS.flatMap(tick), ...rows, "</svg>\n"].join("\n");
}
