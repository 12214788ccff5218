import { expect, test } from "vitest";
import { groupRig, OUTSIDER } from "../../test/support/group-rig.ts";
import { EXPIRY_CHECK_MS, IDLE_GROUP_TIMEOUT_MS, OFFSET_RETENTION_MS } from "./limits.ts";

const HOUR_MS = 60 * 60_000;

/** Stops the server for a time, then runs it through one check while `keepAlive` heartbeats. */
async function later(rig, downMs, keepAlive = async () => {}) {
  await rig.restart();
  await rig.clock.advance(downMs);
  await rig.committed();
  for (let ms = 0; ms <= EXPIRY_CHECK_MS; ms += 30_000) {
    await keepAlive();
    await rig.clock.advance(30_000);
  }
  return [await rig.committed(), await rig.committed({ name: "clicks" })];
}

test("each offset of a group without members lasts seven days from its commit, and then the group goes", async () => {
  const rig = groupRig();
  await rig.commit(OUTSIDER, 5);
  expect(await later(rig, OFFSET_RETENTION_MS - HOUR_MS)).toEqual([5, -1]);
  await rig.commit(OUTSIDER, 6, { name: "clicks" });
  expect(await later(rig, HOUR_MS)).toEqual([-1, 6]);
  await rig.clock.advance(OFFSET_RETENTION_MS + IDLE_GROUP_TIMEOUT_MS);
  expect([await rig.listed(), rig.store.keys()]).toEqual([[], []]);
});

test.each([
  ["classic", (rig) => rig.joinClassic()],
  ["consumer", (rig) => rig.join("a")],
  ["pattern", (rig) => rig.join("a", { topicNames: [], pattern: "ord.*" })],
])("a %s subscription keeps its offsets until seven days after the last member left", async (kind, join) => {
  const rig = groupRig();
  const member = await join(rig);
  await rig.commit(member, 5);
  await rig.commit(member, 6, { name: "clicks" });
  const keepAlive = () => (kind === "classic" ? rig.groups.heartbeat(member) : rig.beat(member));
  expect(await later(rig, 2 * OFFSET_RETENTION_MS, keepAlive)).toEqual([5, -1]);
  await (kind === "classic" ? rig.leaveClassic(member) : rig.leave(member));
  expect(await later(rig, OFFSET_RETENTION_MS - HOUR_MS)).toEqual([5, -1]);
  expect(await later(rig, HOUR_MS)).toEqual([-1, -1]);
});

test("nothing expires under members that are no consumers", async () => {
  const rig = groupRig();
  await rig.commit(await rig.joinClassic({ protocolType: "connect" }), 6, { name: "clicks" });
  expect(await later(rig, 2 * OFFSET_RETENTION_MS)).toEqual([-1, 6]);
});

test("a client's own retention holds, and an offset with another pending stays", async () => {
  const rig = groupRig();
  await rig.commit(OUTSIDER, 5);
  await rig.commit(OUTSIDER, 6, { name: "clicks", retentionMs: HOUR_MS });
  await rig.commitPending(OUTSIDER, 9);
  expect(await later(rig, HOUR_MS)).toEqual([5, -1]);
  expect(await later(rig, OFFSET_RETENTION_MS)).toEqual([5, -1]);
});

test("the offsets of a topic that is gone go at the next check, even in a live group", async () => {
  const rig = groupRig();
  await rig.commit(await rig.joinClassic(), 5);
  const offsetKeys = () => rig.store.keys().filter((key) => key.startsWith("offset/"));
  rig.known.shift();
  expect(offsetKeys()).toHaveLength(1);
  await later(rig, 0);
  expect(offsetKeys()).toEqual([]);
});
