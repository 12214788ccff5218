import { compilePattern } from "../../../base/pattern.ts";
import type { UserError } from "../../../base/user-error.ts";
import type { Options } from "../../options.ts";

/** Which partitions a pipeline reads. */
export interface Subscription {
  /** For people. The same for the same choice, however it was typed. */
  readonly description: string;
  /** Names, which must exist at the start, or a test of names. */
  readonly topics: readonly string[] | ((name: string) => boolean);
  /** With `assign`: the only partitions that are read. */
  readonly assigned?: ReadonlyMap<string, readonly number[]>;
  /** A topic with another id counts as missing. */
  readonly topicId?: string;
  /** An error at the option that chose the topics. */
  error(problem: string, fix: string): UserError;
}

const WAYS = ["subscribe", "subscribePattern", "assign"] as const;

/** `defaultTopic` is read if no option names one. */
export function subscriptionOf(options: Options, defaultTopic?: string): Subscription {
  const [way = "subscribe", other] = WAYS.filter((name) => options.value(name) !== undefined);
  if (other !== undefined) throw options.error(other, `${way} and ${other} are both set.`, "Keep one.");
  const error = (problem: string, fix: string): UserError => options.error(way, problem, fix);

  if (way === "subscribePattern") {
    const pattern = options.required(way, "orders-.*").trim();
    const matches = compilePattern(pattern);
    if (typeof matches === "string") throw error(`${way} is no good: ${matches}.`, "Use the syntax of RE2.");
    return { description: `topics that match ${pattern}`, topics: matches, error };
  }

  if (way === "assign") {
    const assigned = assignmentOf(options);
    const parts = [...assigned].map(([topic, partitions]) => `${topic} [${partitions.join(", ")}]`);
    return { description: `partitions ${parts.join(", ")}`, topics: [...assigned.keys()], assigned, error };
  }

  const listed = options.list(way) ?? [defaultTopic ?? options.required(way, "orders")];
  const topics = [...new Set(listed)].sort().map((name) => checkedTopicName(options, way, name));
  if (topics.length === 0) throw error(`${way} names no topic.`, `Write it as "${way}: orders".`);
  return { description: `${topics.length === 1 ? "topic" : "topics"} ${topics.join(", ")}`, topics, error };
}

export function checkedTopicName(options: Options, option: string, name: string): string {
  if (/^[\w.-]{1,249}$/.test(name)) return name;
  const fix = "A name has up to 249 letters, digits, dots, dashes and underscores.";
  throw options.error(option, `"${name}" cannot be the name of a topic.`, fix);
}

function assignmentOf(options: Options): Map<string, number[]> {
  const malformed = options.error("assign", "assign does not list partitions.", 'Write it as {"orders": [0, 1]}.');
  const entries = entriesOf(options.json("assign"));
  if (!entries?.length) throw malformed;
  return new Map(
    entries
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([topic, listed]) => {
        const partitions = Array.isArray(listed) ? listed.map((item) => wholeNumberOf(item) ?? -1) : [];
        if (partitions.length === 0 || partitions.some((partition) => partition < 0)) throw malformed;
        return [checkedTopicName(options, "assign", topic), [...new Set(partitions)].sort((a, b) => a - b)];
      }),
  );
}

/** Of a JSON object; `undefined` for any other value. */
export function entriesOf(value: unknown): [string, unknown][] | undefined {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? Object.entries(value) : undefined;
}

/** YAML gives text where JSON gives a number. */
export function wholeNumberOf(value: unknown): number | undefined {
  const number = typeof value === "string" && /^-?\d+$/.test(value) ? Number(value) : value;
  return typeof number === "number" && Number.isSafeInteger(number) ? number : undefined;
}
