import { groupCoordinatorOf, transactionCoordinatorOf } from "../../broker/coordinators.ts";
import { ErrorCode } from "../../protocol/error-codes.ts";
import { AddOffsetsToTxn } from "../../protocol/messages/add-offsets-to-txn.ts";
import { AddPartitionsToTxn } from "../../protocol/messages/add-partitions-to-txn.ts";
import { ConsumerGroupDescribe } from "../../protocol/messages/consumer-group-describe.ts";
import { ConsumerGroupHeartbeat } from "../../protocol/messages/consumer-group-heartbeat.ts";
import { DeleteGroups } from "../../protocol/messages/delete-groups.ts";
import { DescribeGroups } from "../../protocol/messages/describe-groups.ts";
import { DescribeTransactions } from "../../protocol/messages/describe-transactions.ts";
import { EndTxn } from "../../protocol/messages/end-txn.ts";
import { Heartbeat } from "../../protocol/messages/heartbeat.ts";
import { InitProducerId } from "../../protocol/messages/init-producer-id.ts";
import { JoinGroup } from "../../protocol/messages/join-group.ts";
import { LeaveGroup } from "../../protocol/messages/leave-group.ts";
import { OffsetCommit } from "../../protocol/messages/offset-commit.ts";
import { OffsetDelete } from "../../protocol/messages/offset-delete.ts";
import { OffsetFetch } from "../../protocol/messages/offset-fetch.ts";
import { SyncGroup } from "../../protocol/messages/sync-group.ts";
import { TxnOffsetCommit } from "../../protocol/messages/txn-offset-commit.ts";
import type { RequestContext } from "../handler.ts";
import { failedFetch } from "../handlers/groups/offset-fetch.ts";
import { byOwner, type Owner, type Piece, type Route, route } from "./route.ts";
import { failEach } from "./topic-lists.ts";

// Kafka's answer too when a coordinator moves during a write, so clients do not take it to mean that nothing was done.
const errorCode = ErrorCode.NOT_COORDINATOR;
const unanswered = (): { errorCode: number } => ({ errorCode });

const toGroup = <R extends { groupId: string }>(request: R, { broker }: RequestContext): Piece<R>[] => [
  { owner: groupCoordinatorOf(broker.cluster, request.groupId), request },
];

const transactionOwner = ({ broker }: RequestContext, id: string | null): Owner =>
  id === null ? undefined : transactionCoordinatorOf(broker.cluster, id);

const toTransaction = <R extends { transactionalId: string | null }>(
  request: R,
  context: RequestContext,
): Piece<R>[] => [{ owner: transactionOwner(context, request.transactionalId), request }];

/** Splits the list in `field` by the coordinator of each item. */
function byCoordinator<Field extends string, R extends Record<Field, (string | { groupId: string })[]>>(
  field: Field,
  coordinatorOf = groupCoordinatorOf,
): (request: R, context: RequestContext) => Piece<R>[] {
  return (request, context) =>
    byOwner(request[field], context, (item) =>
      coordinatorOf(context.broker.cluster, typeof item === "string" ? item : item.groupId),
    ).map(({ owner, items }) => ({ owner, request: { ...request, [field]: items } }));
}

const failGroups = (ids: string[]): { groupId: string; errorCode: number }[] =>
  ids.map((groupId) => ({ groupId, errorCode }));

const mergeGroups = <T>(answers: { readonly groups?: readonly T[] }[]): { groups: T[] } => ({
  ...answers[0],
  groups: answers.flatMap(({ groups = [] }) => groups),
});

/** Sent to, or split by, the coordinators of groups and transactions. */
export const coordinatorRoutes: Route[] = [
  route(JoinGroup, { split: toGroup, unanswered: ({ memberId }) => ({ errorCode, memberId }), parks: true }),
  route(SyncGroup, { split: toGroup, unanswered, parks: true }),
  route(Heartbeat, { split: toGroup, unanswered }),
  route(LeaveGroup, { split: toGroup, unanswered }),
  route(ConsumerGroupHeartbeat, { split: toGroup, unanswered }),
  route(OffsetDelete, { split: toGroup, unanswered }),
  route(OffsetCommit, { split: toGroup, unanswered: ({ topics }) => failEach(topics, { errorCode }) }),
  route(TxnOffsetCommit, { split: toGroup, unanswered: ({ topics }) => failEach(topics, { errorCode }) }),
  route(OffsetFetch, {
    split: (request, context) =>
      context.version >= 8
        ? byCoordinator<"groups", typeof request>("groups")(request, context)
        : toGroup(request, context),
    // Each version takes the fields that it has.
    unanswered: ({ groups, topics }, _cause, version) => ({
      ...failedFetch(topics, "NOT_COORDINATOR", version),
      groups: groups.map(({ groupId, topics }) => ({ groupId, ...failedFetch(topics, "NOT_COORDINATOR", version) })),
    }),
    merge: mergeGroups,
  }),
  route(DescribeGroups, {
    split: byCoordinator("groups"),
    unanswered: ({ groups }) => ({ groups: failGroups(groups) }),
    merge: mergeGroups,
  }),
  route(ConsumerGroupDescribe, {
    split: byCoordinator("groupIds"),
    unanswered: ({ groupIds }) => ({ groups: failGroups(groupIds) }),
    merge: mergeGroups,
  }),
  route(DeleteGroups, {
    split: byCoordinator("groupsNames"),
    unanswered: ({ groupsNames }) => ({ results: failGroups(groupsNames) }),
    merge: (answers) => ({ results: answers.flatMap(({ results = [] }) => results) }),
  }),

  route(InitProducerId, { split: toTransaction, unanswered: () => ({ errorCode, producerEpoch: -1 }) }),
  route(AddOffsetsToTxn, { split: toTransaction, unanswered }),
  route(EndTxn, { split: toTransaction, unanswered }),
  route(AddPartitionsToTxn, {
    split: (request, context) => [{ owner: transactionOwner(context, request.v3AndBelowTransactionalId), request }],
    unanswered: ({ v3AndBelowTopics }) => ({
      resultsByTopicV3AndBelow: v3AndBelowTopics.map(({ name, partitions }) => ({
        name,
        resultsByPartition: partitions.map((partitionIndex) => ({ partitionIndex, partitionErrorCode: errorCode })),
      })),
    }),
  }),
  route(DescribeTransactions, {
    split: byCoordinator("transactionalIds", transactionCoordinatorOf),
    unanswered: ({ transactionalIds }) => ({
      transactionStates: transactionalIds.map((transactionalId) => ({ transactionalId, errorCode })),
    }),
    merge: (answers) => ({ transactionStates: answers.flatMap(({ transactionStates = [] }) => transactionStates) }),
  }),
];
