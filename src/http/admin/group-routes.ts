import { deleteGroup, listGroups } from "../../client/group-admin.ts";
import { resetGroup } from "../../client/group-reset.ts";
import { groupProgress, progressOfEach } from "../../client/lag.ts";
import { selectedPartitions } from "../../client/selection.ts";
import type { Topic } from "../../client/topic.ts";
import { bodyOf, newRoutes, type Routes } from "../routes.ts";
import { type GroupDetail, type GroupList, type GroupMoves, groupReset } from "../shapes/groups.ts";
import { type AsCaller, listed } from "./kafka.ts";

export function groupRoutes(asCaller: AsCaller): Routes {
  const routes = newRoutes().basePath("/api/v1/groups");
  routes.get("/", (context) =>
    asCaller(context, async (cluster) => {
      const { total, page } = listed(context, await listGroups(cluster), ({ group }) => group);
      const types = new Map(page.map(({ group, type }) => [group, type]));
      const groups: GroupList["groups"] = [];
      for await (const { group, state, members, lag, partitions } of progressOfEach(cluster, [...types.keys()])) {
        const topics = [...new Set(partitions.map(({ topic }) => topic))];
        groups.push({ name: group, state, type: types.get(group) ?? "", members: members.length, topics, lag });
      }
      return context.json({ total, groups } satisfies GroupList);
    }),
  );
  routes.get("/:group", async (context) => {
    const name = context.req.param("group");
    const { state, lag, members, partitions } = await asCaller(context, (cluster) => groupProgress(cluster, name));
    return context.json({ name, state, lag, members, partitions } satisfies GroupDetail);
  });
  routes.post("/:group/reset", async (context) => {
    const { to, topics, partition, dryRun } = await bodyOf(context, groupReset);
    const partitionsOf = (topic: Topic): number[] => selectedPartitions(topic, "partition", partition, to);
    const moves = await asCaller(context, (cluster) =>
      resetGroup(cluster, context.req.param("group"), { to, topics, partitionsOf, dryRun, topicOption: "topics" }),
    );
    return context.json({ moves } satisfies GroupMoves);
  });
  routes.delete("/:group", async (context) => {
    await asCaller(context, (cluster) => deleteGroup(cluster, context.req.param("group")));
    return context.json({});
  });
  return routes;
}
