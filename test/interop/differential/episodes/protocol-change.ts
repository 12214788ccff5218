import { ConsumerGroupDescribe } from "../../../../src/protocol/messages/consumer-group-describe.ts";
import { ConsumerGroupHeartbeat } from "../../../../src/protocol/messages/consumer-group-heartbeat.ts";
import { DeleteGroups } from "../../../../src/protocol/messages/delete-groups.ts";
import { JoinGroup } from "../../../../src/protocol/messages/join-group.ts";
import { LeaveGroup } from "../../../../src/protocol/messages/leave-group.ts";
import { OffsetCommit } from "../../../../src/protocol/messages/offset-commit.ts";
import { SyncGroup } from "../../../../src/protocol/messages/sync-group.ts";
import { ConsumerProtocolSubscription, encodeEmbedded } from "../../../support/embedded-messages.ts";
import { createTopic, deleteTopics, type Episode, TIMEOUT_MS, wander } from "../episode.ts";
import { type Caller, deleteGroup, groupProbes, LONG_METADATA } from "../group-probes.ts";

/** A group that moves from the classic protocol to KIP-848's and back, with its offsets. */
export const protocolChange: Episode = async (pair, random, groupId) => {
  const topics = [await createTopic(pair, groupId, 2)];
  const probe = async (caller: Caller) => {
    await wander(
      random,
      8,
      groupProbes(pair, random, topics, () => caller),
    );
    await pair.ask(ConsumerGroupDescribe, { groupIds: [groupId] });
  };
  const metadata = encodeEmbedded(ConsumerProtocolSubscription, 1, { topics: [groupId] });
  const classicTerms = {
    groupId,
    sessionTimeoutMs: TIMEOUT_MS,
    rebalanceTimeoutMs: TIMEOUT_MS,
    protocolType: "consumer",
    protocols: [{ name: "range", metadata }],
  };
  // From version 4 a join takes two requests.
  const joinClassic = () => pair.ask(JoinGroup, classicTerms, pair.version(JoinGroup, 0, 3));
  const member = { groupId, memberId: `${groupId}-member`, groupInstanceId: null };
  const joinConsumer = () =>
    pair.ask(ConsumerGroupHeartbeat, {
      ...member,
      rebalanceTimeoutMs: TIMEOUT_MS,
      subscribedTopicNames: [groupId],
      topicPartitions: [],
    });
  const asClassic = async () => {
    const { memberId, generationId } = await joinClassic();
    const caller = { groupId, memberId, generationId, groupInstanceId: null };
    await pair.ask(SyncGroup, { ...caller, protocolType: "consumer", protocolName: "range" });
    await joinConsumer();
    await probe(caller);
    await pair.ask(LeaveGroup, { ...caller, members: [caller] });
  };

  const partitions = [{ partitionIndex: 0, committedMetadata: LONG_METADATA }];
  await pair.ask(OffsetCommit, { groupId, topics: [{ ...topics[0], partitions }] });
  await pair.ask(DeleteGroups, { groupsNames: [groupId], followsEmptyCommit: true });

  await asClassic();
  const { memberEpoch } = await joinConsumer();
  await joinClassic();
  await probe({ ...member, generationId: memberEpoch });
  await pair.ask(ConsumerGroupHeartbeat, { ...member, memberEpoch: -1 });
  await asClassic();
  await deleteGroup(pair, groupId);
  await deleteTopics(pair, topics);
};
