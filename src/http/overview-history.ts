import type { CancelTimer, Clock } from "../base/clock.ts";
import { BUCKETS_MS, type Counters } from "../base/metrics.ts";
import type { OverviewPoint } from "./shapes/overview.ts";

export const STEP_MS = 5000;
const STEP_COUNT = (15 * 60_000) / STEP_MS;

const RATES = ["recordsIn", "recordsOut", "bytesIn", "bytesOut", "requests", "errors"] as const;
const TIMED = ["produceP99Ms", "fetchP99Ms", "storeP99Ms"] as const;

type Reading = Record<(typeof RATES)[number], number> & Record<(typeof TIMED)[number], number[]>;
/** One broker's rates, and the counts of its buckets. Steps end at the same times on all brokers. */
export type Step = Reading & { readonly timeMs: number };

const each = <Key extends string, Value>(keys: readonly Key[], valueOf: (key: Key) => Value): Record<Key, Value> =>
  Object.fromEntries(keys.map((key) => [key, valueOf(key)])) as Record<Key, Value>;
const sum = (numbers: readonly number[]): number => numbers.reduce((total, number) => total + number, 0);

/** What a broker's counters gained in each step of the last 15 minutes. */
export class History {
  readonly steps: Step[] = [];
  #cancel: CancelTimer = () => {};

  constructor(counters: Counters, clock: Clock) {
    const awaitStep = (before: Reading, sinceMs: number): void => {
      // At least half a step, so that a timer that fires early does not end a step twice.
      const timeMs = (Math.round(sinceMs / STEP_MS) + 1) * STEP_MS;
      this.#cancel = clock.after(timeMs - sinceMs, () => {
        const [now, nowMs] = [read(counters), clock.nowMs()];
        const seconds = Math.max(nowMs - sinceMs, STEP_MS / 2) / 1000;
        this.steps.push({
          timeMs,
          ...each(RATES, (key) => (now[key] - before[key]) / seconds),
          ...each(TIMED, (key) => now[key].map((count, bucket) => count - (before[key][bucket] ?? 0))),
        });
        if (this.steps.length > STEP_COUNT) this.steps.shift();
        awaitStep(now, nowMs);
      });
    };
    awaitStep(read(counters), clock.nowMs());
  }

  stop(): void {
    this.#cancel();
  }
}

/** Adds up the steps of several brokers. */
export function pointsOf(steps: readonly Step[]): OverviewPoint[] {
  const byTime = new Map<number, Step[]>();
  for (const step of steps) byTime.set(step.timeMs, [...(byTime.get(step.timeMs) ?? []), step]);
  return Array.from(byTime, ([timeMs, parts]) => ({
    timeMs,
    ...each(RATES, (key) => sum(parts.map((part) => part[key]))),
    ...each(TIMED, (key) =>
      p99([...BUCKETS_MS, Infinity].map((_, at) => sum(parts.map((part) => part[key][at] ?? 0)))),
    ),
  }))
    .sort((a, b) => a.timeMs - b.timeMs)
    .slice(-STEP_COUNT);
}

function read(counters: Counters): Reading {
  const { produced, fetched } = counters.traffic;
  const apis = [...counters.apis.values()];
  return {
    recordsIn: produced.records,
    recordsOut: fetched.records,
    bytesIn: produced.bytes,
    bytesOut: fetched.bytes,
    requests: sum(apis.map(({ requests }) => requests)),
    errors: sum(apis.map(({ failures }) => failures)),
    produceP99Ms: [...counters.api("Produce").latencies.counts],
    fetchP99Ms: [...counters.api("Fetch").latencies.counts],
    storeP99Ms: [...counters.appends.counts],
  };
}

/** Interpolates within the bucket, as Prometheus does. */
function p99(counts: readonly number[]): number | null {
  let rank = 0.99 * sum(counts);
  for (const [bucket, count] of counts.entries()) {
    const fromMs = BUCKETS_MS[bucket - 1] ?? 0;
    if (count > 0 && rank <= count) return fromMs + (((BUCKETS_MS[bucket] ?? fromMs) - fromMs) * rank) / count;
    rank -= count;
  }
  return null;
}
