import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { type ProxiedConnection, TcpProxy } from "../../support/tcp-proxy.ts";
import { startTarget } from "../tools/targets.ts";
import { FULL } from "../tools/tier.ts";
import { CLIENTS, type ClientName, installClients } from "./clients.ts";
import { Group } from "./group.ts";
import { targetNames } from "./matrix.ts";
import { finish, forThisTest, STEP, Topic } from "./topic.ts";

const PAIRS: [writer: ClientName, reader: ClientName][] = [
  ["confluent-kafka", "confluent-kafka"],
  ["Java", "Java"],
  // A franz-go member gives up its partitions when it cannot reach the broker, and reads again from its last commit.
  ["franz-go", "confluent-kafka 2.0.2"],
];

const PRODUCE_API_KEY = 0;

/** Swallows the answers to Produce from now on. Resolves at the first: a batch is then stored that must be sent again. */
function loseAcknowledgements(proxy: TcpProxy) {
  const producers = new Set<ProxiedConnection>();
  proxy.onRequest = (chunk, connection) => {
    if (chunk.length >= 6 && chunk.readInt16BE(4) === PRODUCE_API_KEY) producers.add(connection);
    return "forward";
  };
  return new Promise<void>((resolve) => {
    proxy.onReply = (_chunk, connection) => {
      if (!producers.has(connection)) return "forward";
      resolve();
      return "drop";
    };
  });
}

beforeAll(installClients);

describe.each(targetNames(["disk", "redis"]))("on %s", (name) => {
  const pairs = FULL || name === "disk" ? PAIRS : PAIRS.slice(0, 1);

  test.for(pairs)("an idempotent %s producer and a %s group carry on across kill -9", async ([writer, reader]) => {
    const proxy = await TcpProxy.start();
    onTestFinished(() => proxy.close());
    const target = await startTarget(name, { advertisedPort: proxy.port });
    const { server } = target;
    onTestFinished(() => target.remove());
    proxy.targetPort = server.port;

    const client = await CLIENTS[writer]();
    const topic = await Topic.create(server.bootstrap);
    const group = new Group(topic, await CLIENTS[reader]());
    const members = [await group.join(), await group.join()];
    const rebalances = members.map((member) => member.rebalances);

    // The producer never pauses, so that the kill finds writes and commits under way.
    const producer = forThisTest(client.producer(topic.place, "none"));
    const feeding = setInterval(() => topic.feed(producer, 2), 4);
    onTestFinished(() => clearInterval(feeding));
    await expect.poll(() => group.records.length, STEP).toBeGreaterThan(500);
    await loseAcknowledgements(proxy);
    await server.kill();
    proxy.forwardAll();
    const sentBeforeRestart = topic.sent.length;
    await server.start();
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
