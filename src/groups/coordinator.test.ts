import { describe, expect, test } from "vitest";
import { ManualClock } from "../../test/support/manual-clock.ts";
import { MemoryTables } from "../../test/support/memory-tables.ts";
import { recordingLogger } from "../../test/support/recording-logger.ts";
import { shardIndexOf } from "../store/shards.ts";
import { GroupCoordinator } from "./coordinator.ts";
import * as limits from "./limits.ts";

const SESSION_MS = 10_000;
const REBALANCE_MS = 60_000;
const OUTSIDER = { memberId: "", generation: -1 };
const READS_ORDERS = Buffer.from("\0\0\0\0\0\x01\0\x06orders");
const protocols = (...names) => names.map((name) => ({ name, metadata: READS_ORDERS }));

/** A coordinator, and the requests of group "g" with defaults filled in. A member is the outcome of its join. */
function setUp(initialRebalanceDelayMs = 0) {
  const [clock, store, logger] = [new ManualClock(), new MemoryTables(), recordingLogger()];
  const known = [
    { id: "id-1", name: "orders", partitionCount: 3 },
    { id: "id-2", name: "clicks", partitionCount: 1 },
  ];
  const topics = { byName: (name) => known.find((t) => t.name === name), byId: (id) => known.find((t) => t.id === id) };
  const start = () => new GroupCoordinator({ store, clock, logger, topics, initialRebalanceDelayMs });
  const claim = ({ memberId, generation, instanceId = null, groupId = "g" }) => ({
    groupId,
    memberId,
    generation,
    instanceId,
  });
  const rig = {
    clock,
    store,
    logger,
    known,
    start,
    groups: start(),
    restart: async () => {
      await rig.groups.close();
      rig.groups = start();
    },
    join: (fields = {}) =>
      rig.groups.join({
        groupId: "g",
        memberId: "",
        instanceId: null,
        clientId: "app",
        clientHost: "127.0.0.1",
        sessionTimeoutMs: SESSION_MS,
        rebalanceTimeoutMs: REBALANCE_MS,
        protocolType: "consumer",
        protocols: protocols("range"),
        requiresMemberId: false,
        canSkipAssignment: true,
        ...fields,
      }),
    sync: (member, assignments = [], fields = {}) =>
      rig.groups.sync({ ...claim(member), protocolType: null, protocolName: null, assignments, ...fields }),
    assigned: async (member) => String((await rig.sync(member)).assignment),
    heartbeat: (member) => rig.groups.heartbeat(claim(member)),
    leave: async (...members) =>
      (await rig.groups.leave({ groupId: "g", members: members.map(claim) })).members.map((m) => m.error),
    commit: async (member, offset, { name = "orders", ...fields } = {}) => {
      const partitions = [{ partition: 0, offset, leaderEpoch: -1, metadata: "", ...fields }];
      return (await rig.groups.commitOffsets({ ...claim(member), topics: [{ name, partitions }] }))[0].partitions[0]
        .error;
    },
    committed: async (name = "orders", groupId = "g") => {
      const { error, topics } = await rig.groups.fetchOffsets({ groupId, topics: [{ name, partitions: [0] }] });
      return error === "NONE" ? topics[0].partitions[0].offset : error;
    },
    deleteOffset: async (name) => {
      const outcome = await rig.groups.deleteOffsets({
        groupId: "g",
        topics: [{ name, partitions: [0] }],
      });
      return outcome.topics[0]?.partitions[0].error ?? outcome.error;
    },
    state: async () => (await rig.groups.describe("g")).state,
    /** Joins members until they are all in one generation. The first leads. */
    gather: async (first = {}, ...others) => {
      const alone = await rig.join(first);
      if (others.length === 0) return [alone];
      const joins = others.map((fields) => rig.join(fields));
      return Promise.all([rig.join({ ...first, memberId: alone.memberId }), ...joins]);
    },
    /** A stable group, whose member `n` is assigned "part-n". */
    stable: async (...profiles) => {
      const members = await rig.gather(...profiles);
      await rig.sync(
        members[0],
        members.map(({ memberId }, n) => ({ memberId, assignment: Buffer.from(`part-${n}`) })),
      );
      for (const member of members) await rig.sync(member);
      return members;
    },
    isParked: async (request) => {
      let parked = true;
      void request.then(() => (parked = false));
      for (let turn = 0; turn < 5; turn++) await clock.advance(0);
      return parked;
    },
    heartbeatFor: async (durationMs, ...members) => {
      for (let ms = 0; ms < durationMs; ms += 5000) {
        for (const member of members) await rig.heartbeat(member);
        await clock.advance(5000);
      }
    },
  };
  return rig;
}

describe("joining", () => {
  test("a new member is given its id first, and leads a group of one", async () => {
    const { join } = setUp();
    const { error, memberId } = await join({ requiresMemberId: true });
    expect([error, memberId]).toEqual(["MEMBER_ID_REQUIRED", expect.stringMatching(/^app-[0-9a-f-]{36}$/)]);
    expect(await join({ memberId })).toEqual({
      error: "NONE",
      memberId,
      generation: 1,
      protocolType: "consumer",
      protocolName: "range",
      leaderId: memberId,
      skipAssignment: false,
      members: [{ memberId, instanceId: null, metadata: READS_ORDERS }],
    });
  });

  test("a pending member holds up a rebalance until its session ends", async () => {
    const { stable, join, isParked, clock } = setUp();
    const [leader] = await stable();
    const pending = await join({ requiresMemberId: true });
    const rejoin = join({ memberId: leader.memberId });
    await clock.advance(SESSION_MS - 1);
    expect(await isParked(rejoin)).toBe(true);
    await clock.advance(1);
    expect((await rejoin).generation).toBe(2);
    expect((await join({ memberId: pending.memberId })).error).toBe("UNKNOWN_MEMBER_ID");
  });

  test.each([
    [REBALANCE_MS, 6000],
    [4000, 4000],
  ])("a late member extends the initial delay, within a rebalance timeout of %i", async (rebalanceTimeoutMs, endMs) => {
    const { join, isParked, clock } = setUp(3000);
    const first = join({ rebalanceTimeoutMs });
    await isParked(first);
    await clock.advance(2000);
    const second = join({ rebalanceTimeoutMs });
    await clock.advance(endMs - 2001);
    expect(await isParked(first)).toBe(true);
    await clock.advance(1);
    expect(await first).toMatchObject({ generation: 1, members: { length: 2 } });
    expect(await second).toMatchObject({ generation: 1, members: [] });
  });

  test("members vote among the protocols that all support", async () => {
    const lists = [
      ["own", "range", "sticky"],
      ["sticky", "sticky", "range"],
      ["__proto__", "sticky", "range"],
    ];
    const [leader] = await setUp().gather(...lists.map((names) => ({ protocols: protocols(...names) })));
    expect(leader.protocolName).toBe("sticky");
  });

  test.each([
    ["INVALID_GROUP_ID", { groupId: "" }],
    ["INVALID_GROUP_ID", { groupId: "é".repeat(limits.MAX_GROUP_ID_BYTES / 2 + 1) }],
    ["INVALID_SESSION_TIMEOUT", { sessionTimeoutMs: 5999 }],
    ["INVALID_SESSION_TIMEOUT", { sessionTimeoutMs: 1_800_001 }],
    ["UNKNOWN_MEMBER_ID", { memberId: "stranger" }],
    ["UNKNOWN_MEMBER_ID", { groupId: "other", memberId: "stranger" }],
    ["INCONSISTENT_GROUP_PROTOCOL", { protocolType: "connect" }],
    ["INCONSISTENT_GROUP_PROTOCOL", { protocols: protocols("sticky") }],
    ["INCONSISTENT_GROUP_PROTOCOL", { groupId: "other", protocols: [] }],
    ["INCONSISTENT_GROUP_PROTOCOL", { groupId: "other", protocolType: "" }],
    ["MESSAGE_TOO_LARGE", { protocolType: "t".repeat(limits.MAX_PROTOCOL_TYPE_BYTES + 1) }],
    ["MESSAGE_TOO_LARGE", { protocols: protocols(...Array(limits.MAX_MEMBER_PROTOCOLS + 1).fill("range")) }],
    ["MESSAGE_TOO_LARGE", { protocols: [{ name: "range", metadata: Buffer.alloc(limits.MAX_MEMBER_BYTES) }] }],
  ])("a bad join gets %s and changes nothing (%#)", async (error, fields) => {
    const { stable, join, groups } = setUp();
    await stable();
    expect((await join(fields)).error).toBe(error);
    expect((await groups.list()).groups).toMatchObject([{ groupId: "g", state: "Stable" }]);
  });

  test("a group fills up, counting pending members, and still rebalances", async () => {
    const { join, stable, state } = setUp();
    await join({ requiresMemberId: true, groupId: "pending" });
    await Promise.all(
      Array.from({ length: limits.MAX_GROUP_MEMBERS - 1 }, () => join({ requiresMemberId: true, groupId: "pending" })),
    );
    expect((await join({ groupId: "pending" })).error).toBe("GROUP_MAX_SIZE_REACHED");
    const members = await stable(...Array(limits.MAX_GROUP_MEMBERS).fill({}));
    expect([members[0].members.length, await state()]).toEqual([limits.MAX_GROUP_MEMBERS, "Stable"]);
    expect((await join()).error).toBe("GROUP_MAX_SIZE_REACHED");
  });

  test("a group's metadata is bounded as a whole", async () => {
    const { join } = setUp();
    const large = { protocols: [{ name: "range", metadata: Buffer.alloc(limits.MAX_MEMBER_BYTES - 100) }] };
    for (let n = 0; n < limits.MAX_GROUP_BYTES / limits.MAX_MEMBER_BYTES; n++) void join(large);
    expect((await join(large)).error).toBe("GROUP_MAX_SIZE_REACHED");
  });

  test("what is kept does not share memory with the request", async () => {
    const { join, sync, groups } = setUp();
    const frame = Buffer.from("metawork");
    const member = await join({ protocols: [{ name: "range", metadata: frame.subarray(0, 4) }] });
    await sync(member, [{ memberId: member.memberId, assignment: frame.subarray(4) }]);
    frame.fill(0);
    const [{ metadata, assignment }] = (await groups.describe("g")).members;
    expect([String(metadata), String(assignment)]).toEqual(["meta", "work"]);
    expect([metadata.buffer.byteLength, assignment.buffer.byteLength]).toEqual([4, 4]);
  });
});

describe("rebalancing", () => {
  test("a follower's sync waits until the leader's assignment is stored", async () => {
    const { gather, sync, isParked, store, commit, assigned } = setUp();
    const [leader, follower] = await gather({}, {});
    expect(await commit(follower, 1)).toBe("REBALANCE_IN_PROGRESS");
    const waiting = sync(follower);
    const release = store.holdCommits();
    void sync(leader, [{ memberId: follower.memberId, assignment: Buffer.from("all") }]);
    expect(await isParked(waiting)).toBe(true);
    release();
    expect(await waiting).toEqual({
      error: "NONE",
      protocolType: "consumer",
      protocolName: "range",
      assignment: Buffer.from("all"),
    });
    expect(await assigned(leader)).toBe("");
  });

  test("a sync is checked", async () => {
    const { gather, sync } = setUp();
    const [leader] = await gather();
    const huge = [{ memberId: leader.memberId, assignment: Buffer.alloc(limits.MAX_ASSIGNMENT_BYTES + 1) }];
    expect((await sync({ ...leader, generation: 7 })).error).toBe("ILLEGAL_GENERATION");
    expect((await sync({ ...leader, memberId: "x" })).error).toBe("UNKNOWN_MEMBER_ID");
    expect((await sync(leader, [], { protocolName: "sticky" })).error).toBe("INCONSISTENT_GROUP_PROTOCOL");
    expect((await sync(leader, huge)).error).toBe("MESSAGE_TOO_LARGE");
  });

  test("a cooperative member commits while preparing, and its changed metadata starts the second round", async () => {
    const { stable, join, heartbeat, commit, state } = setUp();
    const [leader, follower] = await stable({}, {});
    expect(await join({ memberId: follower.memberId })).toMatchObject({ generation: follower.generation });
    expect(await state()).toBe("Stable");
    const revoked = join({
      memberId: follower.memberId,
      protocols: [{ name: "range", metadata: Buffer.from("less") }],
    });
    expect(await heartbeat(leader)).toBe("REBALANCE_IN_PROGRESS");
    expect(await commit(leader, 5)).toBe("NONE");
    const next = await join({ memberId: leader.memberId });
    expect(next.members.map(({ metadata }) => String(metadata))).toEqual([String(READS_ORDERS), "less"]);
    expect((await revoked).generation).toBe(leader.generation + 1);
    expect(await heartbeat(leader)).toBe("ILLEGAL_GENERATION");
  });

  test("heartbeats and commits keep a session; silence ends it", async () => {
    const { stable, clock, heartbeat, commit, store } = setUp();
    const [beating, committing, silent] = await stable({}, {}, {});
    await clock.advance(SESSION_MS - 1);
    const commits = store.commits.length;
    expect([await heartbeat(beating), store.commits.length]).toEqual(["NONE", commits]);
    await commit(committing, 1);
    await clock.advance(1);
    expect(await Promise.all([beating, committing, silent].map(heartbeat))).toEqual([
      "REBALANCE_IN_PROGRESS",
      "REBALANCE_IN_PROGRESS",
      "UNKNOWN_MEMBER_ID",
    ]);
  });

  test("a heartbeat that waits behind a slow write still counts", async () => {
    const { stable, clock, heartbeat, commit, store } = setUp();
    const [a, b] = await stable({}, {});
    const release = store.holdCommits();
    void commit(a, 1);
    void heartbeat(a);
    void heartbeat(b);
    await clock.advance(SESSION_MS);
    release();
    expect(await heartbeat(b)).toBe("NONE");
  });

  test("a member that heartbeats but does not join is dropped at the rebalance timeout", async () => {
    const { stable, join, heartbeatFor, heartbeat } = setUp();
    const [stuck, follower] = await stable({}, {});
    const joins = [join(), join({ memberId: follower.memberId })];
    await heartbeatFor(REBALANCE_MS, stuck);
    expect((await Promise.all(joins))[1]).toMatchObject({ leaderId: follower.memberId, members: { length: 2 } });
    expect(await heartbeat(stuck)).toBe("UNKNOWN_MEMBER_ID");
  });

  test("a leader that heartbeats but does not sync is dropped, and parked syncs are sent to join", async () => {
    const { gather, sync, heartbeatFor, heartbeat } = setUp();
    const [leader, follower] = await gather({}, {});
    const waiting = sync(follower);
    await heartbeatFor(REBALANCE_MS, leader);
    expect((await waiting).error).toBe("REBALANCE_IN_PROGRESS");
    expect([await heartbeat(leader), await heartbeat(follower)]).toEqual([
      "UNKNOWN_MEMBER_ID",
      "REBALANCE_IN_PROGRESS",
    ]);
  });

  test("a first join is parked for five minutes at most", async () => {
    const { stable, join, heartbeatFor } = setUp();
    const [stuck] = await stable({ rebalanceTimeoutMs: 3_600_000 });
    const waiting = join();
    await heartbeatFor(limits.NEW_MEMBER_TIMEOUT_MS, stuck);
    expect(await waiting).toMatchObject({ error: "UNKNOWN_MEMBER_ID", memberId: "" });
  });

  test("a batch of leavers is answered one by one", async () => {
    const { stable, leave, groups } = setUp();
    const [a, , , d] = await stable({}, { instanceId: "b" }, { instanceId: "c" }, {});
    expect(await leave(a, a, { memberId: "", instanceId: "b" }, { memberId: "old", instanceId: "c" })).toEqual([
      "NONE",
      "UNKNOWN_MEMBER_ID",
      "NONE",
      "FENCED_INSTANCE_ID",
    ]);
    expect(await groups.describe("g")).toMatchObject({
      state: "PreparingRebalance",
      protocolName: "",
      members: [
        { instanceId: "c" },
        { memberId: d.memberId, metadata: Buffer.alloc(0), assignment: Buffer.from("part-3") },
      ],
    });
  });
});

describe("static members", () => {
  test("one that restarts keeps its assignment without a rebalance, and fences its former self for good", async () => {
    const rig = setUp();
    const [leader, old] = await rig.stable({}, { instanceId: "b" });
    const next = await rig.join({ instanceId: "b", requiresMemberId: true });
    expect(next).toMatchObject({ error: "NONE", generation: old.generation, skipAssignment: false });
    expect(rig.store.commits.at(-1).changes.map(({ key }) => key)).toEqual(["member/1/g"]);
    await rig.restart();
    expect([await rig.assigned(next), await rig.heartbeat(leader)]).toEqual(["part-1", "NONE"]);
    expect(await rig.heartbeat({ ...old, instanceId: "b" })).toBe("FENCED_INSTANCE_ID");
    expect(await rig.commit({ ...old, instanceId: "b" }, 1)).toBe("FENCED_INSTANCE_ID");
  });

  test("a restarted leader skips the assignment, or is not told that it leads", async () => {
    const { stable, join } = setUp();
    await stable({ instanceId: "a" }, {});
    const told = await join({ instanceId: "a" });
    expect(told).toMatchObject({ leaderId: told.memberId, skipAssignment: true, members: { length: 2 } });
    expect(await join({ instanceId: "a", canSkipAssignment: false })).toMatchObject({
      leaderId: told.memberId,
      skipAssignment: false,
      members: [],
    });
  });

  test("one that restarts before it has synced causes no rebalance later", async () => {
    const { gather, sync, join, heartbeatFor, state } = setUp();
    const [leader] = await gather({}, { instanceId: "b" });
    await sync(leader);
    await heartbeatFor(REBALANCE_MS, leader, await join({ instanceId: "b" }));
    expect(await state()).toBe("Stable");
  });

  test("one that changes the elected protocol causes a rebalance", async () => {
    const { stable, join } = setUp();
    await stable({ instanceId: "a", protocols: protocols("range", "sticky") });
    expect(await join({ instanceId: "a", protocols: protocols("sticky") })).toMatchObject({
      generation: 2,
      protocolName: "sticky",
    });
  });

  test("a twin fences a parked join", async () => {
    const { stable, join } = setUp();
    await stable();
    const first = join({ instanceId: "b" });
    void join({ instanceId: "b" });
    expect((await first).error).toBe("FENCED_INSTANCE_ID");
  });

  test("one that misses a rebalance keeps its place, but not the lead", async () => {
    const { stable, join, isParked, clock } = setUp();
    await stable({ instanceId: "a", sessionTimeoutMs: 2 * REBALANCE_MS });
    const waiting = join();
    await isParked(waiting);
    await clock.advance(REBALANCE_MS);
    expect((await waiting).members.map(({ instanceId }) => instanceId)).toEqual(["a", null]);
  });
});

describe("offsets", () => {
  test("a simple commit writes only its key, and comes back whole after a restart", async () => {
    const rig = setUp();
    await rig.commit(OUTSIDER, 2 ** 40, { partition: 2, leaderEpoch: 4, metadata: "née" });
    expect(rig.store.commits.flatMap(({ changes }) => changes.map(({ key }) => key))).toEqual(["offset/id-1/2/g"]);
    await rig.restart();
    expect((await rig.groups.fetchOffsets({ groupId: "g", topics: null })).topics).toEqual([
      {
        id: "id-1",
        name: "orders",
        partitions: [{ partition: 2, offset: 2 ** 40, leaderEpoch: 4, metadata: "née", error: "NONE" }],
      },
    ]);
    expect(await rig.committed()).toBe(-1);
  });

  test.each(["", "a/0/b", "__proto__", "\0\n", "é".repeat(limits.MAX_GROUP_ID_BYTES / 2)])(
    "odd group id %# is kept as it is",
    async (groupId) => {
      const rig = setUp();
      await rig.commit({ ...OUTSIDER, groupId }, 9);
      await rig.restart();
      expect(await rig.committed("orders", groupId)).toBe(9);
    },
  );

  test("a refused commit stores nothing", async () => {
    const { commit, stable, committed } = setUp();
    expect(await commit({ memberId: "m", generation: 1 }, 1)).toBe("GROUP_ID_NOT_FOUND");
    const [member] = await stable();
    expect(await commit(OUTSIDER, 1)).toBe("UNKNOWN_MEMBER_ID");
    expect(await commit({ ...member, generation: 0 }, 1)).toBe("ILLEGAL_GENERATION");
    expect(await commit(OUTSIDER, 1, { name: "nothing" })).toBe("UNKNOWN_TOPIC_OR_PARTITION");
    expect(await commit(member, 1, { partition: 3 })).toBe("UNKNOWN_TOPIC_OR_PARTITION");
    expect(await commit(member, 1, { partition: -1 })).toBe("UNKNOWN_TOPIC_OR_PARTITION");
    expect(await commit(member, 1, { metadata: "m".repeat(4097) })).toBe("OFFSET_METADATA_TOO_LARGE");
    expect(await committed()).toBe(-1);
    expect(await commit(member, 1, { metadata: "m".repeat(4096) })).toBe("NONE");
  });

  test("a recreated topic inherits nothing, and forgetting the old one frees its keys", async () => {
    const rig = setUp();
    await rig.commit(OUTSIDER, 5);
    await rig.commit(OUTSIDER, 6, { name: "clicks" });
    rig.known[0] = { id: "id-3", name: "orders", partitionCount: 3 };
    expect(await rig.committed()).toBe(-1);
    expect((await rig.groups.fetchOffsets({ groupId: "g", topics: null })).topics).toMatchObject([{ name: "clicks" }]);
    await rig.restart();
    await rig.groups.forgetTopic("id-1");
    expect(rig.store.keys()).toEqual(["offset/id-2/0/g"]);
  });

  test("only the offsets of topics that no member reads can be deleted", async () => {
    const { deleteOffset, stable, commit, committed, leave } = setUp();
    expect(await deleteOffset("orders")).toBe("GROUP_ID_NOT_FOUND");
    const [member] = await stable();
    await commit(member, 5);
    await commit(member, 6, { name: "clicks" });
    expect(await deleteOffset("orders")).toBe("GROUP_SUBSCRIBED_TO_TOPIC");
    expect(await deleteOffset("clicks")).toBe("NONE");
    expect([await committed(), await committed("clicks")]).toEqual([5, -1]);
    await leave(member);
    for (let length = 0; length < READS_ORDERS.length; length++) {
      const [unreadable] = await stable({ protocols: [{ name: "range", metadata: READS_ORDERS.subarray(0, length) }] });
      expect(await deleteOffset("clicks")).toBe("GROUP_SUBSCRIBED_TO_TOPIC");
      await leave(unreadable);
    }
    await stable({ protocolType: "connect" });
    expect(await deleteOffset("clicks")).toBe("NON_EMPTY_GROUP");
  });
});

describe("administration", () => {
  test("lists filter by state and type, in any letter case", async () => {
    const { stable, commit, groups } = setUp();
    await stable();
    await commit({ ...OUTSIDER, groupId: "simple" }, 1);
    expect((await groups.list({ states: ["EMPTY"], types: ["Classic"] })).groups).toEqual([
      { groupId: "simple", type: "classic", state: "Empty", protocolType: "" },
    ]);
    expect((await groups.list({ types: ["consumer"] })).groups).toEqual([]);
    expect((await groups.list()).groups).toHaveLength(2);
  });

  test("only an empty group is deleted, and its offsets go with it", async () => {
    const { stable, commit, groups, leave, store, state, committed } = setUp();
    const [member] = await stable();
    await commit(member, 1);
    expect(await groups.delete("g")).toBe("NON_EMPTY_GROUP");
    await leave(member);
    expect([await groups.delete("g"), await groups.delete("g")]).toEqual(["NONE", "GROUP_ID_NOT_FOUND"]);
    expect([store.keys(), await state(), await committed()]).toEqual([[], "Dead", -1]);
  });

  test.each([
    [false, "Dead", []],
    [true, "Empty", ["group/g", "offset/id-1/0/g"]],
  ])("an empty group stays only if it has offsets (%s)", async (hasOffsets, state, keys) => {
    const rig = setUp();
    const [member] = await rig.stable();
    if (hasOffsets) await rig.commit(member, 1);
    await rig.leave(member);
    await rig.restart();
    expect(await rig.state()).toBe("Empty");
    await rig.clock.advance(limits.IDLE_GROUP_TIMEOUT_MS);
    expect([await rig.state(), rig.store.keys()]).toEqual([state, keys]);
  });

  test("a full shard takes no new group, and serves those it has", async () => {
    const { store, commit, join } = setUp();
    const offset = '{"offset":1,"leaderEpoch":-1,"metadata":"","committedAtMs":0}';
    const records = store.records(`groups-${shardIndexOf("g")}`);
    for (let n = 1; n < limits.MAX_GROUPS_PER_SHARD; n++) records.set(`offset/id-1/0/old-${n}`, offset);
    const groupId = Array.from({ length: 200 }, (_, n) => `new-${n}`).find(
      (id) => shardIndexOf(id) === shardIndexOf("g"),
    );
    expect([await commit(OUTSIDER, 1), await commit(OUTSIDER, 2)]).toEqual(["NONE", "NONE"]);
    expect(await commit({ ...OUTSIDER, groupId }, 1)).toBe("POLICY_VIOLATION");
    expect((await join({ groupId })).error).toBe("POLICY_VIOLATION");
  });
});

describe("restarts and store faults", () => {
  test("the stored format stays readable", async () => {
    const { store, assigned, committed } = setUp();
    store
      .records("groups-5")
      .set(
        "group/g",
        '{"kind":"classic","generation":7,"protocolType":"consumer","protocolName":"range","leaderId":"m","sinceMs":1}',
      )
      .set(
        "member/0/g",
        '{"id":"m","instanceId":null,"clientId":"app","clientHost":"127.0.0.1","sessionTimeoutMs":6000,"rebalanceTimeoutMs":6000,"protocols":[{"name":"range","metadata":"AA=="}],"assignment":"d29yaw=="}',
      )
      .set("offset/id-1/0/g", '{"offset":42,"leaderEpoch":3,"metadata":"","committedAtMs":1}');
    expect([await assigned({ memberId: "m", generation: 7 }), await committed()]).toEqual(["work", 42]);
    expect(store.claims).toHaveLength(1);
  });

  test("a stable group carries on, and a member that does not come back expires", async () => {
    const rig = setUp();
    const [a, b] = await rig.stable({}, {});
    const before = await rig.groups.describe("g");
    await rig.restart();
    await rig.clock.advance(10 * SESSION_MS);
    expect(await rig.groups.describe("g")).toEqual(before);
    expect(await rig.commit(a, 3)).toBe("NONE");
    await rig.heartbeatFor(SESSION_MS, a);
    expect([await rig.heartbeat(a), await rig.heartbeat(b)]).toEqual(["REBALANCE_IN_PROGRESS", "UNKNOWN_MEMBER_ID"]);
    await rig.sync(await rig.join({ memberId: a.memberId }));
    expect(rig.store.keys()).toEqual(["group/g", "member/0/g", "offset/id-1/0/g"]);
  });

  test("closing answers parked requests, waits for the write under way and leaves no timer", async () => {
    const { stable, join, commit, isParked, store, groups, clock, heartbeat } = setUp();
    const [member] = await stable();
    const release = store.holdCommits();
    const [parked, writing, queued] = [join(), commit(member, 1), commit(member, 2)];
    await isParked(writing);
    const closing = groups.close();
    expect((await parked).error).toBe("NOT_COORDINATOR");
    expect(await isParked(closing)).toBe(true);
    release();
    await closing;
    expect([await writing, await queued, await heartbeat(member)]).toEqual([
      "NONE",
      "NOT_COORDINATOR",
      "NOT_COORDINATOR",
    ]);
    await clock.advance(3_600_000);
    expect(store.commits).toHaveLength(2);
  });

  test.each([
    ["unavailable", false, "COORDINATOR_NOT_AVAILABLE", 1, 1],
    ["full", false, "COORDINATOR_NOT_AVAILABLE", 1, 1],
    ["unknown", false, "COORDINATOR_NOT_AVAILABLE", 1, 2],
    ["unknown", true, "COORDINATOR_NOT_AVAILABLE", 2, 2],
    ["fenced", false, "NOT_COORDINATOR", 1, 2],
  ])(
    "after a commit is %s (lands: %s), a fetch gives what is stored",
    async (failure, lands, error, offset, claims) => {
      const { stable, commit, committed, store, heartbeat } = setUp();
      const [member] = await stable();
      await commit(member, 1);
      store.failNext("commit", failure, { lands });
      expect(await commit(member, 2)).toBe(error);
      expect([await committed(), await heartbeat(member), store.claims.length]).toEqual([offset, "NONE", claims]);
    },
  );

  test.each([
    ["unavailable", "COORDINATOR_NOT_AVAILABLE"],
    ["unknown", "NOT_COORDINATOR"],
  ])("an assignment that is %s reaches nobody", async (failure, error) => {
    const { gather, sync, store, state } = setUp();
    const [leader, follower] = await gather({}, {});
    store.failNext("commit", failure);
    const outcomes = await Promise.all([sync(follower), sync(leader)]);
    expect(outcomes.map((outcome) => outcome.error)).toEqual([error, "COORDINATOR_NOT_AVAILABLE"]);
    expect(await state()).not.toBe("Stable");
  });

  test("a static member stays as it was if its successor cannot be stored", async () => {
    const { stable, store, join, heartbeat } = setUp();
    const [old] = await stable({ instanceId: "a" });
    store.failNext("commit", "unavailable");
    expect((await join({ instanceId: "a" })).error).toBe("COORDINATOR_NOT_AVAILABLE");
    expect(await heartbeat({ ...old, instanceId: "a" })).toBe("NONE");
  });

  test("becoming empty is stored at a later try", async () => {
    const { stable, store, leave, clock, state } = setUp();
    const [member] = await stable();
    store.failNext("commit", "unavailable");
    await leave(member);
    expect(store.keys()).toEqual(["group/g", "member/0/g"]);
    await clock.advance(1000);
    expect([await state(), store.keys()]).toEqual(["Empty", ["group/g"]]);
  });

  test("a coordinator that has lost its table gives no stale offset", async () => {
    const rig = setUp();
    const stale = rig.groups;
    await rig.commit(OUTSIDER, 1);
    rig.groups = rig.start();
    await rig.commit(OUTSIDER, 2);
    rig.groups = stale;
    expect([await rig.committed(), await rig.committed()]).toEqual(["NOT_COORDINATOR", 2]);
  });

  test("a table that cannot be had is tried again at the next use", async () => {
    const { store, committed, groups } = setUp();
    store.holder = "other";
    expect(await committed()).toBe("NOT_COORDINATOR");
    store.holder = undefined;
    store.failNext("list", "unavailable");
    expect(await groups.list()).toEqual({ error: "COORDINATOR_NOT_AVAILABLE", groups: [] });
    expect((await groups.list()).error).toBe("NONE");
  });

  test.each([
    ["offset/id-1/0/g", '{"offset":'],
    ["group/g", '{"kind":"consumer"}'],
    ["novel/g", "{}"],
  ])("an unreadable %s is named, and never passes for no offset", async (key, value) => {
    const { store, committed, logger } = setUp();
    store.records(`groups-${shardIndexOf("g")}`).set(key, value);
    expect(await committed()).toBe("COORDINATOR_NOT_AVAILABLE");
    expect(logger.lines.at(-1).err.message).toContain(key);
  });
});
