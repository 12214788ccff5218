import type { Clock } from "../base/clock.ts";
import type { GroupCoordinator } from "../groups/coordinator.ts";
import { readBatchHeader } from "../records/header.ts";
import { encodeMarker } from "../records/marker.ts";
import type { Delivery, TransactionPeers } from "../transactions/context.ts";
import type { Topics } from "./topics.ts";

const DONE: Delivery = { kind: "done" };

/** Ends transactions in this broker's own partitions and groups. */
export function localPeers(topics: Topics, groups: GroupCoordinator, clock: Clock): TransactionPeers {
  return {
    async writeMarker(topicId, index, marker) {
      const topic = topics.byId(topicId);
      if (!topic) return DONE;
      const bytes = encodeMarker(marker, clock.nowMs());
      const outcome = await topic.partition(index)?.append({ bytes, header: readBatchHeader(bytes), marker });
      if (!outcome) return { kind: "failed", reason: `Topic ${topic.name} is closed` };
      // A partition takes a later epoch only from a producer that has no transaction open in it.
      if (outcome.kind === "appended" || outcome.error === "INVALID_PRODUCER_EPOCH") return DONE;
      if (outcome.error === "TRANSACTION_COORDINATOR_FENCED") return { kind: "replaced" };
      return { kind: "failed", reason: `Partition ${topic.name}-${index}: ${outcome.message}` };
    },

    async endOffsets(groupId, ending) {
      const status = await groups.endTransaction(groupId, ending);
      return status === "NONE" ? DONE : { kind: "failed", reason: status };
    },
  };
}
