import { ErrorCode } from "../../../protocol/error-codes.ts";
import { AddPartitionsToTxn } from "../../../protocol/messages/add-partitions-to-txn.ts";
import { handler } from "../../handler.ts";
import { errorCodeOf } from "./error-code.ts";

export const addPartitionsToTxn = handler(AddPartitionsToTxn, async (request, { broker, version }) => {
  const asked = new Map<string, Set<number>>();
  for (const { name, partitions } of request.v3AndBelowTopics) {
    for (const index of partitions) asked.set(name, (asked.get(name) ?? new Set<number>()).add(index));
  }
  const topics = [...asked].map(([name, indexes]) => {
    const { id = "", partitionCount = 0 } = broker.topics.byName(name) ?? {};
    return { name, id, indexes: [...indexes], has: (index: number) => index >= 0 && index < partitionCount };
  });

  let errorCode: number = ErrorCode.OPERATION_NOT_ATTEMPTED;
  if (topics.every(({ indexes, has }) => indexes.every(has))) {
    const enrolment = {
      transactionalId: request.v3AndBelowTransactionalId,
      producerId: request.v3AndBelowProducerId,
      producerEpoch: request.v3AndBelowProducerEpoch,
      partitions: Object.fromEntries(topics.map(({ id, indexes }) => [id, indexes])),
      groups: [],
    };
    const admission = await broker.transactions.admit(enrolment, { adds: true });
    errorCode = errorCodeOf(typeof admission === "string" ? admission : "NONE", { knowsFenced: version >= 2 });
  }
  return {
    resultsByTopicV3AndBelow: topics.map(({ name, indexes, has }) => ({
      name,
      resultsByPartition: indexes.map((partitionIndex) => ({
        partitionIndex,
        partitionErrorCode: has(partitionIndex) ? errorCode : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
      })),
    })),
  };
});
