import { refuse } from "../../../base/refusal.ts";
import { unknownTopic } from "../../../broker/topic-admin.ts";
import { DeleteTopics } from "../../../protocol/messages/delete-topics.ts";
import { ZERO_UUID } from "../../../protocol/schema.ts";
import { handler } from "../../handler.ts";
import { distinctBy, errorOf, repeatedKeys, statusOf } from "../outcome.ts";

const keyOf = ({ name, topicId }: { name: string | null; topicId: string }): string => `${topicId} ${name}`;

export const deleteTopics = handler(DeleteTopics, async (request, { broker }) => {
  const wanted = [...request.topics, ...request.topicNames.map((name) => ({ name, topicId: ZERO_UUID }))];
  const repeated = repeatedKeys(wanted, keyOf);
  const responses = [];
  for (const target of distinctBy(wanted, keyOf)) {
    const { name, topicId } = target;
    const topic = name === null ? broker.topics.byId(topicId) : broker.topics.byName(name);
    if (repeated.has(keyOf(target)) || (name === null) === (topicId === ZERO_UUID)) {
      responses.push({ ...target, ...errorOf(refuse("INVALID_REQUEST", "Give each topic once, by name or by id.")) });
    } else if (!topic) {
      const refusal =
        name === null ? refuse("UNKNOWN_TOPIC_ID", `No topic has the id ${topicId}.`) : unknownTopic(name);
      responses.push({ ...target, ...errorOf(refusal) });
    } else {
      responses.push({ name: topic.name, topicId: topic.id, ...statusOf(await broker.admin.delete(topic)) });
    }
  }
  return { responses };
});
