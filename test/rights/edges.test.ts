// Rights across several requests, and in requests that are partly allowed.
import { describe, expect, test } from "vitest";
import { THE_ADMIN } from "../../src/base/caller.ts";
import { refuse } from "../../src/base/refusal.ts";
import { KIB } from "../../src/base/units.ts";
import { filterToWire } from "../../src/protocol/acl-codes.ts";
import { allow, createAcls, creationsOf } from "../support/acls.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { SimulatedDisk } from "../support/simulated-disk.ts";
import { until } from "../support/until.ts";
import { BY_NAME, batchOf, fetchRequest, produceRequest, valuesIn } from "../support/wire.ts";
import { API } from "./rows.ts";
import { errorsIn } from "./scene.ts";

const DENIED = "TOPIC_AUTHORIZATION_FAILED";

/** The topics `open` and `secret`, and an analyst who may read the first through a group, and use any consumer group. */
async function setUp(options = {}) {
  const rig = await embeddedBroker({ auth: "sasl", ...options });
  const analyst = await rig.loginAs("analyst", "analysts");
  const [open, secret] = [await rig.client.create("open"), await rig.client.create("secret")];
  const grant = (...args: Parameters<typeof allow>) => createAcls(rig.client, allow(...args));
  await grant("Group:analysts", "Read", "Topic", "open");
  await grant("User:*", "Read", "Group", "*");
  const revoke = () => rig.client.send(API.DeleteAcls, { filters: [filterToWire({ resourceName: "open" })] });
  return { ...rig, admin: rig.client, analyst, open, secret, grant, revoke };
}

describe("a reader who loses its right", () => {
  test("gets nothing more from its fetch session, which ends", async () => {
    const { admin, analyst, revoke, grant } = await setUp();
    const { sessionId } = await analyst.send(API.Fetch, fetchRequest("open", 0, { sessionEpoch: 0 }), BY_NAME);
    const next = (sessionEpoch: number) => analyst.send(API.Fetch, { sessionId, sessionEpoch }, BY_NAME);
    expect((await next(1)).sessionId).toBe(sessionId);
    await revoke();
    await admin.produce("open", batchOf(["late"]));
    const partitions = [{ errorCode: 29, highWatermark: -1, records: Buffer.alloc(0) }];
    expect(await next(2)).toMatchObject({ sessionId: 0, responses: [{ partitions }] });
    await grant("analyst", "Read", "Topic", "open");
    expect(errorsIn(await next(3))).toEqual(["FETCH_SESSION_ID_NOT_FOUND"]);
    expect(valuesIn((await analyst.fetch("open", 0)).records)).toEqual(["late"]);
  });

  test("does not get what was read ahead for it", async () => {
    const { admin, analyst, revoke, disk } = await setUp();
    for (const letter of "abc") await admin.produce("open", batchOf([letter.repeat(600 * KIB)]));
    const reads = disk.holdReads();
    reads.release();
    await analyst.fetch("open", 0);
    await until(() => reads.count === 2);
    await revoke();
    expect(await analyst.fetch("open", 1)).toMatchObject({ error: DENIED, records: Buffer.alloc(0) });
  });

  test.each(["its ACL", "its group"])("does not get what is written while its fetch waits: %s", async (loss) => {
    const { admin, analyst, revoke, watchers, users } = await setUp();
    const waiting = analyst.fetch("open", 0, { minBytes: 1, maxWaitMs: 600_000 });
    await until(() => watchers("open") === 1);
    await (loss === "its ACL" ? revoke() : users.setMember(THE_ADMIN, "analysts", "analyst", false));
    await admin.produce("open", batchOf(["late"]));
    expect(await waiting).toMatchObject({ error: DENIED, records: Buffer.alloc(0) });
  });
});

test("a pattern finds, for each member, only the topics that its user may describe", async () => {
  const { admin, analyst, open, secret, revoke, grant, clock } = await setUp();
  const member = (client, memberId: string) => {
    const state = { memberEpoch: 0, topicPartitions: [] };
    return async () => {
      const joining = state.memberEpoch === 0 && { subscribedTopicRegex: ".*", rebalanceTimeoutMs: 1000 };
      const reply = await client.send(API.ConsumerGroupHeartbeat, { groupId: "g", memberId, ...joining, ...state });
      expect(errorsIn(reply)).toEqual([]);
      Object.assign(state, { memberEpoch: reply.memberEpoch }, reply.assignment);
      return state.topicPartitions.map(({ topicId }) => topicId);
    };
  };
  const [analystBeat, adminBeat] = [member(analyst, "analyst"), member(admin, "admin")];
  const settled = async () => {
    for (const beat of [analystBeat, adminBeat, analystBeat, adminBeat, analystBeat, adminBeat]) await beat();
    return [await analystBeat(), (await adminBeat()).length];
  };
  expect(await analystBeat()).toEqual([open.topicId]);
  expect(await settled()).toEqual([[open.topicId], 1]);
  await admin.create("secret-too");
  await clock.advance(500);
  expect(await settled()).toEqual([[open.topicId], 2]);
  await revoke();
  expect(await settled()).toEqual([[], 3]);
  await grant("analyst", "Describe", "Topic", "secret");
  expect(await settled()).toEqual([[secret.topicId], 2]);
});

test("a request that is partly allowed does that part", async () => {
  const { admin, analyst, grant } = await setUp();
  await grant("analyst", "Write", "Topic", "open");
  const names = ["secret", "open"];
  const byName = (topics) => Object.fromEntries(topics.map((topic) => [topic.name ?? topic.topic, errorsIn(topic)]));
  const partly = { secret: [DENIED], open: [] };
  const topicData = names.flatMap((name) => produceRequest(name, batchOf(["a"])).topicData);
  expect(byName((await analyst.send(API.Produce, { acks: -1, topicData }, BY_NAME)).responses)).toEqual(partly);
  const { responses } = await analyst.send(
    API.Fetch,
    { topics: names.flatMap((name) => fetchRequest(name, 0).topics) },
    BY_NAME,
  );
  expect([byName(responses), valuesIn(responses[1].partitions[0].records)]).toEqual([partly, ["a"]]);
  const topics = names.map((name) => ({ name, partitions: [{ committedOffset: 1 }] }));
  expect(byName((await analyst.send(API.OffsetCommit, { groupId: "g", topics }, 9)).topics)).toEqual(partly);
  const committed = await admin.send(API.OffsetFetch, { groupId: "g", topics: null }, 7);
  expect(committed.topics).toMatchObject([{ name: "open", partitions: [{ committedOffset: 1 }] }]);
  expect((await admin.offsetAt("secret", -1)).offset).toBe(0);
});

test("neither log dirs nor a collision names a topic to one who may not describe it", async () => {
  const { admin, analyst, grant } = await setUp();
  await admin.create("secret.one");
  await grant("analyst", "Describe", "Cluster");
  await grant("analyst", "Create", "Cluster");
  expect((await analyst.send(API.DescribeLogDirs, { topics: null })).results[0].topics).toMatchObject([
    { name: "open" },
  ]);
  expect((await analyst.create("secret_one")).errorMessage).toBe("Topic 'secret_one' collides with another topic.");
});

test("a writer cannot put records into the open transaction of another's transactional id", async () => {
  const { admin, analyst, grant } = await setUp();
  await grant("analyst", "Write", "Topic", "open");
  await grant("analyst", "Write", "TransactionalId", "mine");
  const init = (transactionalId: string) =>
    admin.send(API.InitProducerId, { transactionalId, transactionTimeoutMs: 60_000 });
  const [theirs] = [await init("theirs"), await init("mine")];
  const produce = async (client, transactionalId: string, baseSequence: number) => {
    const batch = batchOf(["a"], { ...theirs, baseSequence, isTransactional: true });
    return errorsIn(await client.send(API.Produce, { transactionalId, ...produceRequest("open", batch) }, BY_NAME));
  };
  expect(await produce(admin, "theirs", 0)).toEqual([]);
  expect(await produce(analyst, "mine", 1)).toEqual(["INVALID_PRODUCER_ID_MAPPING"]);
  expect(await produce(admin, "theirs", 1)).toEqual([]);
  expect((await admin.offsetAt("open", -1)).offset).toBe(2);
});

test("one who may alter ACLs can take over no account, and nobody can take over admin", async () => {
  const { admin, analyst, grant, users } = await setUp();
  await grant("analyst", "All", "Cluster");
  const setPassword = async (client, name: string) => {
    const upsertions = [
      { name, mechanism: 1, iterations: 4096, salt: Buffer.alloc(16), saltedPassword: Buffer.alloc(32) },
    ];
    return errorsIn(await client.send(API.AlterUserScramCredentials, { upsertions }));
  };
  expect(await setPassword(analyst, "loader")).toEqual(["CLUSTER_AUTHORIZATION_FAILED"]);
  expect(await setPassword(admin, "Admin")).toEqual(["UNACCEPTABLE_CREDENTIAL"]);
  expect(await setPassword((await embeddedBroker()).client, "loader")).toEqual(["SECURITY_DISABLED"]);
  expect([users.scramSummaries().size, users.named("analyst").isAdmin]).toEqual([0, false]);
});

test("unknown codes and too many filters are refused, and change nothing", async () => {
  const { admin, acls } = await setUp();
  const { creations } = creationsOf(allow("analyst", "Read", "Topic", "secret"));
  const every = filterToWire({});
  expect(
    errorsIn(await admin.send(API.CreateAcls, { creations: [...creations, { ...creations[0], operation: 1 }] })),
  ).toEqual(["INVALID_REQUEST"]);
  expect(errorsIn(await admin.send(API.DescribeAcls, { ...every, operation: 0 }))).toEqual(["INVALID_REQUEST"]);
  expect(errorsIn(await admin.send(API.DeleteAcls, { filters: [{ ...every, resourceTypeFilter: 99 }] }))).toEqual([
    "INVALID_REQUEST",
  ]);
  expect(errorsIn(await admin.send(API.DeleteAcls, { filters: Array(1001).fill(every) }))).toEqual([
    "POLICY_VIOLATION",
  ]);
  expect(acls.find({})).toHaveLength(2);
});

describe("a landing", () => {
  const tableFeeds = {
    objection: async (_name, { table }, { name }) =>
      table.endsWith("closed") && name !== "admin" ? refuse(DENIED, `${name} lacks MODIFY.`) : undefined,
    topicsChanged() {},
    hurry() {},
    landedOffset: () => 0,
  };
  async function landingRig(options = {}) {
    const rig = await setUp({ tableFeeds, ...options });
    await rig.grant("analyst", "AlterConfigs", "Topic", "*");
    await rig.grant("analyst", "Create", "Cluster");
    return { ...rig, ownerOf: (name: string) => rig.broker.topics.byName(name).landingOwner?.name };
  }

  test("needs Read on the topic and the right to the table, to begin or to change", async () => {
    const { admin, analyst, ownerOf } = await landingRig();
    const needsRead = { error: DENIED, errorMessage: expect.stringContaining("not allowed Read on topic") };
    const needsTable = { error: DENIED, errorMessage: "analyst lacks MODIFY." };
    expect(await analyst.configure("secret", { "delta.table": "copy" })).toMatchObject(needsRead);
    expect(await analyst.create("new", 1, { "delta.table": "copy" })).toMatchObject(needsRead);
    expect(await analyst.configure("open", { "delta.table": "closed" })).toMatchObject(needsTable);
    await admin.configure("open", { "delta.table": "closed", "delta.flush.ms": 5000 });
    for (const value of [2000, null])
      expect(await analyst.configure("open", { "delta.flush.ms": value })).toMatchObject(needsTable);
    expect([ownerOf("open"), ownerOf("secret")]).toEqual(["admin", undefined]);
    await admin.configure("secret", { "delta.table": "taken" });
    expect((await analyst.configure("open", { "delta.table": "taken" })).errorMessage).toMatch(
      /^Another topic already feeds/,
    );
  });

  test("belongs to the last who set a delta config, through other changes and a restart", async () => {
    const disk = new SimulatedDisk();
    const { admin, analyst, ownerOf, users } = await landingRig({ disk });
    await admin.configure("open", { "delta.table": "copy" });
    await analyst.configure("open", { "delta.table": "copy" }, true);
    expect(ownerOf("open")).toBe("admin");
    await analyst.configure("open", { "delta.table": "copy" });
    expect(ownerOf("open")).toBe("analyst");

    await admin.configure("open", { "retention.ms": 1 });
    await admin.send(API.CreatePartitions, { topics: [{ name: "open", count: 2, assignments: null }] });
    const configs = [{ name: "delta.table", value: "copy" }];
    expect(
      errorsIn(await admin.send(API.AlterConfigs, { resources: [{ resourceType: 2, resourceName: "open", configs }] })),
    ).toEqual([]);
    disk.killProcess();
    const { broker, client } = await embeddedBroker({ disk, tableFeeds });
    const topic = broker.topics.byName("open");
    expect([topic.partitionCount, topic.landingOwner]).toEqual([2, { id: users.named("analyst").id, name: "analyst" }]);
    await client.configure("open", { "delta.table": null });
    expect(topic.landingOwner).toBeUndefined();
  });
});
