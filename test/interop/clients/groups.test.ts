import { beforeAll, expect, test } from "vitest";
import { FULL } from "../tools/tier.ts";
import { CLIENT_NAMES, CLIENTS, type ClientName, installClients } from "./clients.ts";
import { Group } from "./group.ts";
import { onTargets } from "./matrix.ts";
import { produceConsumeRebalanceCommit } from "./scenario.ts";
import { Topic } from "./topic.ts";

beforeAll(installClients);

onTargets(["disk", "redis"], (server, target) => {
  const names: ClientName[] = FULL || target === "disk" ? CLIENT_NAMES : ["confluent-kafka", "franz-go"];

  test.for(names)("%s produces, consumes in a group, rebalances and commits", async (name) => {
    await produceConsumeRebalanceCommit(await CLIENTS[name](), server().bootstrap);
  });
});

onTargets(["disk"], (server) => {
  const names: ClientName[] = ["Java", "confluent-kafka", "confluent-kafka 2.0.2"];

  test.for(names)("%s gives up only the partitions that move in a cooperative rebalance", async (name) => {
    const topic = await Topic.create(server().bootstrap);
    const group = new Group(topic, await CLIENTS[name]());
    const producer = await CLIENTS["franz-go"]();
    const first = await group.join({ isCooperative: true });
    await group.expectToConsume(await topic.produce(producer));

    const second = await group.join({ isCooperative: true });
    const moved = second.partitions;
    await group.expectToConsume(await topic.produce(producer));
    await group.leave(second);
    await group.expectToConsume(await topic.produce(producer));

    const revoked = first.rebalances.flatMap(({ kind, partitions }) => (kind === "revoked" ? partitions : []));
    expect(revoked.sort((a, b) => a - b)).toEqual(moved);
    await topic.expectWholeLog(group.records);
  });

  test.for(names)("%s restarts a static member without a rebalance, and fences its double", async (name) => {
    const topic = await Topic.create(server().bootstrap);
    const group = new Group(topic, await CLIENTS[name]());
    const producer = await CLIENTS["franz-go"]();
    // The first to join leads the group, and a leader's return is the harder case (KIP-814).
    const leader = await group.join({ instanceId: "restarts" });
    const bystander = await group.join({ instanceId: "stays" });
    await group.expectToConsume(await topic.produce(producer));
    const { partitions } = leader;
    const { rebalances } = bystander;

    await leader.program.stop("SIGKILL");
    const missed = await topic.produce(producer);
    const restarted = await group.join({ instanceId: "restarts" });
    await group.expectToConsume(missed);
    expect(restarted.partitions).toEqual(partitions);

    const double = await group.join({ instanceId: "restarts" });
    await group.expectToConsume(await topic.produce(producer));
    expect(double.partitions).toEqual(partitions);
    expect(restarted.program.stderr).toMatch(/fenced/i);

    expect(bystander.rebalances).toEqual(rebalances);
    await topic.expectWholeLog(group.records);
  });
});
