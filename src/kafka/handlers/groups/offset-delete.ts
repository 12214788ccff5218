import { ErrorCode } from "../../../protocol/error-codes.ts";
import { OffsetDelete } from "../../../protocol/messages/offset-delete.ts";
import { handler } from "../../handler.ts";

export const offsetDelete = handler(OffsetDelete, async (request, { broker }) => {
  const outcome = await broker.groups.deleteOffsets({
    groupId: request.groupId,
    topics: request.topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(({ partitionIndex }) => partitionIndex),
    })),
  });
  return {
    errorCode: ErrorCode[outcome.error],
    topics: outcome.topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(({ partition, error }) => ({
        partitionIndex: partition,
        errorCode: ErrorCode[error],
      })),
    })),
  };
});
