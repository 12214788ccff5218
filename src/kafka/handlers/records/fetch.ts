import type { Denial, Rights } from "../../../auth/acls-rights.ts";
import { present } from "../../../base/assert.ts";
import { fetchBatches } from "../../../broker/fetch.ts";
import { type FetchOutcome, NOTHING_TOLD } from "../../../broker/fetch-reply.ts";
import type { Isolation } from "../../../broker/isolation.ts";
import { ErrorCode, type ErrorName } from "../../../protocol/error-codes.ts";
import { Fetch } from "../../../protocol/messages/fetch.ts";
import type { RequestOf, ResponseInit } from "../../../protocol/schema.ts";
import { dataRecordCount } from "../../../records/header.ts";
import type { FetchSession, WantedPartition } from "../../fetch-sessions.ts";
import { handler, type RequestContext } from "../../handler.ts";
import { isolationOf } from "./isolation-level.ts";

type TopicAnswer = NonNullable<ResponseInit<typeof Fetch>["responses"]>[number];
type PartitionAnswer = NonNullable<TopicAnswer["partitions"]>[number];

type Answer = Exclude<FetchOutcome, { kind: "passedOver" }> | Denial;
type Wishes = Pick<RequestOf<typeof Fetch>, "minBytes" | "maxBytes" | "maxWaitMs" | "isolationLevel" | "sessionEpoch">;

// The request is let go before the wait, as its lists can take thirty times their bytes in memory.
export const fetch = handler(Fetch, async (request, context) => {
  const session = context.fetchSessions.resolve(request, context.version >= 13);
  if ("kind" in session) return { errorCode: ErrorCode[session.error] };
  const { minBytes, maxBytes, maxWaitMs, isolationLevel, sessionEpoch } = request;
  return read(session, { minBytes, maxBytes, maxWaitMs, isolationLevel, sessionEpoch }, context);
});

async function read(
  session: FetchSession,
  { minBytes, maxBytes, maxWaitMs, isolationLevel, sessionEpoch }: Wishes,
  { broker, version, memory, hurry, fetchSessions, readAhead, security, rights }: RequestContext,
): Promise<ResponseInit<typeof Fetch> | "hangUp"> {
  const startMs = performance.now();
  const { usesTopicIds } = session;
  const wanted = [...session.partitions.values()];
  const topics = wanted.map(({ topic }) => (usesTopicIds ? broker.topics.byId(topic) : broker.topics.byName(topic)));
  // Every partition of the session is checked each time, as its ACL may have gone.
  const denialsWith = (rights: Rights): (Denial | undefined)[] => {
    if (rights.isUnlimited) return [];
    return wanted.map(({ topic }, at) => {
      const name = usesTopicIds ? topics[at]?.name : topic;
      return name === undefined ? undefined : rights.denial("Read", "Topic", name);
    });
  };
  const denials = denialsWith(rights);
  const fetches = wanted.map(({ index, offset, leaderEpoch, maxBytes, told }, at) => {
    const partition = denials[at] ? undefined : topics[at]?.partition(index);
    return { partition, offset, leaderEpoch, maxBytes, told };
  });
  // All users share the room for sessions, so none may fill it with what it cannot read.
  if (!rights.isUnlimited && fetches.some(({ partition }) => !partition)) fetchSessions.drop(session.id);
  const isolation = isolationOf(isolationLevel);
  const terms = {
    isolation,
    minBytes,
    maxBytes,
    maxWaitMs,
    cluster: broker.cluster,
    clock: broker.clock,
    memory,
    hurry,
    parkedMs: 0,
  };
  const outcomes = await fetchBatches(fetches, terms, readAhead);
  // The client chooses how long a fetch waits, and must not get what was written after it lost its right.
  const caller = security.users.current(rights.caller);
  if (!caller) return "hangUp";
  // One with a denied partition has not waited.
  const lateDenials = denials.some(Boolean) ? denials : denialsWith(security.acls.rightsOf(caller, rights.client));

  const isIncremental = sessionEpoch > 0;
  const responses: { topic: string; topicId: string; partitions: PartitionAnswer[] }[] = [];
  for (const [at, partition] of wanted.entries()) {
    const outcome = lateDenials[at] ?? present(outcomes[at], "the outcome of a partition");
    if (outcome.kind === "passedOver" || (!noteNews(partition, outcome) && isIncremental)) continue;
    if (isIncremental && outcome.kind === "fetched" && outcome.batches.length > 0) session.moveToEnd(partition);
    for (const batch of outcome.kind === "fetched" ? outcome.batches : []) {
      const recordCount = dataRecordCount(batch);
      topics[at]?.traffic.fetched.add(recordCount, batch.length);
      broker.counters.traffic.fetched.add(recordCount, batch.length);
    }
    const { topic, index } = partition;
    const answer =
      usesTopicIds && !topics[at] ? failure(index, "UNKNOWN_TOPIC_ID") : answerOf(index, outcome, isolation, version);
    const last = responses.at(-1);
    // A version has only one of the two fields.
    if (last?.topic === topic) last.partitions.push(answer);
    else responses.push({ topic, topicId: topic, partitions: [answer] });
  }
  broker.counters.api(Fetch.name).latencies.observe(performance.now() - startMs - terms.parkedMs);
  return { sessionId: session.id, responses };
}

/** Says whether the outcome tells the client anything new, and takes it as told. The end of an error is news too. */
function noteNews(partition: WantedPartition, outcome: Answer): boolean {
  if (outcome.kind === "refused") {
    partition.told = NOTHING_TOLD;
    return true;
  }
  const { log, startOffset, endOffset, batches } = outcome;
  const { told } = partition;
  const hasMoved = endOffset !== told.endOffset || startOffset !== told.startOffset;
  if (hasMoved || log !== told.log) partition.told = { log, startOffset, endOffset };
  return hasMoved || batches.length > 0;
}

function answerOf(partitionIndex: number, outcome: Answer, isolation: Isolation, version: number): PartitionAnswer {
  if (outcome.kind === "refused") return failure(partitionIndex, errorFor(outcome.error, version));
  const { endOffset, stableOffset, startOffset, aborted, batches } = outcome;
  return {
    partitionIndex,
    highWatermark: endOffset,
    lastStableOffset: stableOffset,
    logStartOffset: startOffset,
    abortedTransactions: isolation === "committed" ? aborted : null,
    records: batches,
  };
}

function failure(partitionIndex: number, error: ErrorName): PartitionAnswer {
  const isUnread = ["UNKNOWN_TOPIC_ID", "UNKNOWN_TOPIC_OR_PARTITION", "TOPIC_AUTHORIZATION_FAILED"].includes(error);
  return { partitionIndex, errorCode: ErrorCode[error], highWatermark: -1, abortedTransactions: isUnread ? [] : null };
}

/** Clients older than version 6 do not know KAFKA_STORAGE_ERROR, and none expects a timeout on one partition. */
function errorFor(error: ErrorName, version: number): ErrorName {
  const isUnexpected = error === "REQUEST_TIMED_OUT" || (error === "KAFKA_STORAGE_ERROR" && version < 6);
  return isUnexpected ? "NOT_LEADER_OR_FOLLOWER" : error;
}
