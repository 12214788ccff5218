import { ErrorCode } from "../../protocol/error-codes.ts";
import { DeleteRecords } from "../../protocol/messages/delete-records.ts";
import { DescribeProducers } from "../../protocol/messages/describe-producers.ts";
import { ListOffsets } from "../../protocol/messages/list-offsets.ts";
import { OffsetForLeaderEpoch } from "../../protocol/messages/offset-for-leader-epoch.ts";
import type { RequestContext } from "../handler.ts";
import { fetchRoute } from "./fetch.ts";
import { produceRoute } from "./produce.ts";
import { type Piece, type Route, route } from "./route.ts";
import { failEach, type ItemOf, joinTopics, type Listing, splitTopics } from "./topic-lists.ts";

const errorCode = ErrorCode.NOT_LEADER_OR_FOLLOWER;

/** Splits a request whose topics list their partitions in `field`. */
function byPartition<Field extends string, R extends { topics: Listing<Field>[] }>(
  field: Field,
  indexOf: (partition: ItemOf<R["topics"][number], Field>) => number,
): (request: R, context: RequestContext) => Piece<R>[] {
  return (request, context) =>
    splitTopics<Field, R["topics"][number]>(request.topics, field, indexOf, context).map(({ owner, topics }) => ({
      owner,
      request: { ...request, topics },
    }));
}

function merge<T extends { readonly partitions?: readonly unknown[] }>(
  answers: { readonly topics?: readonly T[] }[],
): { topics: T[] } {
  return {
    topics: joinTopics(
      answers.flatMap(({ topics = [] }) => topics),
      "partitions",
    ),
  };
}

/** Split by the owners of partitions. */
export const partitionRoutes: Route[] = [
  produceRoute,
  fetchRoute,
  route(ListOffsets, {
    split: byPartition("partitions", ({ partitionIndex }) => partitionIndex),
    unanswered: ({ topics }) => failEach(topics, { errorCode, timestamp: -1 }),
    merge,
  }),
  route(DeleteRecords, {
    split: byPartition("partitions", ({ partitionIndex }) => partitionIndex),
    unanswered: ({ topics }, { wasSent }) =>
      failEach(topics, { errorCode: wasSent ? ErrorCode.REQUEST_TIMED_OUT : errorCode, lowWatermark: -1 }),
    merge,
  }),
  route(OffsetForLeaderEpoch, {
    split: byPartition("partitions", ({ partition }) => partition),
    unanswered: ({ topics }) => failEach(topics, { errorCode, leaderEpoch: -1 }),
    merge,
  }),
  route(DescribeProducers, {
    split: byPartition("partitionIndexes", (index) => index),
    unanswered: ({ topics }) => ({
      topics: topics.map(({ name, partitionIndexes }) => ({
        name,
        partitions: partitionIndexes.map((partitionIndex) => ({ partitionIndex, errorCode })),
      })),
    }),
    merge,
  }),
];
