import { ErrorCode } from "../../../../src/protocol/error-codes.ts";
import { DescribeGroups } from "../../../../src/protocol/messages/describe-groups.ts";
import { Heartbeat } from "../../../../src/protocol/messages/heartbeat.ts";
import { JoinGroup } from "../../../../src/protocol/messages/join-group.ts";
import { LeaveGroup } from "../../../../src/protocol/messages/leave-group.ts";
import { SyncGroup } from "../../../../src/protocol/messages/sync-group.ts";
import { ConsumerProtocolSubscription, encodeEmbedded } from "../../../support/embedded-messages.ts";
import { createTopic, deleteTopics, type Episode, TIMEOUT_MS, wander } from "../episode.ts";
import { type Caller, deleteGroup, groupProbes } from "../group-probes.ts";

/** A classic group's life from no members to two and back, with stray requests in every state. */
export const classicGroup: Episode = async (pair, random, groupId) => {
  const topics = [await createTopic(pair, `${groupId}-a`, 2), await createTopic(pair, `${groupId}-b`, 1)];
  const metadata = encodeEmbedded(ConsumerProtocolSubscription, random.int(0, 3), { topics: [topics[0].name] });
  const protocolType = random.mostly("consumer", "connect");
  const terms = {
    sessionTimeoutMs: TIMEOUT_MS,
    rebalanceTimeoutMs: TIMEOUT_MS,
    protocolType,
    protocols: [{ name: "range", metadata }],
  };
  const outsider = { groupId, memberId: "", generationId: -1, groupInstanceId: null };
  /** Every identity that has been given out, stale ones too. */
  const callers: Caller[] = [outsider];

  const anyCaller = (): Caller => {
    const caller = random.pick([...callers, ...callers.slice(-2)]);
    const lie = [{ memberId: "stranger" }, { generationId: 9 }, { groupInstanceId: "nobody" }, { groupId: "" }];
    return { ...caller, ...random.mostly<Partial<Caller>>({}, ...lie) };
  };
  const badJoin = () => {
    const fault = random.pick([
      { groupId: "" },
      { sessionTimeoutMs: 1 },
      { sessionTimeoutMs: 2_000_000 },
      { protocols: [] },
      { protocolType: "" },
      {},
    ]);
    return pair.ask(JoinGroup, { groupId, memberId: "stranger", ...terms, ...fault });
  };
  const probe = () =>
    wander(random, 14, [
      ...groupProbes(pair, random, topics, anyCaller),
      [3, () => pair.ask(Heartbeat, anyCaller())],
      [1, badJoin],
      [1, () => pair.ask(SyncGroup, { ...anyCaller(), generationId: 99 })],
      [1, () => leave({ ...outsider, memberId: "stranger", groupId: random.mostly(groupId, "") })],
    ]);

  const join = async (
    { memberId, groupInstanceId }: Caller,
    lane?: string,
  ): Promise<Caller & { memberIds: string[] }> => {
    const version = pair.version(JoinGroup, groupInstanceId ? 5 : 0);
    const reply = await pair.ask(JoinGroup, { groupId, memberId, groupInstanceId, ...terms }, version, lane);
    const caller = { groupId, memberId: reply.memberId, generationId: reply.generationId, groupInstanceId };
    if (reply.errorCode === ErrorCode.MEMBER_ID_REQUIRED) return join(caller, lane);
    // A parked join ends at the same moment as another, and the order of the callers must not be left to chance.
    if (!lane) callers.push(caller);
    return { ...caller, memberIds: reply.members.map((member) => member.memberId) };
  };
  const sync = (caller: Awaited<ReturnType<typeof join>>, protocolName = "range") => {
    const assignments = caller.memberIds.map((memberId) => ({
      memberId,
      assignment: Buffer.from([random.int(0, 255)]),
    }));
    return pair.ask(
      SyncGroup,
      { ...caller, protocolType, protocolName, assignments },
      pair.version(SyncGroup, protocolName === "range" ? 0 : 5),
    );
  };
  const leave = (caller: Caller) => pair.ask(LeaveGroup, { ...caller, members: [caller] });

  await probe();
  let leader = await join(outsider);
  await probe();
  await sync(leader, "other");
  await sync(leader);
  await probe();
  await pair.ask(JoinGroup, {
    groupId,
    ...terms,
    ...random.pick([{ protocolType: "other" }, { protocols: [{ name: "other" }] }]),
  });
  await deleteGroup(pair, groupId);

  const joining = join({ ...outsider, groupInstanceId: random.pick([null, "static"]) }, "parked");
  await pair.both((broker) =>
    broker.until(DescribeGroups, { groups: [groupId] }, ({ groups }) => groups[0].members.length === 2),
  );
  await probe();
  await sync(leader);
  leader = await join(leader);
  let follower = await joining;
  callers.push(follower);
  await probe();
  await sync(leader);
  await sync(follower);
  await join(follower);
  await probe();
  if (follower.groupInstanceId) {
    const replaced = follower;
    follower = await join({ ...follower, memberId: "" });
    await pair.ask(JoinGroup, { ...replaced, ...terms }, pair.version(JoinGroup, 5));
    await leave(replaced);
    await probe();
  }

  await leave(leader);
  await leave(leader);
  await probe();
  follower = await join(follower);
  await sync(follower);
  if (follower.groupInstanceId) follower = await join({ ...follower, memberId: "" });
  await leave(follower);
  await probe();
  await deleteTopics(pair, topics.slice(1));
  await probe();
  await deleteGroup(pair, groupId);
  await deleteTopics(pair, topics);
};
