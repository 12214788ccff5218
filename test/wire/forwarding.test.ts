// A real broker in front of an owner that the test plays, so that the owner can stall and its link break.
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { Reservation } from "../../src/base/memory-budget.ts";
import { MIB } from "../../src/base/units.ts";
import { groupCoordinatorOf } from "../../src/broker/coordinators.ts";
import { logNameOf } from "../../src/broker/topic.ts";
import { PeerError } from "../../src/cluster/cluster.ts";
import { ErrorCode } from "../../src/protocol/error-codes.ts";
import { decodeRequest, decodeRequestHeader, encodeRequest, encodeResponse } from "../../src/protocol/framing.ts";
import { Fetch } from "../../src/protocol/messages/fetch.ts";
import { FindCoordinator } from "../../src/protocol/messages/find-coordinator.ts";
import { JoinGroup } from "../../src/protocol/messages/join-group.ts";
import { ListGroups } from "../../src/protocol/messages/list-groups.ts";
import { Metadata } from "../../src/protocol/messages/metadata.ts";
import { Produce } from "../../src/protocol/messages/produce.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { listenOnLoopback } from "../support/loopback.ts";
import { MemoryCluster } from "../support/memory-cluster.ts";
import { until } from "../support/until.ts";
import { BY_NAME, batchOf, fetchRequest, produceRequest, socketTo } from "../support/wire.ts";

const SHARED = { main: { host: "127.0.0.1", port: 9000 } };

async function frontOfOwner(
  { isShared = true, ...options } = {} as { isShared?: boolean } & Parameters<typeof embeddedBroker>[0],
) {
  const owner = { isReachable: true, frames: [] as Buffer[], socket: undefined as Socket };
  const server = createServer((socket) => {
    let left = Buffer.alloc(0);
    owner.socket = socket.on("error", () => {});
    socket.on("data", (chunk) => {
      left = Buffer.concat([left, chunk]);
      for (let end; left.length >= 4 && left.length >= (end = 4 + left.readInt32BE()); left = left.subarray(end)) {
        owner.frames.push(left.subarray(4, end));
      }
    });
  });
  const ownerPort = await listenOnLoopback(server);
  const all = new MemoryCluster();
  const cluster = Object.assign(all.join(1, SHARED), {
    async connect() {
      if (!owner.isReachable) throw new PeerError("It is out of reach.");
      const socket = connect(ownerPort, "127.0.0.1");
      await once(socket, "connect");
      return socket;
    },
  });
  const rig = await embeddedBroker({ ...options, cluster, advertisedPort: SHARED.main.port });
  onTestFinished(() => void owner.socket?.destroy());
  await rig.client.create("orders", 40);
  const other = all.join(2, isShared ? SHARED : undefined);
  const topic = rig.broker.topics.byName("orders");
  const [own, index] = [true, false].map((isMine) =>
    topic.indexes.find((at) => cluster.isMine(logNameOf(topic.id, at)) === isMine),
  );
  const groupId = topic.indexes.map(String).find((id) => groupCoordinatorOf(cluster, id).nodeId === 2);
  return {
    ...rig,
    all,
    other,
    owner,
    topic,
    own,
    index,
    groupId,
    /** The first frame of a link is its greeting. */
    request: (nth: number) => until(() => owner.frames[nth]),
    reply: (api, body) => owner.socket.write(Buffer.concat(encodeResponse(api, BY_NAME, 0, body))),
  };
}

const appended = (index: number, fields = {}) => ({
  responses: [{ name: "orders", partitionResponses: [{ index, ...fields }] }],
});

test("with addresses of their own, brokers name the owner, and open nothing of its", async () => {
  const { client, topic, own, index, groupId, other } = await frontOfOwner({ isShared: false });
  other.answer({ name: "leader-epochs" }, ({ partitions }) => partitions.map(() => 7));
  const { brokers, topics } = await client.send(Metadata, { topics: [{ name: "orders" }] });
  expect(topics[0].partitions[index].leaderEpoch).toBe(7);
  expect(brokers.map(({ nodeId, port }) => [nodeId, port])).toEqual([
    [1, 9000],
    [2, 9092],
  ]);
  expect([own, index].map((at) => topics[0].partitions[at].leaderId)).toEqual([1, 2]);
  expect([own, index].map((at) => topic.partitions.has(at))).toEqual([true, false]);
  expect((await client.send(FindCoordinator, { coordinatorKeys: [groupId] })).coordinators).toMatchObject([
    { nodeId: 2 },
  ]);
  expect((await client.produce("orders", batchOf(["a"]), { index })).error).toBe("NOT_LEADER_OR_FOLLOWER");
});

test("a client gets epoch 0 where the owner is silent, and none only where it lists a partition that is not open", async () => {
  const { client, own, index } = await frontOfOwner({ isShared: false });
  const leadersIn = async (topics) => {
    const [{ partitions }] = (await client.send(Metadata, { topics })).topics;
    return [own, index].map((at) => [partitions[at].leaderId, partitions[at].leaderEpoch]).flat();
  };
  expect(await leadersIn(null)).toEqual([1, -1, 2, 0]);
  expect(await leadersIn([{ name: "orders" }])).toEqual([1, 0, 2, 0]);
  expect(await leadersIn(null)).toEqual([1, 0, 2, 0]);
});

test("a link names the user and its address, and carries produces in their order", async () => {
  const { client, index, request, reply } = await frontOfOwner();
  const batches = ["a", "b", "c"].map((value) => batchOf([value]));
  const produced = batches.map((batch) => client.produce("orders", batch, { index }));
  expect(JSON.parse(String(await request(0)))).toEqual({
    user: { id: "admin", name: "admin" },
    clientHost: "127.0.0.1",
  });
  for (const [at, batch] of batches.entries()) {
    expect(decodeRequest(Produce, BY_NAME, await request(at + 1)).topicData[0].partitionData[0].records).toEqual(batch);
  }
  for (const baseOffset of batches.keys()) reply(Produce, appended(index, { baseOffset }));
  expect((await Promise.all(produced)).map(({ baseOffset }) => baseOffset)).toEqual([0, 1, 2]);
});

test.each(["breaks", "stalls"])("a produce whose link %s has timed out, and its connection ends", async (fault) => {
  const { client, clock, owner, index, request } = await frontOfOwner();
  const produced = client.produce("orders", batchOf(["a"]), { index });
  await request(1);
  if (fault === "breaks") owner.socket.destroy();
  else await clock.advance(30_000);
  expect((await produced).error).toBe("REQUEST_TIMED_OUT");
  await until(() => !client.connection.isOpen);
  expect(owner.frames).toHaveLength(2);
});

test("an owner out of reach fails only its own part, and ends the connection only for a producer's first batch", async () => {
  const { client, owner, own, index } = await frontOfOwner();
  owner.isReachable = false;
  const batch = (baseSequence: number) => batchOf(["a"], { producerId: 7, producerEpoch: 0, baseSequence });
  const partitionData = [own, index].map((at) => ({ index: at, records: batch(5) }));
  const { responses } = await client.send(
    Produce,
    { acks: -1, topicData: [{ name: "orders", partitionData }] },
    BY_NAME,
  );
  expect(responses[0].partitionResponses.map(({ errorCode }) => errorCode)).toEqual([
    0,
    ErrorCode.NOT_LEADER_OR_FOLLOWER,
  ]);
  expect((await client.send(ListGroups, {})).errorCode).toBe(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
  expect((await client.produce("orders", batch(0), { index })).error).toBe("NOT_LEADER_OR_FOLLOWER");
  await until(() => !client.connection.isOpen);
});

test("after a move, a batch waits for the one that is on its way to the old owner", async () => {
  const { client, broker, all, topic, index, request, reply } = await frontOfOwner();
  const batch = (baseSequence: number) => batchOf(["a"], { producerId: 7, producerEpoch: 0, baseSequence });
  const first = client.produce("orders", batch(0), { index });
  await request(1);
  all.leave(2);
  const { freeBytes } = broker.memory.requests;
  const second = client.produce("orders", batch(1), { index }).catch((error) => error.name);
  await until(() => broker.memory.requests.freeBytes < freeBytes);
  reply(Produce, appended(index, { errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER }));
  expect([(await first).error, await second]).toEqual(["NOT_LEADER_OR_FOLLOWER", "ConnectionError"]);
  expect(topic.partitions.has(index)).toBe(false);
});

test("with acks=0 there is no reply, and a refusal closes the connection", async () => {
  const { port, index, request, reply } = await frontOfOwner();
  const { write, closed } = await socketTo(port);
  const frame = encodeRequest(
    Produce,
    BY_NAME,
    { correlationId: 1, clientId: "loader" },
    produceRequest("orders", batchOf(["a"]), { index, acks: 0 }),
  );
  write(frame, frame);
  expect(decodeRequestHeader(await request(2)).clientId).toBe("loader");
  reply(Produce, appended(index));
  reply(Produce, appended(index, { errorCode: ErrorCode.CORRUPT_MESSAGE }));
  expect(await closed).toHaveLength(0);
});

test("a forwarded fetch holds no memory while parked, waits for its turn at it, and counts against the quota", async () => {
  const { client, broker, index, request, reply } = await frontOfOwner({ quotas: { fetchBytesPerSecond: 100_000 } });
  const { replies } = broker.memory;
  const wholeBytes = replies.freeBytes;
  const fetched = client.send(
    Fetch,
    fetchRequest("orders", 0, { minBytes: 1, maxWaitMs: 500 }, { partition: index }),
    BY_NAME,
  );
  await request(1);
  expect(replies.freeBytes).toBe(wholeBytes);

  const other = new Reservation(replies);
  await other.acquire(wholeBytes + MIB);
  const records = batchOf(["x".repeat(300_000)]);
  reply(Fetch, { responses: [{ topic: "orders", partitions: [{ partitionIndex: index, records }] }] });
  await until(() => replies.isAwaited);
  other.release();
  const { responses, throttleTimeMs } = await fetched;
  expect(responses[0].partitions[0].records.equals(records)).toBe(true);
  expect(throttleTimeMs).toBe(Math.ceil(records.length / 100) - 1000);
  await until(() => replies.freeBytes === wholeBytes);
});

test("a stop does not wait for a join that is parked with another broker", async () => {
  const { client, listener, groupId, request } = await frontOfOwner();
  const joined = client.send(JoinGroup, { groupId });
  await request(1);
  await listener.stop();
  expect((await joined).errorCode).toBe(ErrorCode.NOT_COORDINATOR);
});
