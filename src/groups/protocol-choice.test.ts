import { expect, test } from "vitest";
import { groupRig } from "../../test/support/group-rig.ts";

test("an empty group changes protocol with its offsets, and a live one refuses the other", async () => {
  const rig = groupRig();
  const classic = await rig.joinClassic();
  await rig.commit(classic, 5);
  expect(await rig.join("a")).toMatchObject({
    error: "GROUP_ID_NOT_FOUND",
    message: expect.stringContaining("Stop them all"),
  });
  await rig.leaveClassic(classic);

  const consumer = await rig.join("a");
  await rig.restart();
  expect([await rig.listed(), await rig.committed()]).toEqual([["consumer Stable"], 5]);
  expect((await rig.joinClassic()).error).toBe("INCONSISTENT_GROUP_PROTOCOL");
  expect([await rig.groups.heartbeat(classic), await rig.commit(classic, 1)]).toEqual([
    "UNKNOWN_MEMBER_ID",
    "UNKNOWN_MEMBER_ID",
  ]);
  await rig.commit(consumer, 6);
  await rig.leave(consumer);

  expect((await rig.joinClassic()).error).toBe("NONE");
  await rig.restart();
  expect([await rig.listed(), await rig.committed()]).toEqual([["classic Stable"], 6]);
  expect((await rig.beat(consumer)).error).toBe("GROUP_ID_NOT_FOUND");
});

test("a join that fails leaves the protocol as it was", async () => {
  const rig = groupRig();
  await rig.leaveClassic(await rig.joinClassic());
  rig.store.failNext("commit", "unavailable");
  expect((await rig.join("a")).error).toBe("COORDINATOR_NOT_AVAILABLE");
  expect(await rig.listed()).toEqual(["classic Empty"]);
  await rig.leave(await rig.join("a"));
  expect((await rig.joinClassic({ memberId: "stranger" })).error).toBe("UNKNOWN_MEMBER_ID");
  expect(await rig.listed()).toEqual(["consumer Empty"]);
});

test("classic members whose leaving was not stored are not left behind", async () => {
  const rig = groupRig();
  const classic = await rig.joinClassic();
  rig.store.failNext("commit", "unavailable");
  await rig.leaveClassic(classic);
  await rig.join("a");
  await rig.clock.advance(5000);
  expect(rig.store.keys()).toEqual(["consumer/0/g", "group/g"]);
});
