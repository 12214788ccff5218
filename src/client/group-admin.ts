import { groupBy } from "../base/group-by.ts";
import { ErrorCode } from "../protocol/error-codes.ts";
import { decodeEmbedded } from "../protocol/framing.ts";
import { MalformedMessage } from "../protocol/malformed-message.ts";
import { ConsumerGroupDescribe } from "../protocol/messages/consumer-group-describe.ts";
import { ConsumerProtocolAssignment } from "../protocol/messages/consumer-protocol-assignment.ts";
import { DeleteGroups } from "../protocol/messages/delete-groups.ts";
import { DescribeGroups } from "../protocol/messages/describe-groups.ts";
import { ListGroups } from "../protocol/messages/list-groups.ts";
import { OffsetCommit } from "../protocol/messages/offset-commit.ts";
import { OffsetFetch } from "../protocol/messages/offset-fetch.ts";
import type { Cluster } from "./cluster.ts";
import type { Connection } from "./connection.ts";
import { accepted, KafkaError } from "./errors.ts";
import type { PartitionOffset } from "./offsets.ts";

export interface GroupOffset extends PartitionOffset {
  readonly topic: string;
}

export interface Member {
  readonly memberId: string;
  readonly instanceId: string | null;
  readonly clientId: string;
  readonly host: string;
  readonly assignment: readonly { readonly topic: string; readonly partitions: readonly number[] }[];
}

// Later versions of OffsetFetch and OffsetCommit name topics by id, and a group can hold offsets of a topic that is gone.
const LAST_VERSION_WITH_NAMES = 9;

interface GroupListing {
  readonly group: string;
  readonly state: string;
  /** "classic" or "consumer"; empty from a broker that has only classic groups. */
  readonly type: string;
  readonly protocolType: string;
}

interface GroupDescription {
  readonly state: string;
  readonly members: Member[];
}

export async function listGroups(cluster: Cluster): Promise<GroupListing[]> {
  const replies = await cluster.askEvery(async (broker) => accepted(await broker.send(ListGroups, {}), "list groups"));
  return replies
    .flatMap(({ groups }) => groups)
    .map(({ groupId, groupState, groupType, protocolType }) => ({
      group: groupId,
      state: groupState,
      type: groupType,
      protocolType,
    }));
}

/** Undefined if the coordinator has no classic group or consumer group of that name. */
export function describeGroup(cluster: Cluster, group: string): Promise<GroupDescription | undefined> {
  return cluster.askCoordinator(group, async (coordinator) => {
    const classic = await describeClassic(coordinator, group);
    if (classic) return classic;
    try {
      return await describeConsumers(coordinator, group);
    } catch (error) {
      // The broker predates KIP-848, or has it turned off.
      if (error instanceof KafkaError && error.error === "UNSUPPORTED_VERSION") return undefined;
      throw error;
    }
  });
}

async function describeClassic(coordinator: Connection, group: string): Promise<GroupDescription | undefined> {
  const [answer] = (await coordinator.send(DescribeGroups, { groups: [group] })).groups;
  if (answer?.errorCode === ErrorCode.GROUP_ID_NOT_FOUND) return undefined;
  const { groupState, protocolType, members } = accepted(answer, `describe group ${group}`);
  // Before version 6 (KIP-1043), a missing group is described as Dead.
  if (groupState === "Dead") return undefined;
  return {
    state: groupState,
    members: members.map((member) => ({
      memberId: member.memberId,
      instanceId: member.groupInstanceId,
      clientId: member.clientId,
      host: member.clientHost,
      assignment: protocolType === "consumer" ? assignmentOf(member.memberAssignment) : [],
    })),
  };
}

async function describeConsumers(coordinator: Connection, group: string): Promise<GroupDescription | undefined> {
  const [answer] = (await coordinator.send(ConsumerGroupDescribe, { groupIds: [group] })).groups;
  if (answer?.errorCode === ErrorCode.GROUP_ID_NOT_FOUND) return undefined;
  const { groupState, members } = accepted(answer, `describe group ${group}`);
  return {
    state: groupState,
    members: members.map(({ memberId, instanceId, clientId, clientHost, assignment }) => ({
      memberId,
      instanceId,
      clientId,
      host: clientHost,
      assignment: assignment.topicPartitions.map(({ topicName, partitions }) => ({ topic: topicName, partitions })),
    })),
  };
}

/** The bytes are whatever the group's leader sent, and are empty during a rebalance. */
function assignmentOf(bytes: Buffer): Member["assignment"] {
  try {
    return decodeEmbedded(ConsumerProtocolAssignment, bytes).assignedPartitions;
  } catch (error) {
    if (error instanceof MalformedMessage) return [];
    throw error;
  }
}

export function committedOffsets(cluster: Cluster, group: string): Promise<GroupOffset[]> {
  const action = `read the offsets of group ${group}`;
  return cluster.askCoordinator(group, async (coordinator) => {
    const version = Math.min(coordinator.versionOf(OffsetFetch), LAST_VERSION_WITH_NAMES);
    const all = { groupId: group, topics: null };
    const reply = await coordinator.send(OffsetFetch, { ...all, groups: [all] }, version);
    return accepted(reply.groups[0] ?? reply, action).topics.flatMap(({ name, partitions }) =>
      partitions
        .map((answer) => accepted(answer, action))
        .filter(({ committedOffset }) => committedOffset >= 0)
        .map((answer) => ({ topic: name, partition: answer.partitionIndex, offset: answer.committedOffset })),
    );
  });
}

/** Without `member`, commits from outside the group, which the coordinator allows only while the group is empty. */
export async function commitOffsets(
  cluster: Cluster,
  group: string,
  offsets: readonly GroupOffset[],
  member?: { memberId: string; memberEpoch: number },
): Promise<void> {
  const topics = [...groupBy(offsets, ({ topic }) => topic)].map(([name, share]) => ({
    name,
    partitions: share.map(({ partition, offset }) => ({ partitionIndex: partition, committedOffset: offset })),
  }));
  await cluster.askCoordinator(group, async (coordinator) => {
    const version = Math.min(coordinator.versionOf(OffsetCommit), LAST_VERSION_WITH_NAMES);
    const sender = member && { memberId: member.memberId, generationIdOrMemberEpoch: member.memberEpoch };
    const reply = await coordinator.send(OffsetCommit, { groupId: group, topics, ...sender }, version);
    for (const { name, partitions } of reply.topics) {
      for (const answer of partitions) accepted(answer, `set the offsets of group ${group} in ${name}`);
    }
  });
}

export async function deleteGroup(cluster: Cluster, group: string): Promise<void> {
  await cluster.askCoordinator(group, async (coordinator) => {
    const reply = await coordinator.send(DeleteGroups, { groupsNames: [group] });
    accepted(reply.results[0], `delete group ${group}`);
  });
}
