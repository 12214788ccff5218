import type { Denial } from "../../../auth/acls-rights.ts";
import { refuse } from "../../../base/refusal.ts";
import type { Topic } from "../../../broker/topic.ts";
import { unknownTopic } from "../../../broker/topic-admin.ts";
import { DeleteTopics } from "../../../protocol/messages/delete-topics.ts";
import { ZERO_UUID } from "../../../protocol/schema.ts";
import { handler, type RequestContext } from "../../handler.ts";
import { denialById } from "../guards.ts";
import { errorOf, statusOf } from "../outcome.ts";
import { distinctBy, repeatedKeys } from "../repeats.ts";

interface Target {
  readonly name: string | null;
  readonly topicId: string;
}

const keyOf = ({ name, topicId }: Target): string => `${topicId} ${name}`;
const isAmbiguous = ({ name, topicId }: Target): boolean => (name === null) === (topicId === ZERO_UUID);

export const deleteTopics = handler(DeleteTopics, async (request, context) => {
  const { broker } = context;
  const wanted = [...request.topics, ...request.topicNames.map((name) => ({ name, topicId: ZERO_UUID }))];
  const repeated = repeatedKeys(wanted, keyOf);
  const keys = new Set(wanted.map(keyOf));
  const isGivenBothWays = ({ name, id }: Topic): boolean => {
    const byName = keyOf({ name, topicId: ZERO_UUID });
    return keys.has(byName) && !repeated.has(byName) && keys.has(keyOf({ name: null, topicId: id }));
  };
  const responses = [];
  for (const target of [
    ...wanted.filter(isAmbiguous),
    ...distinctBy(wanted, keyOf).filter((each) => !isAmbiguous(each)),
  ]) {
    const { name, topicId } = target;
    const topic = name === null ? broker.topics.byId(topicId) : broker.topics.byName(name);
    const denial = isAmbiguous(target) ? undefined : denialOf(context, target, topic);
    if (repeated.has(keyOf(target)) || isAmbiguous(target)) {
      responses.push({ ...target, ...errorOf(refuse("INVALID_REQUEST", "Give each topic once, by name or by id.")) });
    } else if (denial) {
      const isNamed = topic && context.rights.may("Describe", "Topic", topic.name);
      responses.push({ name: isNamed ? topic.name : name, topicId, ...errorOf(denial) });
    } else if (!topic) {
      const refusal =
        name === null ? refuse("UNKNOWN_TOPIC_ID", `No topic has the id ${topicId}.`) : unknownTopic(name);
      responses.push({ ...target, ...errorOf(refusal) });
    } else if (isGivenBothWays(topic)) {
      const refusal = refuse("INVALID_REQUEST", "The topic is given both by name and by id.");
      if (name !== null) responses.push({ name, topicId: topic.id, ...errorOf(refusal) });
    } else {
      responses.push({ name: topic.name, topicId: topic.id, ...statusOf(await broker.admin.delete(topic)) });
    }
  }
  return { responses };
});

/** Delete on the cluster stands for Delete on every topic. Describe is enough to be told that there is no such topic. */
function denialOf(context: RequestContext, { name, topicId }: Target, topic: Topic | undefined): Denial | undefined {
  const { rights } = context;
  if (rights.may("Delete", "Cluster")) return undefined;
  if (name === null) return denialById(context, "Delete", topicId);
  return rights.denial("Describe", "Topic", name) ?? (topic && rights.denial("Delete", "Topic", name));
}
