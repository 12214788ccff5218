import type { Status as GroupStatus } from "../groups/decision.ts";
import type { ByUser } from "../groups/dispatcher.ts";
import type { CommitRequest } from "../groups/offsets.ts";
import type { TransactionError } from "../transactions/decision.ts";
import type { Producer } from "../transactions/transaction.ts";
import type { Broker } from "./broker.ts";

export interface TransactionalCommit extends CommitRequest, Producer, ByUser {
  readonly transactionalId: string;
  /** Whether the commit itself adds its group to the transaction (KIP-890). */
  readonly addsGroup: boolean;
}

export type TransactionalCommitStatus = GroupStatus | TransactionError;

interface TopicOutcome {
  readonly name: string;
  readonly partitions: readonly { readonly partition: number; readonly error: TransactionalCommitStatus }[];
}

/** Stores offsets as pending, but only in a group that the coordinator will tell how the transaction ended. */
export async function commitInTransaction(
  broker: Broker,
  request: TransactionalCommit,
): Promise<readonly TopicOutcome[]> {
  const { transactionalId, producerId, producerEpoch, groupId, addsGroup } = request;
  const exists = (name: string, partition: number): boolean =>
    partition >= 0 && partition < (broker.topics.byName(name)?.partitionCount ?? 0);
  const refuseAll = (error: TransactionalCommitStatus): TopicOutcome[] =>
    request.topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(({ partition }) => ({
        partition,
        error: exists(name, partition) ? error : "UNKNOWN_TOPIC_OR_PARTITION",
      })),
    }));
  const hasOffsets = request.topics.some(({ name, partitions }) =>
    partitions.some(({ partition }) => exists(name, partition)),
  );
  if (!hasOffsets) return refuseAll("UNKNOWN_TOPIC_OR_PARTITION");
  if (groupId === "") return refuseAll("INVALID_GROUP_ID");

  const enrolment = { transactionalId, producerId, producerEpoch, partitions: {}, groups: [groupId] };
  const outcome = await broker.groups.commitPendingOffsets(request, () =>
    broker.membership.admit(enrolment, { adds: addsGroup }),
  );
  // NOT_COORDINATOR would send the client looking for its group's.
  if (outcome === "NOT_COORDINATOR") return refuseAll("COORDINATOR_NOT_AVAILABLE");
  return typeof outcome === "string" ? refuseAll(outcome) : outcome;
}
