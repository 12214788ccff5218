import { sizeOfChunks } from "../../base/chunks.ts";
import { waitAtMost } from "../../base/clock.ts";
import { allOver } from "../../base/in-batches.ts";
import { Latch } from "../../base/latch.ts";
import { affordableBytes } from "../../broker/fetch-reply.ts";
import { ErrorCode } from "../../protocol/error-codes.ts";
import { Fetch } from "../../protocol/messages/fetch.ts";
import type { RequestOf, ResponseInit } from "../../protocol/schema.ts";
import type { Handler, RequestContext } from "../handler.ts";
import type { Room } from "./link.ts";
import { isElsewhere, type Route, whenBroken } from "./route.ts";
import { joinTopics, partitionKey, splitTopics } from "./topic-lists.ts";

type Request = RequestOf<typeof Fetch>;
type Response = ResponseInit<typeof Fetch>;
type TopicAnswer = NonNullable<Response["responses"]>[number];

const NO_SESSION = { sessionId: 0, sessionEpoch: -1, forgottenTopicsData: [] };
/** A client that is told at once of an owner out of reach asks again at once. */
const PAUSE_MS = 100;

/** Sessions are declined, as each owner would need its own. Clients then name every partition, in an order that they rotate. */
export const fetchRoute: Route<typeof Fetch> = {
  api: Fetch,
  async handle(request, context, local) {
    context.fetchSessions.drop(request.sessionId);
    if (request.sessionEpoch !== 0 && request.sessionEpoch !== -1) {
      return { errorCode: ErrorCode.FETCH_SESSION_ID_NOT_FOUND };
    }
    const answers = await gather({ ...request, ...NO_SESSION }, context, local);
    if (answers.some((answer) => typeof answer === "string")) return "hangUp";
    return {
      responses: withinMaxBytes(
        request,
        (answers as Response[]).flatMap(({ responses = [] }) => responses),
      ),
    };
  },
};

/** Parks a piece with each owner. The first to answer ends the wait of all. */
function gather(
  request: Request,
  context: RequestContext,
  local: Handler<typeof Fetch>,
): Promise<(Response | string)[]> {
  const { broker, links, memory } = context;
  const shares = splitTopics(request.topics, "partitions", ({ partition }) => partition, context);
  const maxBytes = Math.floor(affordableBytes(request.maxBytes, memory) / shares.length);
  const pieceOf = (topics: Request["topics"]): Request => ({ ...request, maxBytes, topics });
  const hurry = new Latch();
  void context.hurry.wait().then(() => hurry.set());

  const own = shares.find(({ owner }) => !owner);
  const ownAnswer = own && local.handle(pieceOf(own.topics), { ...context, hurry }).finally(() => hurry.set());
  // The budget is free of deadlock only if a holder waits for one thing at a time, so the pieces take turns.
  let turn: Promise<unknown> = Promise.allSettled([ownAnswer]);
  const reserve: Room = async (sizeBytes) => {
    await (turn = turn.then(() => memory.acquire(sizeBytes)));
    return memory.allocate(sizeBytes);
  };

  const others = shares.flatMap(({ owner, topics }) => {
    if (!isElsewhere(owner, context)) return [];
    let isParked = true;
    void hurry.wait().then(() => isParked && links.hurry(owner));
    const room: Room = (sizeBytes) => {
      isParked = false;
      hurry.set();
      return reserve(sizeBytes);
    };
    return links.ask(owner, Fetch, pieceOf(topics), context, { waitMs: request.maxWaitMs, room }).catch(
      whenBroken(async () => {
        await waitAtMost(broker.clock, Math.min(PAUSE_MS, request.maxWaitMs), hurry.wait());
        hurry.set();
        return unanswered(topics);
      }),
    );
  });
  return allOver<Response | string>(ownAnswer ? [ownAnswer, ...others] : others);
}

function unanswered(topics: Request["topics"]): Response {
  const failure = { errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER, highWatermark: -1, abortedTransactions: null };
  return {
    responses: topics.map((topic) => ({
      ...topic,
      partitions: topic.partitions.map(({ partition }) => ({ partitionIndex: partition, ...failure })),
    })),
  };
}

/**
 * Each owner's first batch may break the limits (KIP-74). Only the first of all, in the request's order, may break that
 * of the whole reply. The others may still pass their partition's, or large batches would be read one for each fetch.
 */
function withinMaxBytes({ topics, maxBytes }: Request, answers: readonly TopicAnswer[]): TopicAnswer[] {
  const answered = new Map(
    answers.flatMap((topic) =>
      (topic.partitions ?? []).map((answer) => [partitionKey(topic, answer.partitionIndex), answer]),
    ),
  );
  let givenBytes = 0;
  const kept = topics.map((topic) => ({
    ...topic,
    partitions: topic.partitions.flatMap(({ partition }) => {
      const key = partitionKey(topic, partition);
      const answer = answered.get(key);
      if (!answer) return [];
      answered.delete(key);
      const sizeBytes = sizeOfChunks([answer.records ?? []].flat());
      if (sizeBytes > 0 && givenBytes > 0 && givenBytes + sizeBytes > maxBytes) {
        return { ...answer, records: [], abortedTransactions: answer.abortedTransactions && [] };
      }
      givenBytes += sizeBytes;
      return answer;
    }),
  }));
  return joinTopics(kept, "partitions");
}
