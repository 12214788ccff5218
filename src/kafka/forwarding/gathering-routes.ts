import { ErrorCode } from "../../protocol/error-codes.ts";
import { DescribeLogDirs } from "../../protocol/messages/describe-log-dirs.ts";
import { ListGroups } from "../../protocol/messages/list-groups.ts";
import { ListTransactions } from "../../protocol/messages/list-transactions.ts";
import type { RequestContext } from "../handler.ts";
import { distinctBy } from "../handlers/repeats.ts";
import { type Piece, type Route, route } from "./route.ts";
import { joinTopics } from "./topic-lists.ts";

const toAll = <R>(request: R, { broker }: RequestContext): Piece<R>[] =>
  broker.cluster.members().map((owner) => ({ owner, request }));

/** A list with a broker's part missing is no answer. Clients ask again on this error. */
const unanswered = (): { errorCode: number } => ({ errorCode: ErrorCode.COORDINATOR_LOAD_IN_PROGRESS });

const failureIn = <T extends { readonly errorCode?: number }>(answers: T[]): T | undefined =>
  answers.find(({ errorCode }) => errorCode);

/** Asked of every broker, each of which tells of its own. What is moving may be told twice. */
export const gatheringRoutes: Route[] = [
  route(ListGroups, {
    split: toAll,
    unanswered,
    merge: (answers) =>
      failureIn(answers) ?? {
        groups: distinctBy(
          answers.flatMap(({ groups = [] }) => groups),
          ({ groupId = "" }) => groupId,
        ),
      },
  }),
  route(ListTransactions, {
    split: toAll,
    unanswered,
    merge: (answers) =>
      failureIn(answers) ?? {
        ...answers[0],
        transactionStates: distinctBy(
          answers.flatMap(({ transactionStates = [] }) => transactionStates),
          ({ transactionalId = "" }) => transactionalId,
        ),
      },
  }),
  route(DescribeLogDirs, {
    split: toAll,
    // Its partitions are left out, as offline ones are.
    unanswered: () => ({}),
    merge(answers) {
      const dirs = answers.flatMap(({ results = [] }) => results);
      const topics = joinTopics(
        dirs.flatMap(({ topics = [] }) => topics),
        "partitions",
      );
      return failureIn(answers) ?? { results: dirs.slice(0, 1).map((dir) => ({ ...dir, topics })) };
    },
  }),
];
