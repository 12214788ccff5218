import { CONFIG_DOCS } from "../../broker/config-docs.ts";
import { CONFIG_KEYS } from "../../broker/config-keys.ts";
import { logNameOf } from "../../broker/topic.ts";
import { resolveConfig } from "../../broker/topic-config.ts";
import { KafkaError } from "../../client/errors.ts";
import { type Extent, extentsOf } from "../../client/extents.ts";
import { outagesOf } from "../../client/outages.ts";
import { Topic } from "../../client/topic.ts";
import * as admin from "../../client/topic-admin.ts";
import type { Cluster } from "../../cluster/cluster.ts";
import { bodyOf, newRoutes, type Routes } from "../routes.ts";
import { newTopic, type TopicDetail, type TopicList, topicChange } from "../shapes/topics.ts";
import { type AsCaller, listed } from "./kafka.ts";

const TABLE = "delta.table";

export function topicRoutes(asCaller: AsCaller, placement: Pick<Cluster, "ownerOf">): Routes {
  const routes = newRoutes().basePath("/api/v1/topics");
  routes.get("/", (context) =>
    asCaller(context, async (cluster) => {
      const { total, page } = listed(context, await admin.listTopics(cluster), ({ name }) => name);
      const names = page.map(({ name }) => name);
      const extents = await extentsOf(cluster, names);
      const tables = await admin.configOfEach(cluster, names, TABLE);
      const topics = page.map(({ name, partitions }) => ({
        name,
        partitions,
        records: recordsIn(extents.get(name)),
        table: fullTableName(tables.get(name)),
      }));
      return context.json({ total, topics } satisfies TopicList);
    }),
  );
  routes.post("/", async (context) => {
    const { name, partitions, configs } = await bodyOf(context, newTopic);
    await asCaller(context, (cluster) => admin.createTopic(cluster, name, partitions, namesAndValues(configs)));
    return context.json({});
  });
  routes.get("/:topic", (context) =>
    asCaller(context, async (cluster) => {
      const topic = await Topic.open(cluster, context.req.param("topic"));
      const { name, id } = topic;
      const extent = (await extentsOf(cluster, [name])).get(name) ?? [];
      const outages = extent.includes(undefined) ? await outagesOf(topic) : undefined;
      const partitions = extent.map((range, partition) => ({
        ...(range ?? { partition, startOffset: null, endOffset: null, problem: outages?.get(partition) }),
        // Clients of the private listener see one broker.
        broker: placement.ownerOf(logNameOf(id, partition))?.nodeId ?? null,
      }));
      const configs = await configsOf(topic);
      const table = fullTableName(configs?.find((config) => config.name === TABLE)?.value);
      return context.json({ name, id, table, partitions, configs } satisfies TopicDetail);
    }),
  );
  routes.patch("/:topic", async (context) => {
    const { partitions, configs } = await bodyOf(context, topicChange);
    await asCaller(context, async (cluster) =>
      admin.alterTopic(await Topic.open(cluster, context.req.param("topic")), partitions, namesAndValues(configs)),
    );
    return context.json({});
  });
  routes.delete("/:topic", async (context) => {
    await asCaller(context, (cluster) => admin.deleteTopic(cluster, context.req.param("topic")));
    return context.json({});
  });
  return routes;
}

const namesAndValues = <T>(configs: Record<string, T> = {}): { name: string; value: T }[] =>
  Object.entries(configs).map(([name, value]) => ({ name, value }));

const fullTableName = (value: string | null | undefined): string | null =>
  resolveConfig(new Map([[TABLE, value ?? ""]])).landing?.table ?? null;

function recordsIn(extent: Extent | undefined): number | null {
  if (extent === undefined || extent.includes(undefined)) return null;
  return extent.reduce((sum, range) => sum + (range ? range.endOffset - range.startOffset : 0), 0);
}

/** With Korvet's own configs, which DescribeConfigs shows only where they are set. */
async function configsOf(topic: Topic): Promise<TopicDetail["configs"]> {
  try {
    const described = new Map((await admin.topicConfigs(topic)).map((config) => [config.name, config]));
    return [...CONFIG_KEYS].map(([name, key]) => ({
      ...(described.get(name) ?? { name, value: key.default, isDefault: true }),
      defaultValue: key.default,
      doc: key.inert ? `Has no effect. ${key.inert}.` : (CONFIG_DOCS[name] ?? null),
    }));
  } catch (error) {
    if (error instanceof KafkaError && error.error === "TOPIC_AUTHORIZATION_FAILED") return null;
    throw error;
  }
}
