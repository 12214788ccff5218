import { fetchBatches } from "../../../broker/fetch.ts";
import { ErrorCode, type ErrorName } from "../../../protocol/error-codes.ts";
import { Fetch } from "../../../protocol/messages/fetch.ts";
import { handler } from "../../handler.ts";
import { isolationOf } from "./isolation-level.ts";

export const fetch = handler(Fetch, async (request, { broker, version, memory, hurry }) => {
  // Answering with session id 0 declines a fetch session, so no client has one to continue (KIP-227).
  if (request.sessionEpoch > 0) return { errorCode: ErrorCode.FETCH_SESSION_ID_NOT_FOUND };

  const topics = request.topics.map(({ topic, topicId }) =>
    version >= 13 ? broker.topics.byId(topicId) : broker.topics.byName(topic),
  );
  const fetches = request.topics.flatMap(({ partitions }, at) =>
    partitions.map(({ partition, fetchOffset, currentLeaderEpoch, partitionMaxBytes }) => ({
      partition: topics[at]?.partition(partition),
      offset: fetchOffset,
      leaderEpoch: currentLeaderEpoch,
      maxBytes: partitionMaxBytes,
    })),
  );
  const { minBytes, maxBytes, maxWaitMs } = request;
  const isolation = isolationOf(request.isolationLevel);
  const outcomes = await fetchBatches(fetches, {
    isolation,
    minBytes,
    maxBytes,
    maxWaitMs,
    clock: broker.clock,
    memory,
    hurry,
  });

  let next = 0;
  return {
    responses: request.topics.map(({ topic, topicId, partitions }, topicAt) => ({
      topic,
      topicId,
      partitions: outcomes.slice(next, (next += partitions.length)).map((outcome, at) => {
        const partitionIndex = partitions[at]?.partition;
        if (outcome.kind === "refused") {
          const error = version >= 13 && !topics[topicAt] ? "UNKNOWN_TOPIC_ID" : errorFor(outcome.error, version);
          return { partitionIndex, errorCode: ErrorCode[error], highWatermark: -1, abortedTransactions: null };
        }
        const { endOffset, stableOffset, startOffset, aborted, batches } = outcome;
        return {
          partitionIndex,
          highWatermark: endOffset,
          lastStableOffset: stableOffset,
          logStartOffset: startOffset,
          abortedTransactions: isolation === "committed" ? aborted : null,
          records: batches,
        };
      }),
    })),
  };
});

/** Clients older than version 6 do not know KAFKA_STORAGE_ERROR, and none expects a timeout on one partition. */
function errorFor(error: ErrorName, version: number): ErrorName {
  const isUnexpected = error === "REQUEST_TIMED_OUT" || (error === "KAFKA_STORAGE_ERROR" && version < 6);
  return isUnexpected ? "NOT_LEADER_OR_FOLLOWER" : error;
}
