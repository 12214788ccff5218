import { commitInTransaction, type TransactionalCommitStatus } from "../../../broker/transactional-offsets.ts";
import { ErrorCode, type ErrorName } from "../../../protocol/error-codes.ts";
import { TxnOffsetCommit } from "../../../protocol/messages/txn-offset-commit.ts";
import { handler } from "../../handler.ts";
import { committedOffsetOf } from "../committed-offset.ts";

export const txnOffsetCommit = handler(TxnOffsetCommit, async (request, { broker, version }) => {
  const topics = await commitInTransaction(broker, {
    transactionalId: request.transactionalId,
    producerId: request.producerId,
    producerEpoch: request.producerEpoch,
    addsGroup: version >= 5,
    groupId: request.groupId,
    memberId: request.memberId,
    instanceId: request.groupInstanceId,
    generation: request.generationId,
    topics: request.topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(committedOffsetOf),
    })),
  });
  return {
    topics: topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(({ partition, error }) => ({
        partitionIndex: partition,
        errorCode: ErrorCode[asKnownTo(version, error)],
      })),
    })),
  };
});

function asKnownTo(version: number, error: TransactionalCommitStatus): ErrorName {
  switch (error) {
    case "PRODUCER_FENCED":
      return "INVALID_PRODUCER_EPOCH";
    case "TRANSACTION_ABORTABLE":
      return version >= 4 ? error : "INVALID_TXN_STATE";
    case "CONCURRENT_TRANSACTIONS":
      return version >= 5 ? error : "COORDINATOR_NOT_AVAILABLE";
    case "GROUP_ID_NOT_FOUND":
      return "ILLEGAL_GENERATION";
    default:
      return error;
  }
}
