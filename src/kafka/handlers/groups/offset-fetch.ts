import { ErrorCode, type ErrorName } from "../../../protocol/error-codes.ts";
import { OffsetFetch } from "../../../protocol/messages/offset-fetch.ts";
import type { ResponseInit } from "../../../protocol/schema.ts";
import { handler } from "../../handler.ts";
import { denialById, sift } from "../guards.ts";
import { eachGroup } from "./each-group.ts";

interface AskedTopic {
  readonly name: string;
  readonly topicId?: string;
  readonly partitionIndexes: readonly number[];
}

type FetchedGroup = NonNullable<ResponseInit<typeof OffsetFetch>["groups"]>[number];
type FetchedTopic = NonNullable<FetchedGroup["topics"]>[number];

export const offsetFetch = handler(OffsetFetch, async (request, context) => {
  const { broker, version, rights } = context;
  const fetchGroup = async (
    groupId: string,
    asked: readonly AskedTopic[] | null,
    member?: { memberId: string | null; memberEpoch: number },
  ): Promise<FetchedGroup> => {
    const denial = rights.denial("Describe", "Group", groupId);
    if (denial) return { groupId, ...failedFetch(asked, denial.error, version) };
    const { allowed, denied } = sift(asked ?? [], ({ name, topicId }) =>
      version >= 10 && topicId ? denialById(context, "Describe", topicId) : rights.denial("Describe", "Topic", name),
    );
    const { error, topics } = await broker.groups.fetchOffsets({
      groupId,
      ...member,
      requireStable: request.requireStable,
      topics:
        asked &&
        allowed.map(({ name, topicId, partitionIndexes }) => ({
          name,
          id: version >= 10 ? topicId : undefined,
          partitions: partitionIndexes,
        })),
    });
    if (error !== "NONE") return { groupId, ...failedFetch(asked, error, version) };
    const visible = asked ? topics : topics.filter(({ name }) => rights.may("Describe", "Topic", name));
    const answered = visible.map(({ name, id, partitions }) => ({
      name,
      topicId: id,
      partitions: partitions.map((partition) => ({
        partitionIndex: partition.partition,
        committedOffset: partition.offset,
        committedLeaderEpoch: partition.leaderEpoch,
        metadata: partition.metadata,
        errorCode: ErrorCode[partition.error],
      })),
    }));
    return { groupId, errorCode: ErrorCode.NONE, topics: [...answered, ...denied.map(withoutOffsets)] };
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

  return fetchGroup(request.groupId, request.topics);
});

/** What a group is told when none of its offsets can be given. */
export function failedFetch(
  asked: readonly AskedTopic[] | null,
  error: ErrorName,
  version: number,
): Pick<FetchedGroup, "errorCode" | "topics"> {
  const errorCode = ErrorCode[error];
  const each = (errorCode: number): FetchedTopic[] | undefined =>
    asked?.map((topic) => withoutOffsets({ ...topic, errorCode }));
  // Version 1 has no error code for the group.
  if (version === 1) return { errorCode, topics: each(errorCode) };
  // Kafka lists no partitions here, and librdkafka then never asks again, so its member reads nothing until the next
  // rebalance (librdkafka#5586). It does ask again for unstable offsets. Other clients go by the group's error.
  const mayPass = error === "NOT_COORDINATOR" || error === "COORDINATOR_NOT_AVAILABLE";
  return { errorCode, topics: mayPass && version >= 7 ? each(ErrorCode.UNSTABLE_OFFSET_COMMIT) : [] };
}

function withoutOffsets({ partitionIndexes, errorCode, ...topic }: AskedTopic & { errorCode?: number }): FetchedTopic {
  return {
    ...topic,
    partitions: partitionIndexes.map((partitionIndex) => ({ partitionIndex, committedOffset: -1, errorCode })),
  };
}
