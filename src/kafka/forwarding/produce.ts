import { allOver } from "../../base/in-batches.ts";
import { ErrorCode } from "../../protocol/error-codes.ts";
import { Produce } from "../../protocol/messages/produce.ts";
import type { RequestOf, ResponseInit } from "../../protocol/schema.ts";
import { BATCH_HEADER_BYTES, readBatchHeader } from "../../records/header.ts";
import type { RequestContext } from "../handler.ts";
import { answerPiece, type Plan, type Route } from "./route.ts";
import { joinTopics, partitionKey, splitTopics } from "./topic-lists.ts";

type Request = RequestOf<typeof Produce>;
type Response = ResponseInit<typeof Produce>;

const MOVED = new Set<number | undefined>([ErrorCode.NOT_LEADER_OR_FOLLOWER, ErrorCode.REQUEST_TIMED_OUT]);

function planFor({ closeAfterReplies }: RequestContext): Plan<typeof Produce> {
  return {
    split: (request, context) =>
      splitTopics(request.topicData, "partitionData", ({ index }) => index, context).map(({ owner, topics }) => ({
        owner,
        // With acks=0 too the owner answers, which says when the frame is free and whether to hang up.
        request: { ...request, acks: request.acks || 1, topicData: topics },
      })),
    unanswered({ topicData }, { wasSent }) {
      // The batch may yet land after a later one. Kafka allows that only across connections.
      if (wasSent) closeAfterReplies();
      const errorCode = wasSent ? ErrorCode.REQUEST_TIMED_OUT : ErrorCode.NOT_LEADER_OR_FOLLOWER;
      const errorMessage = "The broker that holds the partition did not answer.";
      return {
        responses: topicData.map(({ name, topicId, partitionData }) => ({
          name,
          topicId,
          partitionResponses: partitionData.map(({ index }) => ({ index, baseOffset: -1, errorCode, errorMessage })),
        })),
      };
    },
  };
}

export const produceRoute: Route<typeof Produce> = {
  api: Produce,
  async handle(request, context, local) {
    const plan = planFor(context);
    const answers = allOver(
      plan.split(request, context).map(async (piece) => {
        const answer = await answerPiece(piece, plan, context, local);
        if (missesFirstBatch(piece.request, answer)) context.closeAfterReplies();
        return answer.responses ?? [];
      }),
    );
    const responses = await context.links.gaps.excuse(
      answers.then((all) => joinTopics(all.flat(), "partitionResponses")),
    );
    if (request.acks !== 0) return { responses };
    const hasFailed = responses.some(({ partitionResponses }) =>
      partitionResponses?.some(({ errorCode }) => errorCode),
    );
    return hasFailed ? "hangUp" : "silence";
  },
};

/**
 * An owner takes any sequence from a producer that it has not seen. So when a producer's first batch finds no owner, those
 * that it has already sent behind it must not go on to the next one.
 */
function missesFirstBatch({ topicData }: Request, { responses = [] }: Response): boolean {
  const missed = new Set(
    responses.flatMap((topic) =>
      (topic.partitionResponses ?? []).flatMap(({ index, errorCode }) =>
        MOVED.has(errorCode) ? partitionKey(topic, index) : [],
      ),
    ),
  );
  if (missed.size === 0) return false;
  return topicData.some((topic) =>
    topic.partitionData.some(({ index, records }) => missed.has(partitionKey(topic, index)) && isFirst(records)),
  );
}

function isFirst(batch: Buffer | null): boolean {
  if (!batch || batch.length < BATCH_HEADER_BYTES) return false;
  const { producerId, baseSequence } = readBatchHeader(batch);
  return producerId >= 0 && baseSequence === 0;
}
