// Brokers that come and go, asked directly over the wire.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Metadata } from "../../../src/protocol/messages/metadata.ts";
import { KorvetCluster } from "../../support/korvet-cluster.ts";
import type { KorvetServer } from "../../support/korvet-server.ts";
import { batchOf, KEPT, valuesIn, wireTo } from "../../support/wire.ts";
import { RedisServer } from "../tools/redis-server.ts";

const PARTITIONS = 96;
const NOT_LEADER = "NOT_LEADER_OR_FOLLOWER";

let redis: RedisServer;
let cluster: KorvetCluster;
beforeAll(async () => {
  redis = await RedisServer.start();
  cluster = await KorvetCluster.start(redis.uri, 3);
});
afterAll(async () => {
  await cluster?.remove();
  await redis?.remove();
});

async function memberIdsAt({ env }: KorvetServer) {
  const headers = { Authorization: `Bearer ${cluster.adminToken}` };
  const reply = await fetch(`http://127.0.0.1:${env.KORVET_HTTP_PORT}/api/v1/server`, { headers });
  return (await reply.json()).members.map(({ nodeId }) => nodeId);
}

/** The third comes last: on waking, it would list all three from its old memory. */
async function untilAllKnowAll() {
  for (const server of cluster.servers) await expect.poll(() => memberIdsAt(server)).toEqual([1, 2, 3]);
}

/** The leader of each partition, by index. */
async function leadersAt(server: KorvetServer, name: string) {
  const { topics } = await (await wireTo(server.port)).send(Metadata, { topics: [{ name }] });
  return topics[0].partitions.toSorted((a, b) => a.partitionIndex - b.partitionIndex).map(({ leaderId }) => leaderId);
}

/** A new topic, and one of its partitions that broker 3 leads and has written "first" to. */
async function topicOnThird(name: string) {
  const [first, , third] = cluster.servers;
  await untilAllKnowAll();
  const client = await wireTo(third.port);
  expect((await client.create(name, PARTITIONS, KEPT)).error).toBe("NONE");
  const leaders = await leadersAt(first, name);
  const index = leaders.indexOf(3);
  expect((await client.produce(name, batchOf(["first"], PRODUCER), { index })).baseOffset).toBe(0);
  return { client, leaders, index };
}

const PRODUCER = { producerId: 7, producerEpoch: 0, baseSequence: 0 };

/** A fetch stops at the end of a segment, and each owner begins a new one. */
async function valuesAt(client, name: string, partition: number, from = 0) {
  const { error, records } = await client.fetch(name, from, {}, { partition });
  expect(error).toBe("NONE");
  const values = valuesIn(records);
  return values.length === 0 ? [] : [...values, ...(await valuesAt(client, name, partition, from + values.length))];
}

/** Writes "second" through whichever broker leads the partition now, and returns a client of that one. */
async function writeSecond(name: string, index: number) {
  const leader = cluster.withNodeId((await leadersAt(cluster.servers[0], name))[index]);
  const client = await wireTo(leader.port);
  const batch = batchOf(["second"], { ...PRODUCER, baseSequence: 1 });
  await expect.poll(() => client.produce(name, batch, { index })).toMatchObject({ error: "NONE", baseOffset: 1 });
  expect(await valuesAt(client, name, index)).toEqual(["first", "second"]);
  return client;
}

test("brokers take the lowest ids, and each knows the others", async () => {
  expect(cluster.servers.map(({ nodeId }) => nodeId)).toEqual([1, 2, 3]);
  expect(cluster.servers[1].program.stderr).toContain(`2, with 1 at ${cluster.servers[0].bootstrap}`);
  await untilAllKnowAll();
});

test.each(["kill", "terminate"] as const)(
  "after a %s, only that broker's partitions move, and come back",
  async (how) => {
    const { leaders, index } = await topicOnThird(how);
    const [first, , third] = cluster.servers;
    await third[how]();
    expect(await third.program.exited).toBe(how === "kill" ? "SIGKILL" : 0);
    await expect.poll(() => memberIdsAt(first)).toEqual([1, 2]);
    expect(await leadersAt(first, how)).toEqual(leaders.map((id) => (id === 3 ? expect.toBeOneOf([1, 2]) : id)));
    const state = how === "kill" ? "dead" : "left";
    expect(await redis.cli("HVALS", "korvet:{table:brokers}")).toContain(`"nodeId":3,"state":"${state}"`);

    const standIn = await writeSecond(how, index);
    const parked = standIn.fetch(how, 2, { minBytes: 1, maxWaitMs: 600_000 }, { partition: index });
    await third.start();
    expect(third.nodeId).toBe(3);
    expect((await parked).error).toBe(NOT_LEADER);
    expect(await leadersAt(third, how)).toEqual(leaders);
    expect((await (await wireTo(third.port)).offsetAt(how, -1, { partitionIndex: index })).offset).toBe(2);
  },
);

test("a broker that was paused neither writes nor answers from its old memory, and joins again", async () => {
  const { client, index } = await topicOnThird("paused");
  const [first, , third] = cluster.servers;
  expect((await client.fetch("paused", 0, {}, { partition: index })).highWatermark).toBe(1);
  const clients = await Promise.all([1, 2, 3, 4, 5].map(() => wireTo(third.port)));
  third.program.child.kill("SIGSTOP");
  onTestFinished(() => void third.program.child.kill("SIGCONT"));
  await expect.poll(() => memberIdsAt(first)).toEqual([1, 2]);
  await writeSecond("paused", index);

  // These wait in its sockets, so it meets them as it wakes. It may refuse them, or answer as the new owner.
  const answers = Promise.all([
    clients[0].offsetAt("paused", -1, { partitionIndex: index }),
    clients[1].fetch("paused", 1, {}, { partition: index }),
    clients[2].produce("paused", batchOf(["late"]), { index }),
    clients[3].produce("paused", batchOf(["third"], { ...PRODUCER, baseSequence: 2 }), { index }),
  ]);
  await memberIdsAt(first);
  third.program.child.kill("SIGCONT");
  const [end, fetched, late, next] = await answers;
  const offsets = [end.offset, fetched.highWatermark, late.baseOffset, next.baseOffset];
  for (const [at, { error }] of [end, fetched, late, next].entries()) {
    expect(error === "NONE" && offsets[at] >= 2 ? "current" : error).toBeOneOf(["current", NOT_LEADER]);
  }

  await untilAllKnowAll();
  const written = [...(late.error === "NONE" ? ["late"] : []), ...(next.error === "NONE" ? ["third"] : [])];
  const values = await valuesAt(clients[4], "paused", index);
  expect([...values.slice(0, 2), ...values.slice(2).sort()]).toEqual(["first", "second", ...written]);
});
