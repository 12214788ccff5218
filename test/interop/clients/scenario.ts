import { expect } from "vitest";
import type { Client } from "./client.ts";
import { Group } from "./group.ts";
import { inKeyOrder, Topic } from "./topic.ts";

/** The everyday life of a group: a member joins, shares, hands over, and a later one resumes at the commit. */
export async function produceConsumeRebalanceCommit(client: Client, bootstrap: string) {
  const topic = await Topic.create(bootstrap);
  const group = new Group(topic, client);

  const backlog = await topic.produce(client);
  const first = await group.join();
  await group.expectToConsume(backlog);

  const second = await group.join();
  await group.expectToConsume(await topic.produce(client));

  await group.leave(first);
  await group.expectToConsume(await topic.produce(client));

  await group.leave(second);
  const missed = await topic.produce(client);
  const later = await group.join();
  await group.expectToConsume(missed);
  await group.leave(later);

  expect(inKeyOrder(later.records)).toEqual(missed);
  await topic.expectWholeLog(group.records);
}
