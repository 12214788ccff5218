import fc from "fast-check";
import { expect, test } from "vitest";
import { ManualClock } from "../../test/support/manual-clock.ts";
import { MemoryTables } from "../../test/support/memory-tables.ts";
import { recordingLogger } from "../../test/support/recording-logger.ts";
import { GroupCoordinator } from "./coordinator.ts";

const INSTANCE_IDS = [null, null, null, "a", "a", "b"];
const PROTOCOL_LISTS = [["range"], ["range", "sticky"], ["sticky", "range"], ["sticky"]];
const slot = fc.nat(INSTANCE_IDS.length - 1);
const action = (weight, kind, fields = {}) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), ...fields }),
});
const calm = [
  action(8, "join", { slot, list: fc.constantFrom(...PROTOCOL_LISTS), requiresMemberId: fc.boolean() }),
  action(4, "sync", { slot }),
  action(4, "everyone", { does: fc.constantFrom("join", "sync") }),
  action(2, "heartbeat", { slot }),
  action(2, "leave", { slot }),
  action(1, "forget", { slot }),
  action(3, "wait", { ms: fc.constantFrom(1000, 3000, 7000, 11_000) }),
];
const stormy = [
  ...calm,
  action(1, "restart"),
  action(2, "fault", { failure: fc.constantFrom("unavailable", "fenced", "unknown"), lands: fc.boolean() }),
];

/** Clients of one group that act in any order, and the checks on what they are told. */
class History {
  clock = new ManualClock();
  store = new MemoryTables();
  logger = recordingLogger();
  clients = INSTANCE_IDS.map((instanceId) => ({
    instanceId,
    memberId: "",
    generation: -1,
    list: ["range", "sticky"],
    members: [],
  }));
  unanswered = 0;
  joins = [];
  syncs = [];
  stableChecks = 0;

  constructor(initialRebalanceDelayMs) {
    const { clock, store, logger } = this;
    const topics = { byName: () => undefined, byId: () => undefined };
    this.start = () => new GroupCoordinator({ store, clock, logger, topics, initialRebalanceDelayMs });
    this.groups = this.start();
  }

  send(request, onAnswer = () => {}) {
    this.unanswered++;
    void request.then((outcome) => {
      this.unanswered--;
      onAnswer(outcome);
    });
  }

  join(client, requiresMemberId = false) {
    const protocols = client.list.map((name) => ({ name, metadata: Buffer.from(name) }));
    const request = {
      groupId: "g",
      memberId: client.memberId,
      instanceId: client.instanceId,
      clientId: "app",
      clientHost: "",
      sessionTimeoutMs: 10_000,
      rebalanceTimeoutMs: 6000,
      protocolType: "consumer",
      protocols,
      requiresMemberId,
      canSkipAssignment: true,
    };
    this.send(this.groups.join(request), (outcome) => {
      const { error, memberId, generation, members } = outcome;
      if (error === "NONE") this.joins.push(outcome);
      if (error === "NONE" || error === "MEMBER_ID_REQUIRED") Object.assign(client, { memberId, generation, members });
      if (error === "UNKNOWN_MEMBER_ID" || error === "FENCED_INSTANCE_ID") client.memberId = "";
    });
  }

  sync({ memberId, instanceId, generation, members }) {
    const assignments = members.map((member) => ({
      memberId: member.memberId,
      assignment: Buffer.from(`${generation}:${member.instanceId ?? member.memberId}`),
    }));
    const request = {
      groupId: "g",
      memberId,
      instanceId,
      generation,
      protocolType: null,
      protocolName: null,
      assignments,
    };
    this.send(this.groups.sync(request), ({ error, assignment }) => {
      if (error === "NONE")
        this.syncs.push({ generation, got: String(assignment), own: `${generation}:${instanceId ?? memberId}` });
    });
  }

  async act({ kind, slot, ...fields }) {
    const client = this.clients[slot];
    if (kind === "join") this.join(Object.assign(client, { list: fields.list }), fields.requiresMemberId);
    if (kind === "sync") this.sync(client);
    if (kind === "everyone")
      for (const each of this.clients.filter(({ memberId }) => memberId)) this[fields.does](each);
    if (kind === "heartbeat") this.send(this.groups.heartbeat({ groupId: "g", ...client }));
    if (kind === "leave") this.send(this.groups.leave({ groupId: "g", members: [{ ...client }] }));
    if (kind === "forget") client.memberId = "";
    if (kind === "wait") await this.clock.advance(fields.ms);
    if (kind === "fault")
      this.store.failNext("commit", fields.failure, { lands: fields.lands && fields.failure === "unknown" });
    if (kind === "restart") {
      await this.groups.close();
      await this.clock.advance(0);
      expect(this.unanswered).toBe(0);
      this.groups = this.start();
    }
    await this.checkStable();
  }

  async checkStable() {
    const { state, members, protocolName } = await this.groups.describe("g");
    if (state !== "Stable") return;
    this.stableChecks++;
    const { generation, leaderId } = JSON.parse(this.storedGroups().at(-1));
    expect(members.map(({ memberId }) => memberId)).toContain(leaderId);
    expect(new Set(members.map(({ assignment }) => String(assignment))).size).toBe(members.length);
    for (const { memberId, instanceId, assignment, metadata } of members) {
      expect([String(assignment), String(metadata)]).toEqual([`${generation}:${instanceId ?? memberId}`, protocolName]);
    }
    expect(this.store.keys()).toHaveLength(members.length + 1);
  }

  storedGroups() {
    const changes = this.store.commits.flatMap((commit) => commit.changes);
    return changes.filter(({ key, value }) => key === "group/g" && value).map(({ value }) => value);
  }

  /** With the clients gone quiet, every request is answered and the group leaves nothing behind. */
  async windDown() {
    this.store.clearFaults();
    for (let round = 0; round < 4; round++) {
      await this.groups.describe("g");
      await this.clock.advance(600_000);
    }
    expect([(await this.groups.describe("g")).state, this.unanswered, this.store.keys()]).toEqual(["Dead", 0, []]);
    expect(this.logger.lines.filter(({ level }) => level === "error")).toEqual([]);
  }
}

const expectRising = (generations) => expect(generations).toEqual(generations.toSorted((a, b) => a - b));

test.each([
  ["without faults", calm],
  ["with restarts and store faults", stormy],
])("random histories %s keep the group's promises", async (_, actions) => {
  let stableChecks = 0;
  const steps = fc.array(fc.oneof(...actions), { minLength: 1, maxLength: 70, size: "max" });
  const property = fc.asyncProperty(fc.constantFrom(0, 3000), steps, async (delayMs, steps) => {
    const history = new History(delayMs);
    for (const step of steps) await history.act(step);
    await history.windDown();
    for (const { got, own } of history.syncs) expect(got).toBe(own);
    expectRising(history.syncs.map(({ generation }) => generation));
    expectRising(history.storedGroups().map((text) => JSON.parse(text).generation));
    // A restart forgets a generation that never had an assignment.
    if (actions === calm) expectRising(history.joins.map(({ generation }) => generation));
    stableChecks += history.stableChecks;
  });
  await fc.assert(property, { numRuns: 300 });
  expect(stableChecks).toBeGreaterThan(300);
});
