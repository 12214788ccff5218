import type { Status as GroupStatus } from "../groups/decision.ts";
import type { CommitRequest } from "../groups/offsets.ts";
import type { TransactionError } from "../transactions/decision.ts";
import type { Producer } from "../transactions/transaction.ts";
import type { Broker } from "./broker.ts";

export interface TransactionalCommit extends CommitRequest, Producer {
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
  const admission = await broker.transactions.admit(enrolment, { adds: addsGroup });
  if (typeof admission === "string")
    return refuseAll(admission === "NOT_COORDINATOR" ? "COORDINATOR_NOT_AVAILABLE" : admission);

  let wasOpen = true;
  const outcome = await broker.groups.commitPendingOffsets({
    ...request,
    isStillOpen: () => (wasOpen = admission.isStillOpen()),
  });
  // It may only be that the coordinator lost its table. The client's retry learns the true cause.
  return wasOpen ? outcome : refuseAll("COORDINATOR_NOT_AVAILABLE");
}
