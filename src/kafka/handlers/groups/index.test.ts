import { describe, expect, test } from "vitest";
import { ADMIN_RIGHTS } from "../../../../test/support/acls.ts";
import { ConsumerProtocolSubscription, encodeEmbedded } from "../../../../test/support/embedded-messages.ts";
import { ManualClock } from "../../../../test/support/manual-clock.ts";
import { MemoryTables } from "../../../../test/support/memory-tables.ts";
import { recordingLogger } from "../../../../test/support/recording-logger.ts";
import { GroupCoordinator } from "../../../groups/coordinator.ts";
import { ErrorCode } from "../../../protocol/error-codes.ts";
import { decodeRequest, decodeResponse, encodeRequest, encodeResponse } from "../../../protocol/framing.ts";
import { groupHandlers } from "./index.ts";

const ORDERS = { id: "AAAAAAAAAAAAAAAAAAAAAQ", name: "orders", partitionCount: 2 };
const MISSING = { id: "AAAAAAAAAAAAAAAAAAAAAg", name: "missing" };
const NEWEST = Math.max(...groupHandlers.map(({ api }) => api.maxVersion));
const subscribing = (...topics) => encodeEmbedded(ConsumerProtocolSubscription, 3, { topics });
const unframed = (parts) => Buffer.concat(parts).subarray(4);

/** Calls the handlers through the codec, each at its nearest version to `level`. */
function setUp(level) {
  const [clock, store] = [new ManualClock(), new MemoryTables()];
  const topics = {
    all: () => [ORDERS],
    byName: (name) => (name === ORDERS.name ? ORDERS : undefined),
    byId: (id) => (id === ORDERS.id ? ORDERS : undefined),
  };
  const groups = new GroupCoordinator({ store, clock, logger: recordingLogger(), topics, initialRebalanceDelayMs: 0 });
  const call = async (name, body) => {
    const found = groupHandlers.find(({ api }) => api.name === name);
    const { api } = found;
    const version = Math.max(api.minVersion, Math.min(level, api.maxVersion));
    const frame = unframed(
      encodeRequest(api, version, { correlationId: 1, clientId: "app" }, { groupId: "g", ...body }),
    );
    const context = {
      broker: { groups, topics },
      version,
      clientId: "app",
      clientHost: "127.0.0.1",
      rights: ADMIN_RIGHTS,
    };
    const answer = await found.handle(decodeRequest(api, version, frame), context);
    return decodeResponse(api, version, unframed(encodeResponse(api, version, 1, answer)));
  };
  const join = (fields = {}, metadata = subscribing("orders")) =>
    call("JoinGroup", {
      sessionTimeoutMs: 10_000,
      rebalanceTimeoutMs: 10_000,
      protocolType: "consumer",
      protocols: [{ name: "range", metadata }],
      ...fields,
    });
  const sync = ({ memberId, generationId }) =>
    call("SyncGroup", {
      memberId,
      generationId,
      protocolType: "consumer",
      protocolName: "range",
      assignments: [{ memberId, assignment: Buffer.from("work") }],
    });
  const commit = async ({ id, name }, fields = {}) => {
    const partitions = [{ partitionIndex: 1, committedOffset: 42, committedLeaderEpoch: 3, committedMetadata: null }];
    return (await call("OffsetCommit", { topics: [{ name, topicId: id, partitions }], ...fields })).topics[0]
      .partitions[0].errorCode;
  };
  const fetch = async ({ id, name }, partitionIndexes = [1]) => {
    const topics = [{ name, topicId: id, partitionIndexes }];
    const response = await call("OffsetFetch", { topics, groups: [{ groupId: "g", topics }] });
    return response.groups[0] ?? response;
  };
  return { call, join, sync, commit, fetch, store, clock, groups };
}

describe.each(Array.from({ length: NEWEST + 1 }, (_, level) => level))("at version %i", (level) => {
  test("a consumer joins, commits and leaves, and its group is deleted", async () => {
    const { call, join, sync, commit, fetch } = setUp(level);
    const first = await join();
    expect(first.errorCode).toBe(level >= 4 ? ErrorCode.MEMBER_ID_REQUIRED : 0);
    const { memberId } = first;
    const member = level >= 4 ? await join({ memberId }) : first;
    expect(member).toMatchObject({
      generationId: 1,
      leader: memberId,
      protocolName: "range",
      members: [{ memberId, metadata: subscribing("orders") }],
    });
    expect(await sync(member)).toMatchObject({ errorCode: 0, assignment: Buffer.from("work") });
    expect((await call("Heartbeat", member)).errorCode).toBe(0);
    expect(await commit(ORDERS, { memberId, generationIdOrMemberEpoch: 1 })).toBe(0);
    expect((await fetch(ORDERS)).topics).toMatchObject([
      {
        ...(level >= 10 ? { topicId: ORDERS.id } : { name: "orders" }),
        partitions: [
          { partitionIndex: 1, committedOffset: 42, committedLeaderEpoch: level >= 6 ? 3 : -1, metadata: "" },
        ],
      },
    ]);
    expect((await call("ListGroups", {})).groups).toEqual([
      {
        groupId: "g",
        protocolType: "consumer",
        groupState: level >= 4 ? "Stable" : "",
        groupType: level >= 5 ? "classic" : "",
      },
    ]);
    expect((await call("DescribeGroups", { groups: ["g"], includeAuthorizedOperations: true })).groups).toMatchObject([
      {
        groupState: "Stable",
        protocolData: "range",
        authorizedOperations: level >= 3 ? 3400 : -(2 ** 31),
        members: [{ memberId, clientId: "app", clientHost: "/127.0.0.1", memberAssignment: Buffer.from("work") }],
      },
    ]);
    const leave = () => call("LeaveGroup", { memberId, members: [{ memberId }] });
    expect((await leave()).errorCode).toBe(0);
    const unknown = { errorCode: ErrorCode.UNKNOWN_MEMBER_ID };
    expect(await leave()).toMatchObject(level >= 3 ? { errorCode: 0, members: [unknown] } : unknown);
    expect((await call("DeleteGroups", { groupsNames: ["g", "g"] })).results).toEqual([{ groupId: "g", errorCode: 0 }]);
  });

  test("what is missing gets this version's error", async () => {
    const { call, commit, fetch } = setUp(level);
    expect(await commit(ORDERS, { generationIdOrMemberEpoch: 1 })).toBe(
      level >= 9 ? ErrorCode.GROUP_ID_NOT_FOUND : ErrorCode.ILLEGAL_GENERATION,
    );
    expect(await commit(MISSING)).toBe(level >= 10 ? ErrorCode.UNKNOWN_TOPIC_ID : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
    expect((await fetch(MISSING)).topics[0].partitions).toMatchObject([
      { committedOffset: -1, errorCode: level >= 10 ? ErrorCode.UNKNOWN_TOPIC_ID : 0 },
    ]);
    expect((await call("DescribeGroups", { groups: ["g"] })).groups).toMatchObject([
      { groupState: "Dead", errorCode: level >= 6 ? ErrorCode.GROUP_ID_NOT_FOUND : 0 },
    ]);
  });

  test("a failed fetch never passes for no offset", async () => {
    const { fetch, store } = setUp(level);
    store.failNext("confirm", "unavailable");
    const group = await fetch(ORDERS);
    expect((level >= 2 ? group : group.topics[0].partitions[0]).errorCode).toBe(ErrorCode.COORDINATOR_NOT_AVAILABLE);
  });
});

test("JoinGroup 0 has its session timeout as its rebalance timeout", async () => {
  const { join, call, clock } = setUp(0);
  const member = await join();
  await clock.advance(9999);
  expect((await call("Heartbeat", member)).errorCode).toBe(0);
  await clock.advance(1);
  expect((await call("Heartbeat", member)).errorCode).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
});

test.each([8, 9])(
  "only from JoinGroup 9 is a restarted static leader told to skip the assignment (%i)",
  async (level) => {
    const { join, sync } = setUp(level);
    await sync(await join({ groupInstanceId: "a" }));
    const { memberId, leader, skipAssignment } = await join({ groupInstanceId: "a" });
    expect([leader === memberId, skipAssignment]).toEqual([level === 9, level === 9]);
  },
);

test("SyncGroup 5 must name the protocol", async () => {
  expect((await setUp(5).call("SyncGroup", {})).errorCode).toBe(ErrorCode.INCONSISTENT_GROUP_PROTOCOL);
});

test.each([7, 9])(
  "OffsetFetch %i calls the offsets of a moved group unstable, so that librdkafka asks again",
  async (level) => {
    const { fetch, groups } = setUp(level);
    await groups.close();
    expect(await fetch(ORDERS)).toMatchObject({
      errorCode: ErrorCode.NOT_COORDINATOR,
      topics: [{ name: "orders", partitions: [{ committedOffset: -1, errorCode: ErrorCode.UNSTABLE_OFFSET_COMMIT }] }],
    });
  },
);

test("OffsetFetch answers a repeated group or partition once", async () => {
  const { call, commit, fetch } = setUp(9);
  await commit(ORDERS);
  const all = { groupId: "g", topics: null };
  expect((await call("OffsetFetch", { groups: [all, all] })).groups).toMatchObject([
    { errorCode: 0, topics: [{ name: "orders", partitions: [{ committedOffset: 42 }] }] },
    { errorCode: ErrorCode.INVALID_REQUEST, topics: [] },
  ]);
  expect((await fetch(ORDERS, [1, 1, 1])).topics[0].partitions).toHaveLength(1);
});

test.each([
  ["the topic", subscribing("orders"), ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC],
  ["another topic", subscribing("clicks"), 0],
  ["another topic, without the fields of its version", subscribing("clicks").subarray(0, 18), 0],
  ["nothing readable", Buffer.from("?"), ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC],
])("OffsetDelete reads a subscription to %s", async (_, metadata, errorCode) => {
  const { call, join } = setUp(0);
  await join({}, metadata);
  const { topics } = await call("OffsetDelete", { topics: [{ name: "orders", partitions: [{ partitionIndex: 0 }] }] });
  expect(topics).toEqual([{ name: "orders", partitions: [{ partitionIndex: 0, errorCode }] }]);
});

test("a KIP-848 member is named by the server only at version 0, and is described", async () => {
  const joining = { rebalanceTimeoutMs: 1000, subscribedTopicNames: ["orders"], topicPartitions: [] };
  expect((await setUp(1).call("ConsumerGroupHeartbeat", joining)).errorCode).toBe(ErrorCode.INVALID_REQUEST);
  const { call } = setUp(0);
  const { memberId, memberEpoch, assignment } = await call("ConsumerGroupHeartbeat", joining);
  expect(assignment.topicPartitions).toEqual([{ topicId: ORDERS.id, partitions: [0, 1] }]);
  expect(await call("ConsumerGroupHeartbeat", { memberId, memberEpoch })).toMatchObject({
    errorCode: 0,
    assignment: null,
  });
  expect((await call("ConsumerGroupDescribe", { groupIds: ["g", "missing"] })).groups).toMatchObject([
    { groupState: "Stable", members: [{ memberId, assignment: { topicPartitions: [{ topicName: "orders" }] } }] },
    { errorCode: ErrorCode.GROUP_ID_NOT_FOUND },
  ]);
});

test.each([
  [8, ErrorCode.UNSUPPORTED_VERSION],
  [9, ErrorCode.STALE_MEMBER_EPOCH],
])("a KIP-848 member's stale commit at version %i is refused", async (level, errorCode) => {
  const { call, commit } = setUp(level);
  await call("ConsumerGroupHeartbeat", {
    memberId: "a",
    rebalanceTimeoutMs: 1000,
    subscribedTopicRegex: ".*",
    topicPartitions: [],
  });
  expect(await commit(ORDERS, { memberId: "a", generationIdOrMemberEpoch: 1 })).toBe(errorCode);
});
