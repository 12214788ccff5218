import { ConsumerGroupDescribe } from "../../../../src/protocol/messages/consumer-group-describe.ts";
import { ConsumerGroupHeartbeat } from "../../../../src/protocol/messages/consumer-group-heartbeat.ts";
import { Heartbeat } from "../../../../src/protocol/messages/heartbeat.ts";
import { createTopic, deleteTopics, type Episode, TIMEOUT_MS, wander } from "../episode.ts";
import { type Caller, deleteGroup, groupProbes } from "../group-probes.ts";

const [JOIN, LEAVE, LEAVE_FOR_NOW] = [0, -1, -2];

/**
 * Members of a KIP-848 group that join, resubscribe, lag and leave. Where members share topics they use the range
 * assignor, as an even spread is all that the uniform one promises.
 */
export const consumerGroup: Episode = async (pair, random, groupId) => {
  const topics = [await createTopic(pair, `${groupId}-a`, 3), await createTopic(pair, `${groupId}-b`, 2)];
  const names = topics.map(({ name }) => name);
  const serverAssignor = random.pick(["range", "range", "uniform"]);
  const members = (serverAssignor === "range" ? ["a", "b", "c"] : ["a"]).map((letter) => ({
    memberId: `${groupId}-member-${letter}`,
    instanceId: letter === "a" && random.oneIn(2) ? "static" : null,
    memberEpoch: JOIN,
    assigned: [],
  }));
  type Member = (typeof members)[number];
  const subscription = () => ({ subscribedTopicNames: random.mostly(names, [names[0]], [names[1], "no-such-topic"]) });
  const joinTerms = () => ({ rebalanceTimeoutMs: TIMEOUT_MS, topicPartitions: [], serverAssignor, ...subscription() });

  const beat = async (member: Member, changes = {}) => {
    const { memberId, instanceId, memberEpoch } = member;
    const terms = memberEpoch === JOIN ? joinTerms() : { topicPartitions: random.mostly(member.assigned, null) };
    const reply = await pair.ask(ConsumerGroupHeartbeat, {
      groupId,
      memberId,
      instanceId,
      memberEpoch,
      ...terms,
      ...changes,
    });
    if (reply.errorCode) return;
    member.memberEpoch = Math.max(JOIN, reply.memberEpoch);
    member.assigned = reply.assignment?.topicPartitions ?? member.assigned;
  };
  const badBeat = () => {
    const faults = [
      { groupId: "" },
      { memberEpoch: -3 },
      { memberEpoch: 99 },
      { memberId: "stranger", memberEpoch: 1 },
      { memberId: "stranger", memberEpoch: LEAVE },
      { instanceId: "" },
      { rackId: "" },
      { subscribedTopicRegex: "(" },
      { serverAssignor: "no-such-assignor" },
      { memberEpoch: LEAVE_FOR_NOW, instanceId: null },
      { ...joinTerms(), memberEpoch: JOIN, rebalanceTimeoutMs: -1 },
      { ...joinTerms(), memberEpoch: JOIN, topicPartitions: null },
      { ...joinTerms(), memberEpoch: JOIN, subscribedTopicNames: null },
    ];
    return beat(random.pick(members), random.pick(faults));
  };
  const leave = (member: Member) =>
    beat(member, { memberEpoch: member.instanceId ? random.pick([LEAVE, LEAVE_FOR_NOW]) : LEAVE });
  const anyCaller = (): Caller => {
    const { memberId, memberEpoch } = random.pick(members);
    const lies = [
      { memberId: "stranger" },
      { generationId: memberEpoch - 1 },
      { generationId: 99 },
      { memberId: "", generationId: -1 },
    ];
    return { groupId, memberId, generationId: memberEpoch, groupInstanceId: null, ...random.mostly({}, ...lies) };
  };
  const describe = () => {
    const groupIds = [groupId, ...random.mostly([], ["no-such-group"], [""])];
    return pair.ask(ConsumerGroupDescribe, { groupIds, includeAuthorizedOperations: random.oneIn(2) });
  };

  await wander(random, 150, [
    [16, () => beat(random.pick(members))],
    [1, () => beat(random.pick(members), subscription())],
    [1, () => leave(random.pick(members))],
    [4, badBeat],
    [4, describe],
    [1, () => pair.ask(Heartbeat, anyCaller())],
    ...groupProbes(pair, random, topics, anyCaller),
  ]);
  for (const member of members) {
    if (member.memberEpoch === JOIN) await beat(member);
    await beat(member, { memberEpoch: LEAVE });
  }
  await describe();
  const twice = { ...members[0], instanceId: "twice" };
  for (const memberEpoch of [JOIN, JOIN]) await beat({ ...twice, memberEpoch });
  await beat(twice, { memberEpoch: LEAVE });
  await deleteGroup(pair, groupId);

  const byPattern = {
    groupId,
    memberId: `${groupId}-pattern`,
    subscribedTopicRegex: `${groupId}-${random.pick(["a", ".*", "[ab]"])}`,
  };
  const { memberEpoch } = await pair.ask(
    ConsumerGroupHeartbeat,
    { ...byPattern, rebalanceTimeoutMs: TIMEOUT_MS, topicPartitions: [] },
    1,
  );
  await pair.kafka.until(
    ConsumerGroupDescribe,
    { groupIds: [groupId] },
    ({ groups }) => groups[0].groupEpoch > memberEpoch,
  );
  const caughtUp = await pair.kafka.send(ConsumerGroupHeartbeat, { ...byPattern, memberEpoch }, 1);
  await pair.ask(ConsumerGroupHeartbeat, { ...byPattern, memberEpoch: caughtUp.memberEpoch }, 1);
  await describe();
  await pair.ask(ConsumerGroupHeartbeat, { groupId, memberId: byPattern.memberId, memberEpoch: LEAVE });
  await deleteGroup(pair, groupId);
  await deleteTopics(pair, topics);
};
