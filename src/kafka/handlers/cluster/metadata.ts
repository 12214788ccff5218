import type { Broker } from "../../../broker/broker.ts";
import type { Topic } from "../../../broker/topic.ts";
import { checkTopicName } from "../../../broker/topic-rules.ts";
import { ErrorCode, type ErrorName } from "../../../protocol/error-codes.ts";
import { Metadata } from "../../../protocol/messages/metadata.ts";
import { type ResponseInit, ZERO_UUID } from "../../../protocol/schema.ts";
import { handler } from "../../handler.ts";
import { CLUSTER_OPERATIONS, TOPIC_OPERATIONS } from "../operations.ts";
import { distinctBy } from "../outcome.ts";
import { openPartitions, partitionStates } from "./partition-states.ts";

type TopicMetadata = NonNullable<ResponseInit<typeof Metadata>["topics"]>[number];

/** One request creates no more topics than this. The client is told to ask again for the others. */
export const MAX_AUTO_CREATED = 100;

const keyOf = ({ name, topicId }: { name: string | null; topicId: string }): string =>
  topicId === ZERO_UUID ? `name ${name}` : topicId;

export const metadata = handler(Metadata, async (request, { broker, advertised, version }) => {
  const wantsAll = request.topics === null || (version === 0 && request.topics.length === 0);
  const topics = wantsAll ? broker.topics.all().map((topic) => describeTopic(topic, broker.nodeId)) : [];
  let creationsLeft = MAX_AUTO_CREATED;

  for (const { name, topicId } of distinctBy(request.topics ?? [], keyOf)) {
    const isById = topicId !== ZERO_UUID || name === null;
    let topic = isById ? broker.topics.byId(topicId) : broker.topics.byName(name);
    let error: ErrorName = isById ? "UNKNOWN_TOPIC_ID" : (checkTopicName(name)?.error ?? "UNKNOWN_TOPIC_OR_PARTITION");
    const mayCreate = request.allowAutoTopicCreation && broker.settings.autoCreateTopics && creationsLeft > 0;
    if (!topic && !isById && error === "UNKNOWN_TOPIC_OR_PARTITION" && mayCreate) {
      creationsLeft--;
      error = await autoCreate(broker, name);
      topic = broker.topics.byName(name);
    }
    if (topic) await openPartitions(topic, topic.indexes);
    topics.push(
      topic
        ? describeTopic(topic, broker.nodeId)
        : { errorCode: ErrorCode[error], name: isById ? null : name, topicId },
    );
  }

  const topicAuthorizedOperations = request.includeTopicAuthorizedOperations ? TOPIC_OPERATIONS : undefined;
  return {
    brokers: [{ nodeId: broker.nodeId, ...advertised }],
    clusterId: broker.clusterId,
    controllerId: broker.nodeId,
    topics: topics.map((topic) => (topic.name === null ? topic : { ...topic, topicAuthorizedOperations })),
    clusterAuthorizedOperations: request.includeClusterAuthorizedOperations ? CLUSTER_OPERATIONS : undefined,
  };
});

/** Gives the error to report if the topic is still not there. */
async function autoCreate(broker: Broker, name: string): Promise<ErrorName> {
  const outcome = await broker.admin.create({ name, partitionCount: broker.settings.defaultPartitions, configs: [] });
  const isFinal = outcome.kind === "refused" && ["INVALID_TOPIC_EXCEPTION", "POLICY_VIOLATION"].includes(outcome.error);
  return isFinal ? outcome.error : "LEADER_NOT_AVAILABLE";
}

function describeTopic(topic: Topic, nodeId: number): TopicMetadata {
  return { name: topic.name, topicId: topic.id, partitions: partitionStates(topic, topic.indexes, nodeId) };
}
