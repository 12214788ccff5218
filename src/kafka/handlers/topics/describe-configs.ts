import { refuse } from "../../../base/refusal.ts";
import type { Broker } from "../../../broker/broker.ts";
import { unknownTopic } from "../../../broker/topic-admin.ts";
import { checkTopicName } from "../../../broker/topic-rules.ts";
import { DescribeConfigs } from "../../../protocol/messages/describe-configs.ts";
import { handler } from "../../handler.ts";
import type { View } from "../../view.ts";
import { type AnyRefusal, errorOf } from "../outcome.ts";
import { distinctBy } from "../repeats.ts";
import { brokerConfigEntries, type ConfigEntry, configDenial, RESOURCE, topicConfigEntries } from "./config-entries.ts";

export const describeConfigs = handler(
  DescribeConfigs,
  async ({ resources, includeSynonyms }, { broker, view, rights }) => ({
    // Repeats are answered once, or a small request could ask for a huge reply.
    results: distinctBy(resources, (resource) => JSON.stringify(resource)).map(
      ({ resourceType, resourceName, configurationKeys }) => {
        const entries =
          configDenial(rights, "DescribeConfigs", { resourceType, resourceName }) ??
          entriesOf(broker, view, resourceType, resourceName);
        if ("kind" in entries) return { resourceType, resourceName, ...errorOf(entries) };
        const configs = entries
          .filter(({ name }) => !configurationKeys?.length || configurationKeys.includes(name))
          .map((entry) => ({ ...entry, synonyms: includeSynonyms ? entry.synonyms : [], documentation: null }));
        return { resourceType, resourceName, configs };
      },
    ),
  }),
);

function entriesOf(broker: Broker, { nodeId, brokers }: View, type: number, name: string): ConfigEntry[] | AnyRefusal {
  if (type === RESOURCE.topic) {
    const topic = broker.topics.byName(name);
    return topic ? topicConfigEntries(topic.overrides) : (checkTopicName(name) ?? unknownTopic(name));
  }
  if (type !== RESOURCE.broker) return refuse("INVALID_REQUEST", "Only topics and the broker have configs.");
  // The empty name asks for the defaults that were set on the whole cluster while it ran.
  if (name === "") return [];
  if (name === String(nodeId)) return brokerConfigEntries(broker, nodeId);
  return refuse("INVALID_REQUEST", `${brokers.length === 1 ? "The only" : "This"} broker is ${nodeId}.`);
}
