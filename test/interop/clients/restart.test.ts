import { beforeAll, expect, onTestFinished, test } from "vitest";
import { FULL } from "../tools/tier.ts";
import { CLIENTS, type ClientName, installClients } from "./clients.ts";
import { Group } from "./group.ts";
import { onTargets } from "./matrix.ts";
import { finish, forThisTest, STEP, Topic } from "./topic.ts";

beforeAll(installClients);

const PAIRS: { writer: ClientName; reader: ClientName }[] = [
  { writer: "confluent-kafka", reader: "confluent-kafka" },
  { writer: "Java", reader: "Java" },
  // A franz-go member gives up its partitions when a connection is refused, and reads again from its last commit.
  { writer: "franz-go", reader: "confluent-kafka 2.0.2" },
];

onTargets(["disk", "redis"], (server, target) => {
  const pairs = FULL || target === "disk" ? PAIRS : PAIRS.slice(0, 1);

  test.for(pairs)("an idempotent $writer producer and a $reader group carry on across kill -9", async (pair) => {
    const client = await CLIENTS[pair.writer]();
    const topic = await Topic.create(server().bootstrap);
    const group = new Group(topic, await CLIENTS[pair.reader]());
    const members = [await group.join(), await group.join()];
    const rebalances = members.map((member) => member.rebalances);

    // The producer never pauses, so that the kill finds writes and commits under way.
    const producer = forThisTest(client.producer(topic.place, "none"));
    const feeding = setInterval(() => topic.feed(producer, 2), 4);
    onTestFinished(() => clearInterval(feeding));
    await expect.poll(() => group.records.length, STEP).toBeGreaterThan(500);
    await server().kill();
    const sentBeforeRestart = topic.sent.length;
    await server().start();
    await expect.poll(() => group.records.length, { ...STEP, interval: 200 }).toBeGreaterThan(sentBeforeRestart);
    clearInterval(feeding);
    await finish(producer);

    await group.expectToConsume(topic.sent);
    await topic.expectWholeLog(group.records);
    expect(members.map((member) => member.rebalances)).toEqual(rebalances);

    await group.leave(members[0]);
    await group.expectToConsume(await topic.produce(client));
  });
});
