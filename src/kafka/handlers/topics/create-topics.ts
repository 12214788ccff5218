import { refuse } from "../../../base/refusal.ts";
import type { AdminRefusal } from "../../../broker/topic-admin.ts";
import type { Overrides } from "../../../broker/topic-config.ts";
import { ErrorCode } from "../../../protocol/error-codes.ts";
import { CreateTopics } from "../../../protocol/messages/create-topics.ts";
import type { RequestOf } from "../../../protocol/schema.ts";
import { handler } from "../../handler.ts";
import type { View } from "../../view.ts";
import { denialToCreate } from "../guards.ts";
import { errorOf } from "../outcome.ts";
import { distinctBy, repeatedKeys } from "../repeats.ts";
import { topicConfigEntries } from "./config-entries.ts";
import { checkAssignments } from "./replicas.ts";

type Wanted = RequestOf<typeof CreateTopics>["topics"][number];

/** As in Kafka. Each is answered with all its configs. */
export const MAX_CREATED_TOPICS = 10_000;

export const createTopics = handler(CreateTopics, async (request, { broker, view, rights }) => {
  if (request.topics.length > MAX_CREATED_TOPICS) {
    const error = errorOf(refuse("POLICY_VIOLATION", `One request creates at most ${MAX_CREATED_TOPICS} topics.`));
    return { topics: request.topics.map(({ name }) => ({ name, ...error })) };
  }
  const repeated = repeatedKeys(request.topics, ({ name }) => name);
  const topics = [];
  for (const wanted of distinctBy(request.topics, ({ name }) => name)) {
    const { name, numPartitions, assignments } = wanted;
    const partitionCount =
      assignments.length || (numPartitions === -1 ? broker.settings.defaultPartitions : numPartitions);
    const configs = wanted.configs.map((config) => ({ ...config, operation: "set" as const }));
    const replicaFault = checkReplicas(wanted, view);
    const outcome = repeated.has(name)
      ? refuse("INVALID_REQUEST", "Duplicate topic name.")
      : (denialToCreate(rights, name) ??
        (await broker.admin.create({ name, partitionCount, configs, replicaFault, by: rights }, request.validateOnly)));
    if (outcome.kind === "refused") {
      topics.push({ name, ...errorOf(outcome) });
      continue;
    }
    const description = rights.may("DescribeConfigs", "Topic", name)
      ? { numPartitions: partitionCount, replicationFactor: 1, configs: topicConfigEntries(asGiven(wanted)) }
      : { topicConfigErrorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED };
    topics.push({ name, topicId: outcome.id, errorMessage: null, ...description });
  }
  return { topics };
});

/** This reply echoes each value as the client spelt it. */
function asGiven({ configs }: Wanted): Overrides {
  return new Map(configs.map(({ name, value }) => [name, value ?? ""]));
}

/** Any replication factor is taken, so that scripts written for a Kafka cluster run: copies are the store's job. */
function checkReplicas(
  { numPartitions, replicationFactor, assignments }: Wanted,
  view: View,
): AdminRefusal | undefined {
  if (assignments.length === 0) {
    if (replicationFactor > 0 || replicationFactor === -1) return undefined;
    return refuse("INVALID_REPLICATION_FACTOR", "The replication factor must be above 0, or -1 for the default.");
  }
  if (numPartitions !== -1 || replicationFactor !== -1) {
    return refuse("INVALID_REQUEST", "With assignments, the partition count and replication factor must be -1.");
  }
  const indexes = assignments.map(({ partitionIndex }) => partitionIndex).sort((a, b) => a - b);
  if (indexes.some((index, at) => index !== at)) {
    return refuse("INVALID_REPLICA_ASSIGNMENT", "The assignments must name each partition once, from 0 up.");
  }
  return checkAssignments(assignments, view);
}
