// Where a pipeline's first run starts.
import type { TopicPartition } from "../../../client/layout.ts";
import { EARLIEST, LATEST } from "../../../client/offsets.ts";
import type { Options } from "../../options.ts";
import { entriesOf, wholeNumberOf } from "./subscription.ts";

/** An offset may be EARLIEST or LATEST. `unmatched` gives one for a partition with no record at or after the time. */
export type Mark = { readonly offset: number } | { readonly timeMs: number; unmatched(): number };

export interface Start {
  readonly description: string;
  /** A mark for each of all the partitions that are read. */
  marks<Item extends TopicPartition>(partitions: readonly Item[]): [Item, Mark][];
}

const everywhere = (description: string, markOf: (at: TopicPartition) => Mark): Start => ({
  description,
  marks: (partitions) => partitions.map((item) => [item, markOf(item)]),
});

export const FROM_EARLIEST: Start = everywhere("the earliest offsets", () => ({ offset: EARLIEST }));
/** The end of the committed records. */
export const FROM_LATEST: Start = everywhere("the latest offsets", () => ({ offset: LATEST }));

/** The first record at or after a time, or the end of a partition that has none. */
export const fromTime = (timeMs: number): Start =>
  everywhere(new Date(timeMs).toISOString(), () => ({ timeMs, unmatched: () => LATEST }));

const STRATEGY = "startingOffsetsByTimestampStrategy";
/** In Spark's order of precedence. */
const WAYS = ["startingTimestamp", "startingOffsetsByTimestamp", "startingOffsets"] as const;
// 1973 in milliseconds, and the year 5138 in seconds.
const MIN_LIKELY_TIME_MS = 1e11;

export function startOf(options: Options): Start {
  const [way, ...overruled] = WAYS.filter((name) => options.value(name) !== undefined);
  for (const name of overruled) options.ignore(name, `${way} comes first, as in Spark`);
  const strategy = options.choice(STRATEGY, ["error", "latest"]);
  if (way === undefined) return FROM_EARLIEST;

  const atTime = (timeMs: number, { topic, partition }: TopicPartition): Mark => ({
    timeMs,
    unmatched() {
      if (strategy === "latest") return LATEST;
      const problem = `Partition ${partition} of ${topic} has no record from ${new Date(timeMs).toISOString()} on.`;
      throw options.error(way, problem, `To start such partitions at their ends, add "${STRATEGY}: latest".`);
    },
  });

  if (way === "startingTimestamp") {
    const timeMs = timeOf(options, way, options.text(way)?.trim());
    return everywhere(new Date(timeMs).toISOString(), (at) => atTime(timeMs, at));
  }
  if (way === "startingOffsetsByTimestamp")
    return byPartition(options, way, (value) => timeOf(options, way, value), atTime);

  const word = options.value(way);
  if (typeof word === "string" && !word.includes("{")) {
    return options.choice(way, ["earliest", "latest"]) === "latest" ? FROM_LATEST : FROM_EARLIEST;
  }
  const offsetOf = (value: unknown): number => {
    const offset = wholeNumberOf(value);
    if (offset !== undefined && offset >= EARLIEST) return offset;
    throw options.error(
      way,
      `${JSON.stringify(value)} is no offset.`,
      "Give one, or -2 for earliest or -1 for latest.",
    );
  };
  return byPartition(options, way, offsetOf, (offset) => ({ offset }));
}

function timeOf(options: Options, name: string, value: unknown): number {
  const text = String(value);
  const day = /^(\d{4}-\d\d-\d\d)[T ][\d:.]+ ?(Z|[+-]\d\d:?\d\d)$/i.exec(text)?.[1];
  // Date would take 30 February for a day in March.
  const isDate = day !== undefined && new Date(day).toJSON()?.startsWith(day);
  const timeMs = new Date(wholeNumberOf(value) ?? (isDate ? text : Number.NaN)).getTime();
  if (timeMs === 0 || timeMs >= MIN_LIKELY_TIME_MS) return timeMs;
  const fix = "Give milliseconds since 1970, or a time with its zone, such as 2026-01-31T08:00:00Z.";
  throw options.error(name, `${name} cannot be "${text}"${timeMs > 0 ? ", which looks like seconds" : ""}.`, fix);
}

function byPartition(
  options: Options,
  name: string,
  numberOf: (value: unknown) => number,
  markOf: (number: number, at: TopicPartition) => Mark,
): Start {
  const entries = (value: unknown): [string, unknown][] => {
    const found = entriesOf(value);
    if (found !== undefined) return found;
    throw options.error(name, `${name} does not list partitions.`, 'Write it as {"orders": {"0": 23, "1": 42}}.');
  };
  const given = new Map(
    entries(options.json(name)).flatMap(([topic, partitions]) =>
      entries(partitions).map(([partition, value]) => [`partition ${partition} of ${topic}`, numberOf(value)]),
    ),
  );
  return {
    description: `the given ${name}`,
    marks(partitions) {
      const read = new Map(partitions.map((item) => [`partition ${item.partition} of ${item.topic}`, item]));
      const stray = [...given.keys()].find((key) => !read.has(key));
      if (stray !== undefined) throw options.error(name, `${name} has ${stray}, which is not read.`, "Remove it.");
      return [...read].map(([key, item]) => {
        const number = given.get(key);
        if (number === undefined) throw options.error(name, `${name} lacks ${key}.`, "List every partition.");
        return [item, markOf(number, item)];
      });
    },
  };
}
