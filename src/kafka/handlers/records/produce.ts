import { allOver } from "../../../base/in-batches.ts";
import { refuse } from "../../../base/refusal.ts";
import { type ProduceOutcome, produceBatch, type RefusalDetail } from "../../../broker/produce.ts";
import { unknownTopic } from "../../../broker/topic-admin.ts";
import { Produce } from "../../../protocol/messages/produce.ts";
import type { RequestOf } from "../../../protocol/schema.ts";
import { InflateAllowance } from "../../../records/allowance.ts";
import { handler, type RequestContext } from "../../handler.ts";
import { denialById } from "../guards.ts";
import { type AnyRefusal, errorOf } from "../outcome.ts";

const NO_BYTES = Buffer.alloc(0);

export const produce = handler(Produce, async (request, context) => {
  // The frame is reused once this ends, so even after a failure it waits for every append.
  const outcomes = await allOver(startAppends(request, context));
  // A producer that expects no reply learns of an error only by losing its connection.
  if (request.acks === 0) return outcomes.some(({ kind }) => kind === "refused") ? "hangUp" : "silence";

  let next = 0;
  return {
    responses: request.topicData.map(({ name, topicId, partitionData }) => ({
      name,
      topicId,
      partitionResponses: outcomes.slice(next, (next += partitionData.length)).map((outcome, at) => {
        const index = partitionData[at]?.index;
        if (outcome.kind === "appended") {
          const { baseOffset, appendTimeMs, logStartOffset } = outcome;
          return { index, baseOffset, logAppendTimeMs: appendTimeMs, logStartOffset };
        }
        // Kafka fences a transactional producer before it looks at the log.
        const isFenced = request.transactionalId !== null && outcome.error === "INVALID_PRODUCER_EPOCH";
        const { logStartOffset, faults }: Partial<AnyRefusal> & RefusalDetail = isFenced ? {} : outcome;
        const recordErrors = faults?.map((fault) => ({
          batchIndex: fault.index,
          batchIndexErrorMessage: fault.message,
        }));
        return { index, baseOffset: -1, logStartOffset, recordErrors, ...errorOf(asKnownTo(context.version, outcome)) };
      }),
    })),
  };
});

/** A client treats an error that is newer than its version as fatal. */
function asKnownTo(version: number, refusal: AnyRefusal): AnyRefusal {
  const { error, message } = refusal;
  if (error === "KAFKA_STORAGE_ERROR" && version < 4) return refuse("NOT_LEADER_OR_FOLLOWER", message);
  return error === "TRANSACTION_ABORTABLE" && version < 11 ? refuse("INVALID_TXN_STATE", message) : refusal;
}

function startAppends(
  { transactionalId, acks, topicData }: RequestOf<typeof Produce>,
  context: RequestContext,
): Promise<ProduceOutcome | AnyRefusal>[] {
  const { broker, version, rights } = context;
  const terms = {
    nowMs: broker.clock.nowMs(),
    allowance: new InflateAllowance(),
    allowsZstd: version >= 7,
    transactionalId,
    addsPartition: version >= 12,
    isTrusted: rights.isUnlimited,
    transactionalAppends: broker.transactionalAppends,
  };
  const deniedId = transactionalId === null ? undefined : rights.denial("Write", "TransactionalId", transactionalId);
  return topicData.flatMap(({ name, topicId, partitionData }) => {
    const topic = version >= 13 ? broker.topics.byId(topicId) : broker.topics.byName(name);
    const denial =
      deniedId ?? (version >= 13 ? denialById(context, "Write", topicId) : rights.denial("Write", "Topic", name));
    return partitionData.map(async ({ index, records }) => {
      if (denial) return denial;
      if (version < 3) return refuse("UNSUPPORTED_VERSION", "Use a client for Kafka 0.11 or later.");
      if (!topic)
        return version >= 13 ? refuse("UNKNOWN_TOPIC_ID", `No topic has the id ${topicId}.`) : unknownTopic(name);
      if ((acks < -1 || acks > 1) && topic.partition(index))
        return refuse("INVALID_REQUIRED_ACKS", `acks is ${acks}, not -1, 0 or 1.`);
      return produceBatch(topic, index, records ?? NO_BYTES, terms);
    });
  });
}
