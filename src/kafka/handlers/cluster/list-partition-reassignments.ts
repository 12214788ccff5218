import { ListPartitionReassignments } from "../../../protocol/messages/list-partition-reassignments.ts";
import { handler } from "../../handler.ts";

/** Replicas never move. `kafka-topics.sh --describe` asks all the same. */
export const listPartitionReassignments = handler(ListPartitionReassignments, async () => ({ errorMessage: null }));
