import type { Topic } from "../../../broker/topic.ts";
import { checkTopicName } from "../../../broker/topic-rules.ts";
import { ErrorCode, type ErrorName } from "../../../protocol/error-codes.ts";
import { Metadata } from "../../../protocol/messages/metadata.ts";
import { type ResponseInit, ZERO_UUID } from "../../../protocol/schema.ts";
import { handler, type RequestContext } from "../../handler.ts";
import { clusterOperations, denialById, denialToCreate } from "../guards.ts";
import { distinctBy } from "../repeats.ts";
import { leadersOf } from "./leaders.ts";
import { partitionStates } from "./partition-states.ts";

type TopicMetadata = NonNullable<ResponseInit<typeof Metadata>["topics"]>[number];

/** One request creates no more topics than this. The client is told to ask again for the others. */
export const MAX_AUTO_CREATED = 100;

const keyOf = ({ name, topicId }: { name: string | null; topicId: string }): string =>
  topicId === ZERO_UUID ? `name ${name}` : topicId;

export const metadata = handler(Metadata, async (request, context) => {
  const { broker, view, version, rights } = context;
  const operationsOn = (name: string): number | undefined =>
    request.includeTopicAuthorizedOperations ? rights.operationsOn("Topic", name) : undefined;
  const topics: TopicMetadata[] = [];
  const listed: { topic: Topic; indexes: number[]; at: number }[] = [];
  const list = (topic: Topic): void => {
    listed.push({ topic, indexes: topic.indexes, at: topics.length });
    topics.push({ name: topic.name, topicId: topic.id, topicAuthorizedOperations: operationsOn(topic.name) });
  };
  let creationsLeft = request.allowAutoTopicCreation && broker.settings.autoCreateTopics ? MAX_AUTO_CREATED : 0;

  const byId = (topicId: string): Topic | ErrorName =>
    denialById(context, "Describe", topicId)?.error ?? broker.topics.byId(topicId) ?? "UNKNOWN_TOPIC_ID";
  const byName = async (name: string): Promise<Topic | ErrorName> => {
    const found =
      rights.denial("Describe", "Topic", name)?.error ?? broker.topics.byName(name) ?? checkTopicName(name)?.error;
    if (found || creationsLeft === 0) return found ?? "UNKNOWN_TOPIC_OR_PARTITION";
    const denial = denialToCreate(rights, name);
    if (denial) return denial.error;
    creationsLeft--;
    return autoCreate(context, name);
  };

  const wantsAll = request.topics === null || (version === 0 && request.topics.length === 0);
  for (const topic of wantsAll ? broker.topics.all() : []) if (rights.may("Describe", "Topic", topic.name)) list(topic);
  for (const { name, topicId } of distinctBy(request.topics ?? [], keyOf)) {
    const isById = topicId !== ZERO_UUID || name === null;
    const found = isById ? byId(topicId) : await byName(name);
    if (typeof found !== "string") {
      list(found);
    } else if (isById || found === "TOPIC_AUTHORIZATION_FAILED") {
      topics.push({ errorCode: ErrorCode[found], name: isById ? null : name, topicId });
    } else {
      topics.push({ errorCode: ErrorCode[found], name, topicAuthorizedOperations: operationsOn(name) });
    }
  }
  const leaders = await leadersOf(broker, listed, { opens: !wantsAll });
  listed.forEach(({ at }, nth) => (topics[at] = { ...topics[at], partitions: partitionStates(view, leaders[nth]) }));
  return {
    brokers: view.brokers,
    clusterId: broker.clusterId,
    controllerId: view.controllerId,
    topics,
    clusterAuthorizedOperations: request.includeClusterAuthorizedOperations ? clusterOperations(rights) : undefined,
  };
});

async function autoCreate({ broker, rights }: RequestContext, name: string): Promise<Topic | ErrorName> {
  const partitionCount = broker.settings.defaultPartitions;
  const outcome = await broker.admin.create({ name, partitionCount, configs: [], by: rights });
  const isFinal = outcome.kind === "refused" && ["INVALID_TOPIC_EXCEPTION", "POLICY_VIOLATION"].includes(outcome.error);
  return broker.topics.byName(name) ?? (isFinal ? outcome.error : "LEADER_NOT_AVAILABLE");
}
