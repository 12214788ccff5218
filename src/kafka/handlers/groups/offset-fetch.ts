import { ErrorCode } from "../../../protocol/error-codes.ts";
import { OffsetFetch } from "../../../protocol/messages/offset-fetch.ts";
import type { ResponseInit } from "../../../protocol/schema.ts";
import { handler } from "../../handler.ts";
import { eachGroup } from "./each-group.ts";

interface AskedTopic {
  readonly name: string;
  readonly topicId?: string;
  readonly partitionIndexes: readonly number[];
}

type FetchedGroup = NonNullable<ResponseInit<typeof OffsetFetch>["groups"]>[number];

export const offsetFetch = handler(OffsetFetch, async (request, { broker, version }) => {
  const fetchGroup = async (
    groupId: string,
    asked: readonly AskedTopic[] | null,
    member?: { memberId: string | null; memberEpoch: number },
  ): Promise<FetchedGroup> => {
    const { error, topics } = await broker.groups.fetchOffsets({
      groupId,
      ...member,
      requireStable: request.requireStable,
      topics:
        asked?.map(({ name, topicId, partitionIndexes }) => ({
          name,
          id: version >= 10 ? topicId : undefined,
          partitions: partitionIndexes,
        })) ?? null,
    });
    return {
      groupId,
      errorCode: ErrorCode[error],
      topics: topics.map(({ name, id, partitions }) => ({
        name,
        topicId: id,
        partitions: partitions.map((partition) => ({
          partitionIndex: partition.partition,
          committedOffset: partition.offset,
          committedLeaderEpoch: partition.leaderEpoch,
          metadata: partition.metadata,
          errorCode: ErrorCode[partition.error],
        })),
      })),
    };
  };

  if (version >= 8) {
    // A group is answered once, or a few bytes of request could ask for all its offsets again and again.
    const seen = new Set<string>();
    const groups = await eachGroup(request.groups, async ({ groupId, topics, memberId, memberEpoch }) => {
      if (seen.has(groupId)) return { groupId, errorCode: ErrorCode.INVALID_REQUEST };
      seen.add(groupId);
      return fetchGroup(groupId, topics, { memberId, memberEpoch });
    });
    return { groups };
  }

  const { errorCode, topics } = await fetchGroup(request.groupId, request.topics);
  if (version >= 2 || errorCode === ErrorCode.NONE) return { errorCode, topics };
  // Version 1 has no error code for the group, so each partition carries it.
  return {
    topics: request.topics?.map(({ name, partitionIndexes }) => ({
      name,
      partitions: partitionIndexes.map((partitionIndex) => ({ partitionIndex, committedOffset: -1, errorCode })),
    })),
  };
});
