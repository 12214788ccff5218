import { ErrorCode } from "../../../protocol/error-codes.ts";
import { OffsetCommit } from "../../../protocol/messages/offset-commit.ts";
import { handler } from "../../handler.ts";
import { committedOffsetOf } from "../committed-offset.ts";

export const offsetCommit = handler(OffsetCommit, async (request, { broker, version }) => {
  const topics = await broker.groups.commitOffsets({
    groupId: request.groupId,
    memberId: request.memberId,
    instanceId: request.groupInstanceId,
    generation: request.generationIdOrMemberEpoch,
    predatesMemberEpochs: version < 9,
    retentionMs: request.retentionTimeMs === -1 ? undefined : request.retentionTimeMs,
    topics: request.topics.map(({ name, topicId, partitions }) => ({
      name,
      id: version >= 10 ? topicId : undefined,
      partitions: partitions.map(committedOffsetOf),
    })),
  });
  return {
    topics: topics.map(({ name, id, partitions }) => ({
      name,
      topicId: id,
      partitions: partitions.map(({ partition, error }) => ({
        partitionIndex: partition,
        // Clients expect GROUP_ID_NOT_FOUND here only since KIP-848.
        errorCode: ErrorCode[error === "GROUP_ID_NOT_FOUND" && version < 9 ? "ILLEGAL_GENERATION" : error],
      })),
    })),
  };
});
