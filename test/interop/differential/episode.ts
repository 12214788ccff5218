import { CreateTopics } from "../../../src/protocol/messages/create-topics.ts";
import { DeleteTopics } from "../../../src/protocol/messages/delete-topics.ts";
import type { Pair } from "./pair.ts";
import type { Random } from "./random.ts";

/** A run of requests on topics and groups of its own, whose names start with `name`. It deletes them at its end. */
export type Episode = (pair: Pair, random: Random, name: string) => Promise<void>;

export interface TestTopic {
  name: string;
  topicId: string;
  partitionCount: number;
  /** By partition, where DeleteRecords has moved the start. A request carries it, unsent, for the list of differences. */
  startOffsets?: number[];
}

export const NO_SUCH_TOPIC: TestTopic = { name: "no-such-topic", topicId: "bm8tc3VjaC10b3BpYy1pZA", partitionCount: 1 };
/** Long enough that nothing times out during an episode. */
export const TIMEOUT_MS = 600_000;

export async function createTopic(
  pair: Pair,
  name: string,
  partitionCount: number,
  configs: Record<string, string> = {},
) {
  const entries = Object.entries(configs).map(([key, value]) => ({ name: key, value }));
  const wanted = { name, numPartitions: partitionCount, replicationFactor: 1, configs: entries };
  const [{ topicId, errorCode }] = (await pair.ask(CreateTopics, { topics: [wanted] }, 7)).topics;
  if (errorCode) throw new Error(`Kafka refused the topic ${name} with error ${errorCode}`);
  return { name, topicId, partitionCount, startOffsets: [] };
}

export function deleteTopics(pair: Pair, topics: readonly { name: string }[]) {
  const topicNames = topics.map(({ name }) => name);
  return pair.ask(DeleteTopics, { topicNames, topics: topicNames.map((name) => ({ name })), timeoutMs: TIMEOUT_MS });
}

const indexesOf = ({ partitionCount }: TestTopic) => [...Array(partitionCount).keys()];

/** Some of the topics, each with some of its partitions. Now and then one of either does not exist. */
export function somePartitions(random: Random, topics: readonly TestTopic[]) {
  return random.some(random.mostly(topics, [...topics, NO_SUCH_TOPIC])).map((topic) => {
    const indexes = random.some([...indexesOf(topic), ...random.mostly([], [topic.partitionCount], [-1])]);
    return { ...topic, topic: topic.name, indexes };
  });
}

/** Takes `count` steps, each picked by its weight. */
export async function wander(random: Random, count: number, steps: [weight: number, step: () => Promise<unknown>][]) {
  const urn = steps.flatMap(([weight, step]) => Array<typeof step>(weight).fill(step));
  for (let taken = 0; taken < count; taken++) await random.pick(urn)();
}
