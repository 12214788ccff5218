import type { Decision, Status } from "./decision.ts";
import type { Group } from "./group.ts";
import { type CommitOutcome, type CommitRequest, commitRefused, decideCommit, offsetWrite } from "./offsets.ts";
import { dropped, overtaken } from "./pending-offsets.ts";
import type { OffsetRecord, PendingRecord } from "./records.ts";

interface Producer {
  readonly producerId: number;
  readonly producerEpoch: number;
}

export interface PendingCommitRequest extends CommitRequest, Producer {
  /** Asked in the group's turn, so that no offset is left pending behind the end of its transaction. */
  readonly isStillOpen: () => boolean;
}

export interface TransactionEnd extends Producer {
  readonly outcome: "commit" | "abort";
}

export function commitPendingOffsets(group: Group, request: PendingCommitRequest): Decision<CommitOutcome> {
  if (!request.isStillOpen()) return { reply: commitRefused(group.context.topics, request, "INVALID_TXN_STATE") };
  const { producerId, producerEpoch } = request;
  return decideCommit(group, request, "transactional", (topicId, partition, offset) => {
    const order = group.pending.at(topicId, partition).reduce((next, { value }) => Math.max(next, value.order + 1), 0);
    const value = { offset, producerEpoch, order, isOvertaken: false };
    return [{ type: "pending", producerId, topicId, partition, value }];
  });
}

/** Ends the producer's offsets of this epoch or an earlier one, as the end of a transaction may raise the epoch. */
export function endTransaction(group: Group, end: TransactionEnd): Decision<Status> {
  const records = group.pending
    .all()
    .filter(({ producerId, value }) => producerId === end.producerId && value.producerEpoch <= end.producerEpoch)
    .flatMap((pending): (OffsetRecord | PendingRecord)[] => {
      const { topicId, partition, value } = pending;
      if (end.outcome === "abort" || value.isOvertaken) return [dropped(pending)];
      const earlier = group.pending.at(topicId, partition).filter((other) => other.value.order < value.order);
      return [dropped(pending), { type: "offset", topicId, partition, value: value.offset }, ...overtaken(earlier)];
    });
  return { reply: "NONE", write: offsetWrite(group, records) };
}
