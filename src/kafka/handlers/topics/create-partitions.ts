import { refuse } from "../../../base/refusal.ts";
import { CreatePartitions } from "../../../protocol/messages/create-partitions.ts";
import type { RequestOf } from "../../../protocol/schema.ts";
import { handler, type RequestContext } from "../../handler.ts";
import { type AnyRefusal, statusOf } from "../outcome.ts";
import { distinctBy, repeatedKeys } from "../repeats.ts";
import { checkAssignments } from "./replicas.ts";

export const createPartitions = handler(CreatePartitions, async (request, context) => {
  const { broker, rights } = context;
  const repeated = repeatedKeys(request.topics, ({ name }) => name);
  const results = [];
  for (const wanted of distinctBy(request.topics, ({ name }) => name)) {
    const { name, count } = wanted;
    const outcome = repeated.has(name)
      ? refuse("INVALID_REQUEST", "Duplicate topic name.")
      : (rights.denial("Alter", "Topic", name) ??
        checkReplicas(wanted, context) ??
        (await broker.admin.addPartitions(name, count, request.validateOnly)));
    results.push({ name, ...statusOf(outcome) });
  }
  return { results };
});

function checkReplicas(
  { name, count, assignments }: RequestOf<typeof CreatePartitions>["topics"][number],
  { broker, view }: RequestContext,
): AnyRefusal | undefined {
  const addedCount = count - (broker.topics.byName(name)?.partitionCount ?? count);
  if (!assignments || addedCount <= 0) return undefined;
  if (assignments.length === addedCount) return checkAssignments(assignments, view);
  return refuse(
    "INVALID_REPLICA_ASSIGNMENT",
    `There are ${assignments.length} assignments for ${addedCount} new partitions.`,
  );
}
